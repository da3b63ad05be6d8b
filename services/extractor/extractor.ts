import { crc32 } from 'node:zlib';
import { recycle } from '../../shared/chunk/builder.ts';
import { digestBatch } from '../../shared/chunk/digest.ts';
import { encodeChunk } from '../../shared/chunk/file.ts';
import { batchBytes, isMostlyNull } from '../../shared/chunk/rows.ts';
import { openSource } from '../../shared/connectors/registry.ts';
import type { Source } from '../../shared/connectors/source.ts';
import { chunkLimits } from '../../shared/run/chunk-limits.ts';
import { fitToTarget } from '../../shared/run/fitting.ts';
import { randomId } from '../../shared/run/ids.ts';
import { runKeys } from '../../shared/run/keys.ts';
import type { Chunk } from '../../shared/run/manifest.ts';
import { pack } from '../../shared/run/parcel.ts';
import { isStagedWhole, type TablePlan } from '../../shared/run/plan.ts';
import type { Results, Work } from '../../shared/run/task.ts';
import type { TaskContext, WorkerRole } from '../../shared/worker/role.ts';

/** Streams a unit into chunks under keys of this attempt. One chunk uploads while the next is read. */
async function stage(source: Source, table: TablePlan, unit: number, context: TaskContext): Promise<Chunk[]> {
  const { store, plan } = context;
  const attempt = randomId();
  const chunks: Chunk[] = [];
  const limits = chunkLimits(plan.job.limits, table.write);
  let upload: Promise<void> | undefined;
  for await (const batch of source.read(table.source, table.units[unit]!, table.instant.snapshot, limits)) {
    const id = `${unit}.${chunks.length}`;
    const key = runKeys(plan.runId).chunk(table.generation, id, attempt);
    const bytes = batchBytes(batch);
    await context.move(batch.rows, bytes);
    const { style } = table.write.chunks ?? {};
    const final = style !== undefined && fitToTarget(batch, table).untouched;
    const digest = final ? digestBatch(batch, table.write.columns) : undefined;
    const form = store.remote || (isStagedWhole(plan, table) && isMostlyNull(batch)) ? 'compact' : 'quick';
    const file = await encodeChunk(batch, table.source.schema.columns, final ? style : form);
    chunks.push({ id, key, rows: batch.rows, bytes, fileBytes: file.length, crc32: crc32(file), digest });
    recycle(batch);
    await upload;
    upload = store.put(key, file);
    upload.catch(() => undefined);
  }
  await upload;
  return chunks;
}

/** The planner commits the manifest of one attempt, and deletes the chunks of any other. */
async function extract(
  source: Source,
  work: Work & { kind: 'extract' },
  context: TaskContext,
): Promise<Results['extract']> {
  const chunks = await stage(source, context.table(work.generation), work.unit, context);
  const sum = (key: 'rows' | 'fileBytes'): number => chunks.reduce((total, chunk) => total + chunk[key], 0);
  const manifest = await pack(context.store, context.plan.runId, { rows: sum('rows'), chunks });
  return { rows: sum('rows'), fileBytes: sum('fileBytes'), manifest };
}

export const extractor: WorkerRole<Source> = {
  name: 'extract',
  open: openSource,
  perform: (source, work, context) => extract(source, work as Work & { kind: 'extract' }, context),
};
