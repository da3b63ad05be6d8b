import type { Batch } from './batch.ts';
import { allValid, copyBytes, isMissing, presentCount, setMissing, type Vector } from './vector.ts';

/** Rows from `from` up to `to`, one run after the other. */
type Runs = readonly { from: number; to: number }[];

function runsOf(rows: ArrayLike<number>): Runs {
  const runs: { from: number; to: number }[] = [];
  for (let i = 0; i < rows.length; i++) {
    const last = runs[runs.length - 1];
    if (last && last.to === rows[i]) last.to++;
    else runs.push({ from: rows[i]!, to: rows[i]! + 1 });
  }
  return runs;
}

function takeNulls(vector: Vector, runs: Runs, count: number): Pick<Vector, 'validity' | 'unreadable'> {
  let validity: Uint8Array | undefined;
  let unreadable: Map<number, string> | undefined;
  let taken = 0;
  for (const { from, to } of vector.validity ? runs : []) {
    for (let row = from; row < to; row++, taken++) {
      if (!isMissing(vector.validity, row)) continue;
      setMissing((validity ??= allValid(count)), taken);
      const cause = vector.unreadable?.get(row);
      if (cause !== undefined) (unreadable ??= new Map()).set(taken, cause);
    }
  }
  return { validity, unreadable };
}

function takeWords(words: Int32Array, width: number, runs: Runs, count: number): Int32Array {
  if (runs.length === 1) return words.subarray(runs[0]!.from * width, runs[0]!.to * width);
  const taken = new Int32Array(count * width);
  let at = 0;
  for (const { from, to } of runs) for (let i = from * width; i < to * width; i++) taken[at++] = words[i]!;
  return taken;
}

function takeVector(vector: Vector, rows: number, runs: Runs, count: number): Vector {
  const nulls = takeNulls(vector, runs, count);
  if (vector.form === 'fixed') {
    return { form: 'fixed', words: takeWords(vector.words, vector.words.length / (rows || 1), runs, count), ...nulls };
  }
  const source = vector.offsets;
  const offsets = new Int32Array(count + 1);
  let taken = 0;
  for (const { from, to } of runs) {
    const shift = offsets[taken]! - source[from]!;
    for (let row = from; row < to; row++) offsets[++taken] = source[row + 1]! + shift;
  }
  if (runs.length === 1) {
    return { form: 'bytes', offsets, data: vector.data.subarray(source[runs[0]!.from], source[runs[0]!.to]), ...nulls };
  }
  const data = Buffer.allocUnsafeSlow(offsets[count]!);
  let at = 0;
  for (const { from, to } of runs) at = copyBytes(vector.data, source[from]!, source[to]!, data, at);
  return { form: 'bytes', offsets, data, ...nulls };
}

function takeRuns(batch: Batch, runs: Runs, count: number): Batch {
  return { rows: count, vectors: batch.vectors.map((vector) => takeVector(vector, batch.rows, runs, count)) };
}

export function takeRows(batch: Batch, rows: ArrayLike<number>): Batch {
  return takeRuns(batch, runsOf(rows), rows.length);
}

/** Shares the batch's memory. */
export function sliceRows(batch: Batch, from: number, to: number): Batch {
  const end = Math.min(to, batch.rows);
  return from === 0 && end === batch.rows ? batch : takeRuns(batch, [{ from, to: end }], end - from);
}

/** The memory that rows take, as `BatchLimits` counts it. */
function spanBytes({ rows, vectors }: Batch, from: number, to: number): number {
  let bytes = 0;
  for (const vector of vectors) {
    if (vector.form === 'fixed') bytes += (vector.words.byteLength / (rows || 1)) * (to - from);
    else bytes += 4 * (to - from) + vector.offsets[to]! - vector.offsets[from]!;
  }
  return bytes;
}

export function batchBytes(batch: Batch): number {
  return spanBytes(batch, 0, batch.rows);
}

/** A NULL takes a value's room in a vector, so such a batch is several times the size of its rows in a database. */
export function isMostlyNull({ rows, vectors }: Batch): boolean {
  return 2 * vectors.reduce((sum, vector) => sum + presentCount(vector, rows), 0) < rows * vectors.length;
}

export function rowBytes(batch: Batch, row: number): number {
  return spanBytes(batch, row, row + 1);
}

/** Cuts a batch into the longest runs of rows that stay within `bytes`, or are a single row. */
export function* runsWithin(batch: Batch, bytes: number): Generator<[from: number, to: number]> {
  for (let from = 0; from < batch.rows;) {
    let to = from + 1;
    for (let most = batch.rows; to < most;) {
      const middle = (to + most + 1) >>> 1;
      if (spanBytes(batch, from, middle) <= bytes) to = middle;
      else most = middle - 1;
    }
    yield [from, to];
    from = to;
  }
}
