import { createRequire } from 'node:module';
import type * as WasmLibrary from 'parquet-wasm/node';
import type { Batch } from '../batch.ts';
import { longestValue } from '../reader.ts';
import { bufferOf, type Vector } from '../vector.ts';

type Wasm = typeof WasmLibrary;

/** Makes a batch that fits, and so has no unreadable value, a file that a Parquet target can publish as it is. */
export type ChunkStyle = { compression: 'snappy' | 'zstd'; names: string[] };

const HUGE_BYTES = 4 << 20;
const MAX_KEPT_MEMORY = 192 << 20;
const MAX_KEPT_SCRATCH = 32 << 20;
const WRITE_BATCH_ROWS = 32_768;
const MAX_ROWS = 2 ** 30;

let kept: Wasm | undefined;
let scratch = Buffer.alloc(0);

/** Outside the module cache, so that nothing but this file holds on to the instance. */
function instantiate(): Wasm {
  const require = createRequire(import.meta.url);
  const path = require.resolve('parquet-wasm/node');
  const instance = require(path) as Wasm;
  delete require.cache[path];
  return instance;
}

/** WASM memory never shrinks, and a trap can leave it in any state: in both cases the instance is dropped. */
function withWasm<T>(work: (wasm: Wasm) => T): T {
  const wasm = kept ?? instantiate();
  kept = undefined;
  const result = work(wasm);
  if (wasm.wasmMemory().buffer.byteLength <= MAX_KEPT_MEMORY) kept = wasm;
  return result;
}

export function hasHugeValue(vector: Vector): boolean {
  return vector.form === 'bytes' && vector.data.length >= HUGE_BYTES && longestValue(vector) >= HUGE_BYTES;
}

function propertiesOf(
  wasm: Wasm,
  batch: Batch,
  names: readonly string[],
  style: ChunkStyle | undefined,
): WasmLibrary.WriterProperties {
  const { Compression, EnabledStatistics, Encoding } = wasm;
  let builder = new wasm.WriterPropertiesBuilder()
    .setCompression(style?.compression === 'zstd' ? Compression.ZSTD : Compression.SNAPPY)
    .setStatisticsEnabled(style ? EnabledStatistics.Chunk : EnabledStatistics.None)
    .setDictionaryEnabled(false)
    .setWriteBatchSize(WRITE_BATCH_ROWS);
  for (const [i, vector] of batch.vectors.entries()) {
    // Statistics would keep two more copies of a huge value.
    if (style && hasHugeValue(vector)) builder = builder.setColumnStatisticsEnabled(names[i]!, EnabledStatistics.None);
    // Smaller, and read in one copy; but not every reader of a published file knows it.
    if (!style && vector.form === 'bytes')
      builder = builder.setColumnEncoding(names[i]!, Encoding.DELTA_LENGTH_BYTE_ARRAY);
  }
  return builder.build();
}

/** Valid until the next call. Memory that is used again costs no page faults and no collection. */
function joined(pieces: readonly Uint8Array[]): Uint8Array {
  const size = pieces.reduce((sum, { length }) => sum + length, 0);
  if (size > MAX_KEPT_SCRATCH) return Buffer.concat(pieces);
  if (size > scratch.length) scratch = Buffer.allocUnsafeSlow(size + (size >> 3));
  let at = 0;
  for (const piece of pieces) {
    scratch.set(piece, at);
    at += piece.length;
  }
  return scratch.subarray(0, size);
}

/**
 * The library always records the Arrow types in the footer's last entry, and many readers fail on a 64-bit decimal there.
 * Under another key they pass it by, and go by Parquet's own types.
 */
function withoutArrowTypes(file: Uint8Array): Uint8Array {
  const bytes = bufferOf(file);
  bytes.write('barge:layout', bytes.lastIndexOf('ARROW:schema'));
  return file;
}

/** From the pieces of a batch's Arrow stream. */
export function toParquet(
  stream: readonly Uint8Array[],
  batch: Batch,
  names: readonly string[],
  style: ChunkStyle | undefined,
): Uint8Array {
  // Writing consumes both the table and the properties.
  const file = withWasm((wasm) =>
    wasm.writeParquet(wasm.Table.fromIPCStream(joined(stream)), propertiesOf(wasm, batch, names, style)),
  );
  return style ? withoutArrowTypes(file) : file;
}

export function isParquet(file: Uint8Array): boolean {
  return bufferOf(file).toString('latin1', 0, 4) === 'PAR1';
}

/** To an Arrow stream of at most one batch. */
export function fromParquet(file: Uint8Array): Uint8Array {
  return withWasm((wasm) => wasm.readParquet(file, { batchSize: MAX_ROWS }).intoIPCStream());
}
