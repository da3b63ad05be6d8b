import type { Batch } from '../../../chunk/batch.ts';
import { longestValue } from '../../../chunk/reader.ts';
import { runsWithin } from '../../../chunk/rows.ts';

const STATEMENT_BYTES = 8 << 20;
/** Thick mode sets aside the longest value's size for every row, unless that is long. */
const BUFFERED_VALUE = 32_768;
const BUFFER_BYTES = 128 << 20;
/** Oracle counts batch errors in 16 bits. */
const MOST_ROWS = 65_000;
/**
 * The driver takes about 8 ms for these, which is long beside a round trip of 1 ms. More would outlive the young
 * generation of the heap and cost a third more, so only a longer round trip gets more.
 */
const VALUES_PER_MS = 20_000;

export type Run = [from: number, to: number];

/** The runs of rows that each make one statement. */
export function* statementRows(batch: Batch, batchRows: number, roundTripMs: number): Iterable<Run> {
  const width = batch.vectors.reduce((sum, vector) => sum + Math.min(longestValue(vector), BUFFERED_VALUE), 1);
  const worthwhile = (VALUES_PER_MS * Math.max(roundTripMs, 1)) / batch.vectors.length;
  const most = Math.ceil(Math.min(batchRows, MOST_ROWS, BUFFER_BYTES / width, worthwhile));
  for (const [start, end] of runsWithin(batch, STATEMENT_BYTES)) {
    for (let from = start; from < end; from += most) yield [from, Math.min(from + most, end)];
  }
}
