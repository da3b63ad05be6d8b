import { filtered } from '../../sql/source/ask.ts';
import type { ReadSlice, Relation } from '../../sql/source/engine.ts';
import { queryAll } from '../catalog/query.ts';
import type { PostgresSession } from '../session.ts';
import { leafOf } from './relation.ts';
import { from } from './scan.ts';
import type { Exported } from './snapshot.ts';

const XID_RANGE = 2n ** 32n;
/** Well inside the 2^31 transactions within which 32-bit ids can be told apart. */
const MAX_AGE = 1_000_000_000n;

function limitsOf({ visible }: Exported): { xmin: bigint; xmax: bigint } {
  const [xmin, xmax] = visible.split(':');
  return { xmin: BigInt(xmin!), xmax: BigInt(xmax!) };
}

/** Ranges of blocks are scanned one by one, and all other slices of a leaf together: one pass either way. */
function passesOf(read: readonly ReadSlice[]): ReadSlice[][] {
  const passOf = (slice: ReadSlice): unknown =>
    slice.condition?.startsWith('ctid ') ? slice : slice.leaf && leafOf(slice.leaf).oid;
  return [...Map.groupBy(read, passOf).values()];
}

function passSql(relation: Relation, slices: readonly ReadSlice[], bounds: readonly string[], written: string): string {
  const { item, condition } = from({ relation, leaf: slices[0]!.leaf });
  const which = slices.map((slice, at) => `WHEN ${slice.condition ?? 'true'} THEN ${at}`).join(' ');
  const body = filtered(item, [condition, ...bounds, slices.length === 1 ? slices[0]!.condition : undefined]);
  return `SELECT CASE ${which} END, count(*), bool_or(${written}) FROM ${body} GROUP BY 1`;
}

/**
 * A slice is the same if it has as many rows, and none of them was written by a transaction that had not ended when the
 * old snapshot was taken. The snapshot's xmin decides: its list of open transactions leaves out their savepoints.
 */
export async function unchanged(
  session: PostgresSession,
  [then, now]: [then: Exported | undefined, now: Exported | undefined],
  relation: Relation,
  read: readonly ReadSlice[],
  bounds: readonly string[],
): Promise<boolean> {
  if (!then?.history || then.history !== now?.history) return false;
  const [old, current] = [limitsOf(then), limitsOf(now)];
  if (current.xmax < old.xmax || current.xmax - old.xmin > MAX_AGE) return false;
  // A frozen row keeps its xmin, which after a wraparound can seem to lie in the future.
  const written = `age(xmin) BETWEEN 0 AND (SELECT age('${old.xmin % XID_RANGE}'::xid))`;
  const passes = passesOf(read);
  const results = await queryAll(
    session,
    passes.map((slices) => passSql(relation, slices, bounds, written)),
  );
  return passes.every((slices, pass) => {
    const found = new Map(results[pass]!.map(([at, count, changed]) => [at, changed === 't' ? NaN : Number(count)]));
    return slices.every(({ rows }, at) => (found.get(String(at)) ?? 0) === rows);
  });
}
