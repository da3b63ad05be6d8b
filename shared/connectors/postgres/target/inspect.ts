import { showName } from '../../../schema/name-pattern.ts';
import type { TableName } from '../../../schema/table.ts';
import type { ExistingTable, Link, Privilege, SchemaFacts, Suspendable } from '../../sql/target/engine.ts';
import { type CatalogTable, describeTables } from '../catalog.ts';
import { type ConstraintRow, CONSTRAINTS, constraintsOf } from '../catalog/constraints.ts';
import { jsonLiteral, listOf, nameOf, oidsLiteral, queryCatalog } from '../catalog/query.ts';
import { qualify, quote, textLiteral } from '../names.ts';
import type { PostgresSession } from '../session.ts';
import { fromUsing } from './words.ts';

interface FactsRow extends Pick<ExistingTable, 'may' | 'dependants' | 'grants'> {
  oid: number;
  /** The table, its partitions and the tables that it is a partition of: a foreign key to any of them binds its rows. */
  family: TableName[];
  triggers: { name: string; always: boolean }[];
  indexes: { name: string; essential: boolean; definition: string; comment?: string }[];
}

interface ChildRow {
  name: TableName;
  constraints: ConstraintRow[];
  own: { name: string; alterable: boolean; comment?: string }[];
}

const OBSTACLES: Record<string, string> = { v: 'a view', m: 'a materialized view', f: 'a foreign table' };

/** A table with deferred checks still to run cannot be altered. */
const SETTLE = 'SET CONSTRAINTS ALL IMMEDIATE';

const PRIVILEGES: Record<Privilege, string> = {
  select: `has_table_privilege(c.oid, 'SELECT')`,
  insert: `has_any_column_privilege(c.oid, 'INSERT')`,
  update: `has_any_column_privilege(c.oid, 'UPDATE')`,
  delete: `has_table_privilege(c.oid, 'DELETE')`,
  truncate: `has_table_privilege(c.oid, 'TRUNCATE')`,
  alter: `pg_has_role(c.relowner, 'USAGE')`,
};

const TREE = 'ARRAY(SELECT c.oid UNION SELECT relid::oid FROM pg_partition_tree(c.oid))';
const FAMILY = `${TREE} || ARRAY(SELECT relid::oid FROM pg_partition_ancestors(c.oid))`;

const DEPENDANTS = `
  SELECT coalesce((SELECT pg_describe_object('pg_class'::regclass, ev_class, 0) FROM pg_rewrite
      WHERE d.classid = 'pg_rewrite'::regclass AND oid = d.objid AND rulename = '_RETURN'),
    pg_describe_object(classid, objid, objsubid))
  FROM (
    SELECT * FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid = c.reltype
    UNION ALL SELECT * FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (tree || ARRAY(
      SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = c.oid AND refobjsubid > 0
        AND classid = 'pg_class'::regclass))) d
  WHERE (deptype = 'n' OR classid = ANY ('{pg_policy,pg_publication_rel,pg_rewrite}'::regclass[]))
    AND classid <> ALL ('{pg_constraint,pg_trigger}'::regclass[])
    AND NOT (classid = 'pg_class'::regclass AND objid = ANY (tree))
    AND NOT (classid = 'pg_attrdef'::regclass AND (SELECT adrelid FROM pg_attrdef WHERE oid = objid) = ANY (tree))
  UNION SELECT format('its place under %s', inhparent::regclass) FROM pg_inherits WHERE inhrelid = c.oid
  UNION SELECT format('the grants on column %I', attname) FROM pg_attribute WHERE attrelid = c.oid AND attacl <> '{}' AND NOT attisdropped
  UNION SELECT 'its row security' WHERE c.relrowsecurity`;

const GRANTS = `
  SELECT format('GRANT %s ON %s TO %s%s', privilege_type, c.oid::regclass,
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
  FROM aclexplode(coalesce(c.relacl, acldefault('r', c.relowner)))
  WHERE grantee <> quote_ident(current_user)::regrole`;

function factsSql(oids: readonly number[]): string {
  const may = Object.entries(PRIVILEGES).map(([name, test]) => `CASE WHEN ${test} THEN '${name}' END`);
  return `
    SELECT c.oid::int8, array_remove(ARRAY[${may.join(', ')}], NULL) AS may,
      ARRAY(SELECT ${nameOf('member')} FROM unnest(${FAMILY}) member) AS family,
      ARRAY(${DEPENDANTS}) AS dependants, ARRAY(${GRANTS}) AS grants,
      ${listOf(`SELECT tgname AS name, tgenabled = 'A' AS always FROM pg_trigger
        WHERE tgrelid = c.oid AND NOT tgisinternal AND tgenabled IN ('O', 'A') ORDER BY 1`)} AS triggers,
      ${listOf(`SELECT relname AS name, indisunique OR indisexclusion OR relispartition OR NOT indisvalid AS essential,
          pg_get_indexdef(i.oid) AS definition, obj_description(i.oid, 'pg_class') AS comment
        FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = c.oid ORDER BY 1`)} AS indexes
    FROM pg_class c, LATERAL (SELECT ${TREE} AS tree OFFSET 0) parts WHERE c.oid = ANY (${oidsLiteral(oids)})`;
}

function childrenSql(oids: readonly number[]): string {
  return `
    WITH family AS (SELECT unnest(${FAMILY}) AS oid FROM pg_class c WHERE c.oid = ANY (${oidsLiteral(oids)}))
    SELECT ${nameOf('c.oid')} AS name, ${listOf(CONSTRAINTS)} AS constraints,
      ${listOf(`SELECT conname AS name, obj_description(oid, 'pg_constraint') AS comment,
          ${PRIVILEGES.alter} AND has_table_privilege(confrelid, 'REFERENCES') AS alterable
        FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND conparentid = 0`)} AS own
    FROM pg_class c WHERE c.oid IN (SELECT conrelid FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
      AND (conrelid IN (TABLE family) OR confrelid IN (TABLE family)))`;
}

function commentOn(object: string, comment: string | undefined): string[] {
  return comment === undefined ? [] : [`COMMENT ON ${object} IS ${textLiteral(comment)}`];
}

function linksOf({ name: child, constraints, own }: ChildRow): Link[] {
  const keys = constraintsOf(constraints).foreignKeys;
  return own.map(({ name, alterable, comment }) => {
    const key = keys.find((candidate) => candidate.name === name)!;
    const [table, constraint] = [qualify(child), `CONSTRAINT ${quote(name)}`];
    const on = [
      SETTLE,
      `ALTER TABLE ${table} ADD ${constraint} ${key.definition}`,
      ...commentOn(`${constraint} ON ${table}`, comment),
    ];
    return { child, key, alterable, off: [`ALTER TABLE ${table} DROP ${constraint}`], on };
  });
}

function suspendables(table: TableName, facts: FactsRow): Record<'triggers' | 'indexes', Suspendable[]> {
  const alter = `ALTER TABLE ${qualify(table)}`;
  return {
    triggers: facts.triggers.map(({ name, always }) => ({
      name,
      off: [`${alter} DISABLE TRIGGER ${quote(name)}`],
      on: [SETTLE, `${alter} ENABLE ${always ? 'ALWAYS ' : ''}TRIGGER ${quote(name)}`],
    })),
    indexes: facts.indexes.map(({ name, essential, definition, comment }) => {
      const index = `INDEX ${qualify({ ...table, name })}`;
      const on = [
        SETTLE,
        `CREATE INDEX IF NOT EXISTS ${quote(name)} ON ${qualify(table)} ${fromUsing(definition)}`,
        ...commentOn(index, comment),
      ];
      return essential ? { name, off: [], on: [] } : { name, off: [`DROP ${index}`], on };
    }),
  };
}

function existingTable(
  { schema, kind, members, mayUseSchema }: CatalogTable,
  facts: FactsRow,
  links: Link[],
): ExistingTable {
  const secured = members[0]!.rowSecurity ? 'under row security for this account' : undefined;
  return {
    schema,
    obstacle: OBSTACLES[kind] ?? secured,
    hasHeirs: (kind === 'r' && members.length > 1) || undefined,
    locks: members.length * (4 + facts.indexes.length),
    may: mayUseSchema ? facts.may : [],
    links,
    dependants: facts.dependants,
    grants: facts.grants,
    ...suspendables(schema.name, facts),
  };
}

export async function inspect(
  session: PostgresSession,
  names: readonly TableName[],
): Promise<(ExistingTable | undefined)[]> {
  const tables = await describeTables(session, names);
  const oids = tables.flatMap((table) => table?.oid ?? []);
  if (oids.length === 0) return names.map(() => undefined);
  const [factsRows, children] = await queryCatalog<[FactsRow[], ChildRow[]]>(session, [
    factsSql(oids),
    childrenSql(oids),
  ]);
  const facts = new Map(factsRows.map((row) => [row.oid, row]));
  const links = children.flatMap(linksOf);
  const from = Map.groupBy(links, ({ child }) => showName(child));
  const to = Map.groupBy(links, ({ key }) => showName(key.parent));
  return tables.map((table) => {
    if (!table) return undefined;
    const own = facts.get(table.oid)!;
    const { name } = table.schema;
    const inbound = [...new Set(own.family.map(showName))].flatMap((member) => to.get(member) ?? []);
    const outbound = from.get(showName(name))?.filter((link) => !inbound.includes(link)) ?? [];
    return existingTable(table, own, [
      ...inbound.map((link) => ({ ...link, key: { ...link.key, parent: name } })),
      ...outbound,
    ]);
  });
}

const OWNER = `coalesce(
  (SELECT indrelid FROM pg_index WHERE indexrelid = c.oid),
  CASE WHEN c.relkind = 'S' THEN (SELECT refobjid FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid
    AND refclassid = 'pg_class'::regclass LIMIT 1) END,
  c.oid)`;

export async function schemas(session: PostgresSession, names: readonly string[]): Promise<SchemaFacts[]> {
  const select = `
    SELECT n.oid IS NOT NULL AS exists,
      coalesce(has_schema_privilege(n.oid, 'CREATE') AND has_schema_privilege(n.oid, 'USAGE'),
        has_database_privilege(current_database(), 'CREATE')) AS "mayCreate",
      ${listOf(`SELECT c.relname AS name,
          (SELECT relname FROM pg_class WHERE oid = coalesce(pg_partition_root(owner), owner)) AS table
        FROM pg_class c, LATERAL (SELECT ${OWNER} AS owner OFFSET 0) owners WHERE c.relnamespace = n.oid
        UNION ALL SELECT typname, NULL FROM pg_type WHERE typnamespace = n.oid AND typrelid = 0 AND typelem = 0`)} AS names
    FROM json_array_elements_text(${jsonLiteral(names)}) WITH ORDINALITY wanted (name, at)
    LEFT JOIN pg_namespace n ON nspname = wanted.name::name ORDER BY at`;
  return (await queryCatalog<[SchemaFacts[]]>(session, [select]))[0];
}
