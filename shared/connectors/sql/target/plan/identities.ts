import { showName } from '../../../../schema/name-pattern.ts';
import type { Column } from '../../../../schema/table.ts';
import type { WritePlanRequest } from '../../../target.ts';
import { BARE_DRAW } from './new-table.ts';

/** Turns each sequence that counts up by one for a single column of the run, and a table's only one, into an identity. */
export function withIdentities(request: WritePlanRequest): WritePlanRequest {
  const users = new Map<string, Column[][]>();
  for (const { source } of request.tables.filter(({ keysOnly }) => !keysOnly)) {
    const counters = source.columns.filter(({ sequence, identity }) => sequence ?? identity);
    for (const shown of counters.flatMap(({ sequence }) => (sequence ? showName(sequence) : []))) {
      users.getOrInsert(shown, []).push(counters);
    }
  }
  const isWhole = ({ type }: Column): boolean => type.kind === 'integer' || (type.kind === 'decimal' && !type.scale);
  const turned = new Map(
    request.sequences.flatMap(({ name, ...state }) => {
      const [column, ...others] = users.get(showName(name))?.flat() ?? [];
      const alone = column && others.length === 0 && isWhole(column) && BARE_DRAW.test(column.default ?? '');
      return alone && state.increment === '1' && !state.cycle
        ? [[showName(name), { ...state, always: false }] as const]
        : [];
    }),
  );
  const turn = (column: Column): Column => {
    const identity = column.sequence && turned.get(showName(column.sequence));
    return identity ? { ...column, identity, sequence: undefined, default: undefined } : column;
  };
  return {
    ...request,
    sequences: request.sequences.filter(({ name }) => !turned.has(showName(name))),
    tables: request.tables.map((table) => ({
      ...table,
      source: { ...table.source, columns: table.source.columns.map(turn) },
      columns: table.columns.map((wanted) => ({ ...wanted, column: turn(wanted.column) })),
    })),
  };
}
