import type { Column, Sequence, TableName, TableSchema } from '../../schema/table.ts';
import {
  type ConstraintRow,
  CONSTRAINTS,
  constraintsOf,
  INDEXES,
  indexOf,
  type IndexRow,
  nativeConstraintsOf,
} from './catalog/constraints.ts';
import { type Member, membersSql } from './catalog/members.ts';
import { collationName, listOf, namedRelations, queryCatalog } from './catalog/query.ts';
import { type SequenceRow, sequencesSql, withValues } from './catalog/sequences.ts';
import {
  distinctTypes,
  neededBy,
  readUserTypes,
  typedColumn,
  typesUnder,
  type TypeUse,
  type UserTypes,
} from './catalog/user-types.ts';
import type { NativeColumn, NativeTable } from './native.ts';
import type { PostgresSession } from './session.ts';

export interface CatalogTable {
  oid: number;
  /** As in pg_class.relkind: r, p, v, m or f. */
  kind: string;
  schema: TableSchema;
  /** The table itself, then its partitions or children. */
  members: Member[];
  mayUseSchema: boolean;
  /** Whether at least one column may be selected. */
  maySelect: boolean;
  /** Those that its columns draw from, identities included. */
  sequences: SequenceRow[];
  /** Names of the checks that its children need not meet. */
  ownChecks: string[];
  /** All that gives meaning to the bytes of a stored row. Left out if a value's text can change on its own. */
  layout?: unknown;
}

interface ColumnRow extends TypeUse {
  name: string;
  number: number;
  notNull: boolean;
  expression?: string;
  /** As in pg_attribute; empty for none. */
  identity: string;
  generated: string;
  comment?: string;
  collation?: string;
  sequence?: SequenceRow;
  ownedSequences: number[];
}

interface TableRow extends Pick<CatalogTable, 'oid' | 'kind' | 'mayUseSchema' | 'maySelect'> {
  at: number;
  comment?: string;
  columns: ColumnRow[];
  constraints: ConstraintRow[];
  indexes: IndexRow[];
}

/** Values of these types are shown by the present name of some other object. */
const NAMING_TYPE = /^(reg[a-z]+|aclitem)$/;

function commentOn(number: string): string {
  return `(SELECT description FROM pg_description
    WHERE objoid = c.oid AND classoid = 'pg_class'::regclass AND objsubid = ${number})`;
}

const OWNED_SEQUENCES = `
  SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = a.attrelid
    AND refobjsubid = a.attnum AND classid = 'pg_class'::regclass`;

const DRAWN_FROM = `
  SELECT refobjid FROM pg_depend WHERE classid = 'pg_attrdef'::regclass AND objid = d.oid
    AND refclassid = 'pg_class'::regclass AND refobjsubid = 0
  UNION ALL ${OWNED_SEQUENCES} AND deptype = 'i'`;

const COLUMNS = `
  SELECT attname AS name, attnum AS number, atttypid::int8 AS "typeOid", atttypmod AS typmod,
    format_type(atttypid, atttypmod) AS declared, attidentity AS identity, attgenerated AS generated,
    attnotnull AND attnum <> ALL (unproven.columns) AS "notNull",
    pg_get_expr(adbin, adrelid) AS expression, ${commentOn('attnum')} AS comment, attcollation::int8 AS "collationOid",
    CASE WHEN attcollation <> (SELECT typcollation FROM pg_type WHERE oid = atttypid)
      THEN ${collationName('attcollation')} END AS collation,
    CASE WHEN atthasdef OR attidentity <> '' THEN
      (SELECT to_json(drawn) FROM (${sequencesSql(`seqrelid = ANY (ARRAY(${DRAWN_FROM}))`)} LIMIT 1) drawn) END AS sequence,
    CASE WHEN atthasdef THEN ARRAY(${OWNED_SEQUENCES} AND deptype = 'a')::int8[] ELSE '{}' END AS "ownedSequences"
  FROM pg_attribute a LEFT JOIN pg_attrdef d ON adrelid = attrelid AND adnum = attnum,
    (SELECT ARRAY(SELECT conkey[1] FROM pg_constraint WHERE conrelid = c.oid AND contype = 'n' AND NOT convalidated))
      unproven (columns)
  WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;

function tablesSql(names: readonly TableName[]): string {
  return `
    SELECT wanted.at, c.oid::int8, c.relkind AS kind, ${commentOn('0')} AS comment,
      has_schema_privilege(n.oid, 'USAGE') AS "mayUseSchema", has_any_column_privilege(c.oid, 'SELECT') AS "maySelect",
      ${listOf(COLUMNS)} AS columns, ${listOf(CONSTRAINTS)} AS constraints, ${listOf(INDEXES)} AS indexes
    FROM ${namedRelations(names)}`;
}

function identityOf({ start, increment, min, max, cycle, next }: Sequence, identity: string): Column['identity'] {
  return { start, increment, min, max, cycle, next, always: identity === 'a' };
}

function columnOf(row: ColumnRow, types: UserTypes, sequences: Map<number, Sequence>): Column {
  const typed = typedColumn(types, row);
  const sequence = row.sequence && sequences.get(row.sequence.oid);
  const native: NativeColumn = {
    ...typed.native,
    collation: row.collation,
    serial: row.sequence && row.ownedSequences.includes(row.sequence.oid) ? sequence : undefined,
    cachedSequence: row.sequence?.cached || undefined,
    virtual: row.generated === 'v' || undefined,
  };
  return {
    name: row.name,
    ...typed,
    nullable: !row.notNull,
    default: row.generated ? undefined : row.expression,
    sequence: row.identity ? undefined : sequence?.name,
    identity: row.identity && sequence ? identityOf(sequence, row.identity) : undefined,
    generated: row.generated ? row.expression : undefined,
    comment: row.comment,
    native,
  };
}

function nativeOf(row: TableRow, [self, ...children]: readonly Member[], types: UserTypes): NativeTable {
  return {
    types: distinctTypes(row.columns.flatMap((column) => neededBy(types, column))),
    partitionBy: self?.partitionBy,
    partitions:
      row.kind === 'p'
        ? children.map(({ name, parent, bound, partitionBy }) => ({
            name,
            parent: parent!,
            bound: bound!,
            partitionBy,
          }))
        : undefined,
    ...nativeConstraintsOf(row.constraints),
    unlogged: self?.unlogged || undefined,
  };
}

function layoutOf({ columns }: TableRow, types: UserTypes): unknown {
  const layout = columns.map(({ name, number, typeOid, typmod, collationOid, generated, expression }) => ({
    column: [name, number, typmod, collationOid, generated && expression],
    types: [...typesUnder(types, typeOid)],
  }));
  return layout.some((column) => column.types.some(({ sqlName }) => NAMING_TYPE.test(sqlName))) ? undefined : layout;
}

function sequencesOf({ columns }: TableRow): SequenceRow[] {
  return columns.flatMap(({ sequence }) => sequence ?? []);
}

function tableOf(row: TableRow, members: Member[], types: UserTypes, sequences: Map<number, Sequence>): CatalogTable {
  const { oid, kind, mayUseSchema, maySelect } = row;
  const schema: TableSchema = {
    engine: 'postgres',
    folding: 'lower',
    name: members[0]!.name,
    columns: row.columns.map((column) => columnOf(column, types, sequences)),
    ...constraintsOf(row.constraints),
    indexes: row.indexes.map(indexOf),
    comment: row.comment,
    native: nativeOf(row, members, types),
  };
  const ownChecks = row.constraints.filter(({ noInherit }) => noInherit).map(({ name }) => name);
  const layout = layoutOf(row, types);
  return { oid, kind, schema, members, mayUseSchema, maySelect, sequences: sequencesOf(row), ownChecks, layout };
}

/** One result for each name, in at most three round trips however many they are. Inside a transaction or outside. */
export async function describeTables(
  session: PostgresSession,
  wanted: readonly TableName[],
): Promise<(CatalogTable | undefined)[]> {
  if (wanted.length === 0) return [];
  const names = wanted.map(({ schema = session.defaultSchema, name }) => ({ schema, name }));
  const [rows, members] = await queryCatalog<[TableRow[], Member[]]>(session, [tablesSql(names), membersSql(names)]);
  const tables: (CatalogTable | undefined)[] = names.map(() => undefined);
  if (rows.length === 0) return tables;
  const types = await readUserTypes(session, new Set(rows.flatMap((row) => row.columns.map(({ typeOid }) => typeOid))));
  const sequences = await withValues(session, rows.flatMap(sequencesOf));
  const membersAt = Map.groupBy(members, ({ at }) => at);
  for (const row of rows) {
    const own = membersAt.get(row.at);
    if (own) tables[row.at] = tableOf(row, own, types, sequences);
  }
  return tables;
}
