import type oracledb from 'oracledb';
import type { Inserted, InsertRequest, Refusal } from '../../sql/target/engine.ts';
import { type Binder, binderOf, type Form, Unfit } from '../codec/bind.ts';
import { classify, isDataError, isOra, oracleMessage } from '../errors.ts';
import { qualify, quoteList } from '../names.ts';
import type { Server } from '../server.ts';
import type { OracleSession } from '../session.ts';
import { slicesOf, statementRows } from './statement-rows.ts';

export interface Inserting {
  session: OracleSession;
  server: Server;
  batchRows: number;
}

/** Rows whose values take the same forms, so that one statement fits them all. */
interface Group {
  forms: Form[];
  binds: unknown[][];
  rows: number[];
}

type Named = Binder & { name: string };

function groupRows(binders: readonly Named[], from: number, to: number, refused: Refusal[]): Group[] {
  const groups = new Map<string, Group>();
  const varying = binders.flatMap((binder, at) => (binder.formOf ? [at] : []));
  next: for (let row = from; row < to; row++) {
    // oxlint-disable-next-line unicorn/no-new-array -- one that grows is copied, and left with spare room
    const values = new Array<unknown>(binders.length);
    for (let at = 0; at < binders.length; at++) {
      const binder = binders[at]!;
      const value = binder.read(row);
      if (typeof value === 'object' && value instanceof Unfit) {
        refused.push({ row, column: binder.name, cause: value.cause });
        continue next;
      }
      values[at] = value;
    }
    let key = '';
    for (const at of varying) key += binders[at]!.formOf!(values[at]);
    let group = groups.get(key);
    if (!group) {
      const forms = binders.map((binder, at) => binder.forms[binder.formOf?.(values[at]) ?? 0]!);
      groups.set(key, (group = { forms, binds: [], rows: [] }));
    }
    group.binds.push(values);
    group.rows.push(row);
  }
  return [...groups.values()];
}

function flatBinds({ forms, binds }: Group): unknown[][] {
  if (forms.every(({ types }) => types.length === 1)) return binds;
  return binds.map((values) => values.flatMap((value, at) => (forms[at]!.types.length === 0 ? [] : value)));
}

function refusalOf(error: unknown, names: readonly string[], row?: number): Refusal {
  if (!isDataError(error)) throw classify(error);
  const cause = oracleMessage(error);
  const named = /"[^"]+"\."[^"]+"\."([^"]+)"/.exec(cause)?.[1];
  return { row, column: names.find((name) => name === named), cause };
}

async function insertGroup(
  session: OracleSession,
  into: string,
  names: string[],
  group: Group,
  direct: boolean,
): Promise<Refusal[]> {
  let count = 0;
  const values = group.forms.map(({ sql }) => sql.replaceAll('?', () => `:${++count}`)).join(', ');
  const sql = `INSERT ${direct ? '/*+ APPEND_VALUES */ ' : ''}INTO ${into} (${quoteList(names)}) VALUES (${values})`;
  const bindDefs = group.forms.flatMap(({ types, maxSize }) => types.map((type) => ({ type, maxSize })));
  // With no binds, the driver takes the number of rows in their place.
  const binds = (count === 0 ? group.rows.length : flatBinds(group)) as oracledb.BindParameters[];
  // Oracle refuses batch errors on the direct path.
  const options = { bindDefs: count === 0 ? undefined : bindDefs, batchErrors: !direct };
  const { batchErrors = [] } = await session.call((driver) => driver.executeMany(sql, binds, options));
  return batchErrors.map((error) => refusalOf(error, names, group.rows[error.offset ?? 0]));
}

async function insertSlice({ session, server }: Inserting, request: InsertRequest): Promise<Refusal[]> {
  const { table, columns, batch, directPath } = request;
  const binders = columns
    .map((column, at): Named => ({
      formOf: undefined,
      last: false,
      ...binderOf(column, batch.vectors[at]!, batch.rows, server),
      name: column.name,
    }))
    .sort((a, b) => Number(a.last) - Number(b.last) || (a.forms[0]!.maxSize ?? 0) - (b.forms[0]!.maxSize ?? 0));
  const names = binders.map(({ name }) => name);
  const refused: Refusal[] = [];
  const step = directPath ? batch.rows : statementRows(columns.length, session.roundTripMs);
  for (let from = 0; from < batch.rows; from += step) {
    const groups = groupRows(binders, from, Math.min(from + step, batch.rows), refused);
    // After a direct-path insert the transaction cannot touch the table again, so only the last and largest can be one.
    for (const group of groups.sort((a, b) => a.rows.length - b.rows.length)) {
      const direct = directPath && group === groups.at(-1);
      for (const refusal of await insertGroup(session, qualify(table), names, group, direct)) refused.push(refusal);
    }
  }
  return refused.sort((a, b) => (a.row ?? 0) - (b.row ?? 0));
}

/**
 * Taken first, since two writers that each began with a shared lock would wait for each other. In Thick mode a wait
 * holds one of the process's few threads, which the lock's holder needs too, so each wait is short.
 */
async function lockAlone(session: OracleSession, table: string): Promise<void> {
  for (;;) {
    try {
      await session.execute(`LOCK TABLE ${table} IN EXCLUSIVE MODE WAIT 1`);
      return;
    } catch (error) {
      if (!isOra(error, 54, 30006)) throw error;
    }
  }
}

export async function insertBatch(inserting: Inserting, request: InsertRequest): Promise<Inserted> {
  const { batch, directPath, table, columns } = request;
  try {
    if (directPath) {
      await lockAlone(inserting.session, qualify(table));
      return { refused: await insertSlice(inserting, request), stored: true };
    }
    const refused: Refusal[] = [];
    for (const [from, rows] of slicesOf(batch, inserting.batchRows)) {
      for (const refusal of await insertSlice(inserting, { ...request, batch: rows })) {
        refused.push({ ...refusal, row: from + refusal.row! });
      }
    }
    return { refused, stored: true };
  } catch (error) {
    return {
      refused: [
        refusalOf(
          error,
          columns.map(({ name }) => name),
        ),
      ],
      stored: false,
    };
  }
}
