import type { TableName } from '../../../schema/table.ts';
import type { Row } from '../../sql/session.ts';
import { quoteList } from '../names.ts';
import type { OracleSession } from '../session.ts';

/** A dictionary view whose rows are `R`, with NULL as undefined. */
export interface View<R> {
  from: string;
  columns: (keyof R & string)[];
  /** The columns that hold an object's owner and its name. */
  by?: [owner: string, name: string];
  where?: string;
}

export type Found<R> = (object: TableName) => R[];

/** Past this many names it is quicker to read all that the owner has. */
const MOST_NAMED = 200;

/** The view's rows for any number of objects, in one query for each owner. Joins of these views are slow. */
export async function lookUp<R>(
  session: OracleSession,
  view: View<R>,
  objects: readonly TableName[],
): Promise<Found<R>> {
  const { from, columns, by: [ownerColumn, nameColumn] = ['OWNER', 'TABLE_NAME'], where } = view;
  const selected = [...new Set([nameColumn, ...columns])];
  const rowOf = (values: Row): R =>
    Object.fromEntries(selected.map((column, at) => [column, values[at] ?? undefined])) as R;
  const found = new Map<string | undefined, Map<unknown, R[]>>();
  for (const [owner, own] of Map.groupBy(objects, ({ schema }) => schema)) {
    const names = [...new Set(own.map(({ name }) => name))];
    const binds = names.length > MOST_NAMED ? [] : names;
    const named = binds.length > 0 && `${nameColumn} IN (${binds.map((_, at) => `:${at + 2}`).join(', ')})`;
    const conditions = [`${ownerColumn} = :1`, named, where].filter(Boolean).join(' AND ');
    const sql = `SELECT ${quoteList(selected)} FROM ${from} WHERE ${conditions}`;
    const rows = (await session.query(sql, [owner ?? null, ...binds])).map(rowOf);
    found.set(
      owner,
      Map.groupBy(rows, (row) => row[nameColumn as keyof R]),
    );
  }
  return ({ schema, name }) => found.get(schema)?.get(name) ?? [];
}

/** In the order of a numeric column. */
export function ordered<R>(rows: readonly R[], position: keyof R): R[] {
  return rows.toSorted((a, b) => Number(a[position] ?? Infinity) - Number(b[position] ?? Infinity) || 0);
}
