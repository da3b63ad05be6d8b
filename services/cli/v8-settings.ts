import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const HEADROOM_BYTES = 128 << 20;
const MOST_PERCENT = 600;
const LEAST_PERCENT = 50;

/**
 * V8 counts buffers against the room that it gives the heap to grow, and a worker's heap is tiny beside the buffers that
 * pass through it: left alone, it collects everything for each chunk or two. The setting is a share of the heap's size.
 */
function relaxCollector(): void {
  const percent = Math.round((100 * HEADROOM_BYTES) / getHeapStatistics().used_heap_size);
  setFlagsFromString(`--heap-growing-percent=${Math.max(LEAST_PERCENT, Math.min(percent, MOST_PERCENT))}`);
}

/** These hold for the whole process, so the library leaves them to its host. */
export function tuneV8(): void {
  // Left alone, V8 spends longer optimizing the Parquet library's lukewarm functions than they ever run.
  setFlagsFromString('--wasm-tiering-budget=50000000');
  // Little survives the young generation, so helper threads would cost more to wake than they save.
  setFlagsFromString('--no-parallel-scavenge');
  relaxCollector();
  setInterval(relaxCollector, 1000).unref();
}
