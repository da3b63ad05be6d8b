import { indexColumns } from '../../../schema/keys.ts';
import type { ForeignKey, TableName } from '../../../schema/table.ts';
import type { Dialect, Transfer } from '../../sql/target/dialect.ts';
import { columnList, sameKey, standardSql } from '../../sql/target/standard-sql.ts';
import { qualify, quote, textLiteral } from '../names.ts';
import { nativeColumn } from '../native.ts';
import { adapt, createTable, partNames, prepare, renameParts } from './create-table.ts';
import { declare, limits } from './declare.ts';
import { advance, createSequence, drawFrom } from './sequences.ts';
import { fromUsing, NAMING } from './words.ts';

const standard = standardSql({ quote, literal: textLiteral, unvalidated: ' NOT VALID' });

function insertAll({ from, into, columns }: Transfer): string {
  const list = columnList(standard, columns);
  return `INSERT INTO ${qualify(into)} (${list}) OVERRIDING SYSTEM VALUE SELECT ${list} FROM ${qualify(from)} w`;
}

/** Needs no unique index. `*<>` compares stored bytes, for every type, so a row that is the same is left alone. */
function merge(transfer: Transfer): string[] {
  const { from, into, updated } = transfer;
  const same = sameKey(standard, transfer);
  const row = (prefix: string): string => `ROW(${columnList(standard, updated, prefix)})::record`;
  const set = updated.map((column) => `${quote(column)} = w.${quote(column)}`).join(', ');
  const update = `UPDATE ${standard.rowsOf(into)} t SET ${set} FROM ${qualify(from)} w WHERE ${same} AND ${row('t.')} *<> ${row('w.')}`;
  const insert = `${insertAll(transfer)} WHERE NOT EXISTS (SELECT FROM ${standard.rowsOf(into)} t WHERE ${same})`;
  return updated.length > 0 ? [update, insert] : [insert];
}

/** Only the definition tells of MATCH FULL, and of an action that sets some of the columns. */
function addForeignKey(table: TableName, key: ForeignKey): string {
  const plain = {
    ...key,
    onDelete: 'no action',
    onUpdate: 'no action',
    deferrable: undefined,
    validated: true,
  } as const;
  const rest = / (MATCH FULL|ON (UPDATE \w+( \w+)? ON )?DELETE SET \w+ \().*$/.exec(key.definition)?.[0];
  return rest ? standard.addForeignKey(table, plain) + rest : standard.addForeignKey(table, key);
}

export function postgresDialect(version: number, maxLocks: number): Dialect {
  return {
    ...standard,
    engine: 'postgres',
    naming: NAMING,
    localForeignKeyNames: true,
    transactionalDdl: true,
    savepointsNest: true,
    maxLocks,
    keySuspension: 'transaction',
    dual: '',
    clock: 'extract(epoch FROM clock_timestamp())::bigint',
    ownTypes: { text: (length) => `varchar(${length}) COLLATE "C"`, integer: 'bigint', tableSuffix: '' },
    vocabulary: {
      now: { instant: 'CURRENT_TIMESTAMP', local: 'LOCALTIMESTAMP', day: 'CURRENT_DATE' },
      booleans: true,
      length: 'length',
      emptyIsNull: false,
    },
    declare: (column, { like }) => declare(column, like, version),
    limits,
    cannot: {
      index: (index, { columns }) => {
        const indexed = columns.filter(({ name }) => indexColumns(index).includes(name));
        const unordered = indexed.find(({ declared }) => declared === 'json' || declared === 'xml');
        return unordered && !index.special ? `${unordered.declared} values have no order` : undefined;
      },
      foreignKey: () => undefined,
      identity: ({ type }) =>
        type.kind === 'integer' || type.kind === 'decimal' ? undefined : 'it is not an exact number',
    },
    openSchema: (schema, grantee) => [
      ...standard.createSchema(schema),
      `GRANT USAGE ON SCHEMA ${quote(schema)} TO ${grantee}`,
    ],
    adapt,
    ownSequence: (column) => nativeColumn(column).serial,
    prepare,
    createTable: (table, as) => createTable(standard, table, as),
    renameParts,
    partNames,
    createIndex: (table, index) =>
      index.special
        ? `CREATE ${index.unique ? 'UNIQUE ' : ''}INDEX ${quote(index.name)} ON ${qualify(table)} ${fromUsing(index.definition)}`
        : standard.createIndex(table, index),
    addForeignKey,
    dropTable: (table) => `DROP TABLE IF EXISTS ${qualify(table)}`,
    insertAll,
    merge,
    advance,
    createSequence,
    drawFrom,
    analyze: (table) => [`ANALYZE ${qualify(table)}`],
  };
}
