import { indexColumns } from '../../schema/keys.ts';
import { tokensOf } from '../../schema/sql-tokens.ts';
import type { Column, ForeignKey, Index, KeyAction, TableName, TableSchema } from '../../schema/table.ts';
import type { Row } from '../sql/session.ts';
import { listOf } from './names.ts';
import type { MysqlSession, Server } from './session.ts';
import { columnTypeOf, parseDeclared } from './types.ts';

export interface CatalogTable {
  schema: TableSchema;
  /** `BASE TABLE`, `VIEW` and the like. */
  kind: string;
  engine: string | null;
  transactional: boolean;
  triggers: string[];
  /** The foreign keys from it and to it. */
  links: { child: TableName; key: ForeignKey }[];
}

/** The `native` part of a text column. */
export interface NativeColumn {
  collation?: string;
}

export function tableKey({ caseBlind }: Server, { schema, name }: TableName): string {
  return caseBlind ? `${schema}\0${name}`.toLowerCase() : `${schema}\0${name}`;
}

/** MariaDB prints a default that draws from a sequence as nextval(`database`.`name`). */
function drawnFrom(fallback: string): TableName | undefined {
  const tokens = tokensOf(fallback);
  const at = tokens.findIndex(
    ({ kind, text }, i) => kind === 'name' && text === 'nextval' && tokens[i + 3]?.text === '.',
  );
  return at < 0 ? undefined : { schema: tokens[at + 2]!.text, name: tokens[at + 4]!.text };
}

function columnOf(
  [name, typeText, nullable, fallback, extra, expression, charset, collation]: Row,
  server: Server,
): Column {
  const declared = charset === null || charset === 'utf8mb4' ? typeText! : `${typeText} CHARACTER SET ${charset}`;
  const parsed = parseDeclared(declared);
  const type = (parsed && columnTypeOf(parsed, server.mariadb)) ?? { kind: 'opaque', engine: 'mysql', name: typeText! };
  const identity = {
    start: '1',
    increment: '1',
    min: '1',
    max: String(2n ** 64n - 1n),
    cycle: false,
    next: '1',
    always: false,
  };
  return {
    name: name!,
    type,
    declared,
    nullable: nullable === 'YES',
    default: fallback ?? undefined,
    sequence: drawnFrom(fallback ?? ''),
    identity: extra!.includes('auto_increment') ? identity : undefined,
    generated: expression || undefined,
    native: { collation: collation ?? undefined } satisfies NativeColumn,
  };
}

function indexOf(name: string, rows: readonly Row[]): Index {
  const [, repeats, , , , method] = rows[0]!;
  const parts = rows.map(([, , column, order]) => ({
    ...(column ? { column } : { expression: '' }),
    descending: order === 'D',
  }));
  const special = method !== 'BTREE' || rows.some(([, , column, , prefix]) => column === null || prefix !== null);
  return { name, unique: repeats === '0', parts, special, definition: name };
}

function schemaOf(name: TableName, server: Server, [columns, indexRows, checks]: Row[][]): TableSchema {
  const indexes = [...Map.groupBy(indexRows!, ([index]) => index!)].map(([index, rows]) => indexOf(index, rows));
  const isKey = ({ unique, special }: Index): boolean => unique && !special;
  const keys = indexes.filter(isKey).map((index) => ({ name: index.name, columns: indexColumns(index) }));
  return {
    engine: 'mysql',
    folding: 'none',
    name,
    columns: columns!.map((row) => columnOf(row, server)),
    primaryKey: keys.find((key) => key.name === 'PRIMARY'),
    uniqueKeys: keys.filter((key) => key.name !== 'PRIMARY'),
    indexes: indexes.filter((index) => !isKey(index)),
    foreignKeys: [],
    checks: checks!.map(([check, clause]) => ({
      name: check!,
      // MySQL prints the clause escaped once more.
      expression: server.mariadb ? clause! : clause!.replaceAll(/\\([\\'])/g, '$1'),
      validated: true,
    })),
  };
}

function linksOf(columnRows: readonly Row[], ruleRows: readonly Row[]): CatalogTable['links'] {
  const nameOf = (row: Row): string => row.slice(0, 3).join('\0');
  const rules = Map.groupBy(ruleRows, nameOf);
  return [...Map.groupBy(columnRows, nameOf)].map(([id, rows]) => {
    const [schema, table, name, parentSchema, parent] = rows[0] as string[];
    const action = (at: number): KeyAction => (rules.get(id)?.[0]![at]!.toLowerCase() ?? 'restrict') as KeyAction;
    const key = {
      name: name!,
      columns: rows.map((row) => row[5]!),
      parent: { schema: parentSchema, name: parent! },
      parentColumns: rows.map((row) => row[6]!),
      onDelete: action(3),
      onUpdate: action(4),
      validated: true,
      definition: '',
    };
    return { child: { schema, name: table! }, key };
  });
}

type Among = (schema: string, name: string) => string;

/** The first four start each row with the table's schema and name. */
function detailQueries(among: Among, { mariadb }: Server): string[] {
  const own = among('TABLE_SCHEMA', 'TABLE_NAME');
  const checks = mariadb
    ? `CHECK_CONSTRAINTS WHERE ${among('CONSTRAINT_SCHEMA', 'TABLE_NAME')}`
    : `CHECK_CONSTRAINTS JOIN information_schema.TABLE_CONSTRAINTS USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME)
       WHERE CONSTRAINT_TYPE = 'CHECK' AND ENFORCED = 'YES' AND ${own}`;
  return [
    `SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, COLUMN_TYPE, IS_NULLABLE, COLUMN_DEFAULT, EXTRA, GENERATION_EXPRESSION,
       CHARACTER_SET_NAME, COLLATION_NAME FROM information_schema.COLUMNS WHERE ${own} ORDER BY ORDINAL_POSITION`,
    `SELECT TABLE_SCHEMA, TABLE_NAME, INDEX_NAME, NON_UNIQUE, COLUMN_NAME, COLLATION, SUB_PART, INDEX_TYPE
     FROM information_schema.STATISTICS WHERE ${own} ORDER BY SEQ_IN_INDEX, INDEX_NAME`,
    `SELECT CONSTRAINT_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, CHECK_CLAUSE FROM information_schema.${checks}`,
    `SELECT EVENT_OBJECT_SCHEMA, EVENT_OBJECT_TABLE, TRIGGER_NAME FROM information_schema.TRIGGERS
     WHERE ${among('EVENT_OBJECT_SCHEMA', 'EVENT_OBJECT_TABLE')}`,
    `SELECT TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, COLUMN_NAME,
       REFERENCED_COLUMN_NAME FROM information_schema.KEY_COLUMN_USAGE
     WHERE REFERENCED_TABLE_NAME IS NOT NULL AND (${own} OR ${among('REFERENCED_TABLE_SCHEMA', 'REFERENCED_TABLE_NAME')})
     ORDER BY ORDINAL_POSITION`,
    `SELECT CONSTRAINT_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, DELETE_RULE, UPDATE_RULE
     FROM information_schema.REFERENTIAL_CONSTRAINTS
     WHERE ${among('CONSTRAINT_SCHEMA', 'TABLE_NAME')} OR ${among('UNIQUE_CONSTRAINT_SCHEMA', 'REFERENCED_TABLE_NAME')}`,
  ];
}

/** Two round trips for any number of tables, or one if none exists. The catalogue may give more than is asked for. */
export async function describeTables(
  session: MysqlSession,
  tables: readonly TableName[],
): Promise<(CatalogTable | undefined)[]> {
  if (tables.length === 0) return [];
  const { server } = session;
  const among: Among = (schema, name) =>
    `${schema} IN ${listOf(tables.map((table) => table.schema!))} AND ${name} IN ${listOf(tables.map((table) => table.name))}`;
  const byTable = (rows: Row[]): Map<string, Row[]> =>
    Map.groupBy(rows, ([schema, name]) => tableKey(server, { schema: schema!, name: name! }));
  const [listed, engines] = await session.send(
    `SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE, ENGINE FROM information_schema.TABLES WHERE ${among('TABLE_SCHEMA', 'TABLE_NAME')};
     SELECT ENGINE FROM information_schema.ENGINES WHERE TRANSACTIONS = 'YES' AND SAVEPOINTS = 'YES'`,
  );
  if (listed!.rows.length === 0) return tables.map(() => undefined);
  const found = byTable(listed!.rows);
  const details = (await session.send(detailQueries(among, server).join(';\n'))).map(({ rows }) => rows);
  const parts = details.slice(0, 4).map(byTable);
  const asked = new Map(
    tables.map((table) => [tableKey(server, table), { table, links: [] as CatalogTable['links'] }]),
  );
  for (const { child, key } of linksOf(details[4]!, details[5]!)) {
    const [from, to] = [child, key.parent].map((end) => asked.get(tableKey(server, end)));
    const link = { child: from?.table ?? child, key: { ...key, parent: to?.table ?? key.parent } };
    for (const end of new Set([from, to])) end?.links.push(link);
  }
  return tables.map((table) => {
    const key = tableKey(server, table);
    const [, , kind, engine = null] = found.get(key)?.[0] ?? [];
    if (!kind) return undefined;
    const own = parts.map((part) => (part.get(key) ?? []).map((row) => row.slice(2)));
    return {
      schema: schemaOf(table, server, own),
      kind,
      engine,
      transactional: engines!.rows.some(([name]) => name === engine),
      triggers: own[3]!.map(([name]) => name!),
      links: asked.get(key)!.links,
    };
  });
}
