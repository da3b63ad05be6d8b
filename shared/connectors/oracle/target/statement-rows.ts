import type { Batch } from '../../../chunk/batch.ts';
import { longestValue } from '../../../chunk/reader.ts';
import { runsWithin, sliceRows } from '../../../chunk/rows.ts';

const STATEMENT_BYTES = 8 << 20;
/** Thick mode sets aside the longest value's size for every row, unless that is long. */
const BUFFERED_VALUE = 32_768;
const BUFFER_BYTES = 128 << 20;
/** Oracle counts batch errors in 16 bits. */
const MOST_ROWS = 65_000;
/**
 * The driver takes about 5 ms for these, which is long beside a round trip of 1 ms. More would outlive the young
 * generation of the heap and cost a third more, so only a longer round trip gets more.
 */
const VALUES_PER_MS = 20_000;
/** A statement describes each of its binds anew. */
const LEAST_ROWS = 250;

/** The runs of rows that one statement could take, and where they start. */
export function* slicesOf(batch: Batch, batchRows: number): Iterable<[from: number, rows: Batch]> {
  const width = batch.vectors.reduce((sum, vector) => sum + Math.min(longestValue(vector), BUFFERED_VALUE), 1);
  const most = Math.min(batchRows, MOST_ROWS, Math.ceil(BUFFER_BYTES / width));
  for (let start = 0; start < batch.rows; start += most) {
    const rows = sliceRows(batch, start, start + most);
    for (const [from, to] of runsWithin(rows, STATEMENT_BYTES)) yield [start + from, sliceRows(rows, from, to)];
  }
}

/** How many rows of a slice are worth sending at once. */
export function statementRows(columns: number, roundTripMs: number): number {
  return Math.max(Math.ceil((VALUES_PER_MS * Math.max(roundTripMs, 1)) / columns), LEAST_ROWS);
}
