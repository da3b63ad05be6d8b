import { Readable } from 'node:stream';
import { type Dialect, encodeDelimited } from '../../../chunk/delimited.ts';
import type { TargetColumn } from '../../../chunk/fit.ts';
import { mapped, numberReader, type Reader, textReader } from '../../../chunk/reader.ts';
import { rowBytes } from '../../../chunk/rows.ts';
import type { Vector } from '../../../chunk/vector.ts';
import type { ColumnType } from '../../../schema/column-type.ts';
import { blamesRow, type Inserted, type InsertRequest, type Refusal } from '../../sql/target/engine.ts';
import { faultOf, serverErrorOf } from '../errors.ts';
import { qualify, quote, textLiteral } from '../names.ts';
import type { Server } from '../session.ts';
import { parseDeclared } from '../types.ts';
import type { Send } from './statements.ts';
import { unwarned } from './unwarned.ts';
import { outcomeOf } from './warnings.ts';

const LOCAL_FORBIDDEN = [1148, 3948, 4166];
const ROW_TOO_LARGE = 1118;
/** A longer INSERT is no quicker. */
const STATEMENT_BYTES = 1 << 20;
/** For the settings that travel with a statement. */
const PACKET_SLACK = 1024;

/** The server reads a FLOAT as a double, and finds the shortest text of the greatest one out of range. */
function singleAsDouble(vector: Vector, type: ColumnType): Reader<string> | undefined {
  return type.kind === 'float' && type.bits === 32 ? mapped(numberReader(vector, type), String) : undefined;
}

const isBit = ({ declared }: TargetColumn): boolean => parseDeclared(declared)?.base === 'bit';

const DELIMITED: Dialect = {
  booleans: ['0', '1'],
  binary: 'raw',
  bareInstants: true,
  spell: singleAsDouble,
};

/** Whether the column can take UTF-8 only if it is told that it is that. */
function needsCharset({ declared, type }: TargetColumn): boolean {
  const { base = '', charset = 'utf8mb4' } = parseDeclared(declared) ?? {};
  return charset !== 'utf8mb4' || type.kind === 'opaque' || ['json', 'uuid', 'enum', 'set'].includes(base);
}

/** A stream that is declared binary is taken as it is, which is quickest, and the only way for binary values. */
function loadStatement({ table, columns }: InsertRequest): string {
  const raw = columns.some(({ type }) => type.kind === 'binary') || !columns.some(needsCharset);
  const conversions = columns.map((column, at) => {
    if (isBit(column)) return `CAST(@barge_${at} AS UNSIGNED)`;
    return raw && needsCharset(column) ? `CONVERT(@barge_${at} USING utf8mb4)` : undefined;
  });
  const fields = columns.map(({ name }, at) => (conversions[at] ? `@barge_${at}` : quote(name)));
  const converted = columns.flatMap(({ name }, at) => (conversions[at] ? `${quote(name)} = ${conversions[at]}` : []));
  return (
    `LOAD DATA LOCAL INFILE 'barge' INTO TABLE ${qualify(table)} CHARACTER SET ${raw ? 'binary' : 'utf8mb4'} ` +
    `(${fields.join(', ')})${converted.length > 0 ? ` SET ${converted.join(', ')}` : ''}`
  );
}

async function load(send: Send, server: Server, request: InsertRequest): Promise<Inserted> {
  const { columns, batch } = request;
  const types = columns.map(({ type }) => type);
  const result = await send(loadStatement(request), () => Readable.from(encodeDelimited(batch, types, DELIMITED)));
  return outcomeOf(send, server, result, { ...request, rows: batch.rows, streamed: true });
}

function literalReader(vector: Vector, column: TargetColumn): (row: number) => string {
  const { type } = column;
  const read = singleAsDouble(vector, type) ?? textReader(vector, type);
  const number = type.kind === 'integer' || isBit(column);
  return (row) => {
    const text = read(row);
    if (text === null) return 'NULL';
    if (number || type.kind === 'boolean') return text;
    if (type.kind === 'binary') return `X'${text}'`;
    if (type.kind === 'timestamp') return textLiteral(text.replace('+00:00', ''));
    return textLiteral(text);
  };
}

/** The rows from `from` on that fill one statement. None if the first is too large for any. */
function tuplesFrom(from: number, { columns, batch }: InsertRequest, room: number): string[] {
  const readers = columns.map((column, at) => literalReader(batch.vectors[at]!, column));
  const tuples: string[] = [];
  for (let row = from, bytes = 0; row < batch.rows && bytes < STATEMENT_BYTES && rowBytes(batch, row) <= room; row++) {
    const tuple = `(${readers.map((read) => read(row)).join(',')})`;
    bytes += Buffer.byteLength(tuple) + 1;
    if (bytes > room) break;
    tuples.push(tuple);
  }
  return tuples;
}

async function insertValues(send: Send, server: Server, request: InsertRequest): Promise<Inserted> {
  const { table, columns, batch } = request;
  const head = `INSERT IGNORE INTO ${qualify(table)} (${columns.map(({ name }) => quote(name)).join(', ')}) VALUES `;
  const room = server.maxPacket - Buffer.byteLength(head) - PACKET_SLACK;
  const refused: Refusal[] = [];
  for (let from = 0; from < batch.rows;) {
    const tuples = tuplesFrom(from, request, room);
    if (tuples.length === 0) {
      const cause = `the row does not fit the server's max_allowed_packet of ${server.maxPacket} bytes: raise that, or turn on local_infile`;
      refused.push({ row: from++, cause });
      continue;
    }
    const result = await send(head + tuples.join(','));
    const outcome = await outcomeOf(send, server, result, { ...request, rows: tuples.length, streamed: false });
    for (const { row, ...rest } of outcome.refused)
      refused.push({ ...rest, row: row === undefined ? undefined : from + row });
    if (!outcome.stored) return { refused, stored: false };
    from += tuples.length;
  }
  return { refused, stored: true };
}

/** A deadlock has rolled back the ledger row too, so it is thrown like any error that is not about the data. */
export function inserter(send: Send, server: Server): (request: InsertRequest) => Promise<Inserted> {
  let streaming = server.localInfile;
  return async function insert(request): Promise<Inserted> {
    const refused = unwarned(request);
    if (refused.length > 0) return { refused, stored: false };
    try {
      return await (streaming ? load : insertValues)(send, server, request);
    } catch (error) {
      const { errno = 0, sqlMessage = '' } = serverErrorOf(error) ?? {};
      if (streaming && LOCAL_FORBIDDEN.includes(errno)) {
        streaming = false;
        return insert(request);
      }
      if (errno !== ROW_TOO_LARGE && !blamesRow(faultOf(error))) throw error;
      return { refused: [{ cause: sqlMessage }], stored: false };
    }
  };
}
