import type { RowProblem } from '../../../chunk/batch.ts';
import { takeRows } from '../../../chunk/rows.ts';
import type { InsertRequest, Refusal, TargetEngine } from './engine.ts';

export const SAVEPOINT = 'SAVEPOINT barge_rows';

/** A transaction that tried the direct path may be unable to touch the table again, so the chunk starts over. */
export const DIRECT_PATH_FAILED = new Error('The direct path refused a row.');

/** A statement of this many rows costs hardly more than one of a single row. */
const SMALLEST_WINDOW = 64;

/** Rows that are still to go in, by position in the batch. */
type Rows = Uint32Array;

/**
 * Inserts every row that the server takes, and gives the others. The caller has set `SAVEPOINT`. A failed statement is
 * rolled back and goes again in pieces: without the rows that the server named, or in halves if it named none. The
 * pieces shrink to the distance between bad rows and double after each success, so the work stays linear.
 */
export async function insertRefusing(
  engine: TargetEngine,
  request: InsertRequest,
  tolerance: number,
): Promise<RowProblem[]> {
  const whole = await engine.insert(request);
  if (whole.stored) return whole.refused as RowProblem[];
  if (request.directPath) throw DIRECT_PATH_FAILED;
  const problems: RowProblem[] = [];
  const all = Uint32Array.from({ length: request.batch.rows }, (_, row) => row);
  const pending: Rows[] = [];
  let window = all.length;

  const blame = (rows: Rows, refused: readonly Refusal[]): Set<number> => {
    const named = new Map(refused.map((refusal) => [rows.length === 1 ? 0 : refusal.row, refusal]));
    named.delete(undefined);
    for (const [at, { column, cause }] of named) problems.push({ row: rows[at!]!, column, cause });
    return new Set(named.keys() as Iterable<number>);
  };
  const retry = async (rows: Rows, refused: readonly Refusal[]): Promise<void> => {
    await engine.run([`ROLLBACK TO ${SAVEPOINT}`]);
    const bad = blame(rows, refused);
    const rest = rows.filter((_, at) => !bad.has(at));
    const cut =
      bad.size > 0 ? rest.length - (rows.length - 1 - rows.findLastIndex((_, at) => bad.has(at))) : rest.length >> 1;
    if (bad.size > 0) window = Math.max(SMALLEST_WINDOW, cut);
    pending.push(...[rest.subarray(cut), rest.subarray(0, cut)].filter(({ length }) => length > 0));
  };

  await retry(all, whole.refused);
  while (pending.length > 0 && problems.length <= tolerance) {
    const next = pending.pop()!;
    if (next.length > window) pending.push(next.subarray(window));
    const rows = next.subarray(0, window);
    const { stored, refused } = await engine.insert({
      ...request,
      batch: takeRows(request.batch, rows),
    });
    if (!stored) {
      await retry(rows, refused);
      continue;
    }
    blame(rows, refused);
    await engine.run(engine.dialect.savepointsNest ? [`RELEASE ${SAVEPOINT}`, SAVEPOINT] : [SAVEPOINT]);
    window *= 2;
  }
  return problems.sort((a, b) => a.row - b.row);
}
