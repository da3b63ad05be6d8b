import type { Listed, Source } from '../../shared/connectors/source.ts';
import { type Failure, throwProblems, usageError } from '../../shared/errors.ts';
import type { Job, TableEntry, TableOptions } from '../../shared/job/job.ts';
import { nearest } from '../../shared/nearest.ts';
import type { Route } from '../../shared/run/plan.ts';
import {
  isWildcard,
  nameMatches,
  type NamePattern,
  parsePattern,
  pickName,
  showName,
  type TypedName,
} from '../../shared/schema/name-pattern.ts';
import type { TableName } from '../../shared/schema/table.ts';

export interface Selected extends Pick<Route, 'entry' | 'read'> {
  into?: NamePattern;
}

export interface Selection {
  tables: Selected[];
  /** Schemas that are copied whole, with their sequences. */
  schemas: string[];
  notes: string[];
}

type Catalogue = Pick<Source, 'folding' | 'defaultSchema'> & { listed: Listed[] };

function schemaOf(pattern: NamePattern, { defaultSchema }: Pick<Source, 'defaultSchema'>): TypedName | undefined {
  return pattern.schema ?? (defaultSchema === undefined ? undefined : { text: defaultSchema, quoted: true });
}

function matching<T>(typed: TypedName, items: readonly T[], nameOf: (item: T) => string, from: Catalogue): T[] {
  const candidates = items.filter((item) => nameMatches(typed, nameOf(item)));
  if (isWildcard(typed)) return candidates;
  const picked = pickName(typed, candidates.map(nameOf), from.folding);
  return candidates.filter((item) => nameOf(item) === picked);
}

function inSchema(pattern: NamePattern, from: Catalogue): Listed[] {
  const schema = schemaOf(pattern, from);
  return schema ? matching(schema, from.listed, ({ name }) => name.schema ?? '', from) : from.listed;
}

/** A job may name thousands of tables one by one, so each schema is indexed once. */
function finder(from: Catalogue): (pattern: NamePattern) => Listed[] {
  const indexes = new Map<string | undefined, Map<string, Listed[]>>();
  const indexOf = (pattern: NamePattern): Map<string, Listed[]> => {
    const key = JSON.stringify(pattern.schema);
    if (!indexes.has(key))
      indexes.set(
        key,
        Map.groupBy(inSchema(pattern, from), ({ name }) => name.name.toLowerCase()),
      );
    return indexes.get(key)!;
  };
  return (pattern) => {
    const near = isWildcard(pattern.name)
      ? inSchema(pattern, from)
      : indexOf(pattern).get(pattern.name.text.toLowerCase());
    return matching(pattern.name, near ?? [], ({ name }) => name.name, from);
  };
}

function isWild({ schema, name }: NamePattern): boolean {
  return isWildcard(schema) || isWildcard(name);
}

function excludes({ schema, name }: NamePattern, table: TableName): boolean {
  return nameMatches(name, table.name) && (!schema || nameMatches(schema, table.schema ?? ''));
}

function notFound(typed: string, pattern: NamePattern, from: Catalogue): Failure {
  const visible = inSchema(pattern, from);
  const close = nearest(
    pattern.name.text,
    visible.map(({ name }) => name.name),
  );
  const where = pattern.schema || from.defaultSchema === undefined ? '' : ` in schema ${from.defaultSchema}`;
  const hint =
    close === undefined || isWild(pattern)
      ? "Check the name and the account's privileges; `barge connections tables` lists what it can read."
      : `Did you mean ${showName(visible.find(({ name }) => name.name === close)!.name)}?`;
  const what = isWild(pattern) ? `that matches ${typed}` : typed;
  return usageError('unknown-table', `The source has no table ${what}${where}.`, hint);
}

export function optionsOf(entry: TableEntry): TableOptions {
  const { from: _from, query: _query, into: _into, enabled: _enabled, ...options } = entry;
  return options;
}

function selected(entry: TableEntry, position: number, table?: TableName): Selected {
  const into = entry.into === undefined ? undefined : parsePattern(entry.into);
  return { entry: position, read: { table, query: entry.query, options: optionsOf(entry) }, into };
}

/** A table that has an entry of its own, enabled or not, is left out of the wildcards, and so is an excluded one. */
export function selectFrom(job: Pick<Job, 'tables' | 'exclude'>, from: Catalogue): Selection {
  const exclusions = job.exclude.map(parsePattern);
  const isExcluded = (table: TableName): boolean => exclusions.some((pattern) => excludes(pattern, table));
  const find = finder(from);
  const entries = job.tables.map((entry, position) => {
    const pattern = entry.from === undefined ? undefined : parsePattern(entry.from);
    const found = pattern ? find(pattern) : [];
    return { entry, position, pattern, found, wild: pattern !== undefined && isWild(pattern) };
  });
  const taken = new Set(entries.flatMap(({ entry, found, wild }) => (wild && entry.enabled ? [] : found)));
  const selection: Selection = { tables: [], schemas: [], notes: [] };
  const problems: Failure[] = [];
  for (const { entry, position, pattern, found, wild } of entries.filter(({ entry }) => entry.enabled)) {
    const usable = wild ? found.filter(({ skip, partition }) => !skip && !partition) : found;
    if (!pattern) selection.tables.push(selected(entry, position));
    else if (usable.length === 0) problems.push(notFound(entry.from!, pattern, from));
    for (const table of found) {
      if (isExcluded(table.name) || (wild && (taken.has(table) || table.partition))) continue;
      if (wild) taken.add(table);
      if (wild && table.skip) selection.notes.push(`Skipped ${showName(table.name)}: ${table.skip}.`);
      else selection.tables.push(selected(entry, position, table.name));
    }
    if (wild && pattern?.name.text === '*')
      selection.schemas.push(...new Set(found.flatMap(({ name }) => name.schema ?? [])));
  }
  throwProblems(problems);
  if (selection.tables.length === 0) throw usageError('no-tables', 'Every table of the job is excluded or disabled.');
  const idle = job.exclude.filter((_, i) => !from.listed.some(({ name }) => excludes(exclusions[i]!, name)));
  selection.notes.push(...idle.map((typed) => `The exclusion ${typed} matches no table.`));
  return selection;
}

export async function selectTables(job: Pick<Job, 'tables' | 'exclude'>, source: Source): Promise<Selection> {
  const patterns = job.tables.flatMap(({ from }) => (from === undefined ? [] : parsePattern(from)));
  const schemas = new Map(
    patterns.flatMap((pattern) => schemaOf(pattern, source) ?? []).map((s) => [JSON.stringify(s), s]),
  );
  const listed = patterns.length === 0 ? [] : await source.list([...schemas.values()]);
  return selectFrom(job, { listed, folding: source.folding, defaultSchema: source.defaultSchema });
}
