import { type Failure, usageError } from '../../errors.ts';
import type { Connection } from '../../job/connection.ts';
import type { TableName, TableSchema } from '../../schema/table.ts';
import type { SessionOptions } from '../connector.ts';
import type { Snapshot, SnapshotRequest, Source } from '../source.ts';
import type { ReadColumn, Relation, SourceEngine } from '../sql/source/engine.ts';
import { createSqlSource } from '../sql/source/source.ts';
import { describeTables } from './catalog.ts';
import { type Member, membersSql } from './catalog/members.ts';
import { queryCatalog } from './catalog/query.ts';
import { distinctTypes } from './catalog/user-types.ts';
import { quote } from './names.ts';
import { nativeColumn, nativeTable } from './native.ts';
import { createReader } from './reader.ts';
import { openSession, type PostgresSession } from './session.ts';
import { activity } from './source/activity.ts';
import { readAt } from './source/extract.ts';
import { extrasOf } from './source/extras.ts';
import { list, sequences } from './source/listing.ts';
import { ownersOf, problemsOf, relationFor, unknownTable } from './source/relation.ts';
import { columnsOf, type ResultTypes } from './source/result-columns.ts';
import { from, physicalRanges } from './source/scan.ts';
import { BEGIN, checkHeld, type Instant, takeInstant } from './source/snapshot.ts';
import { unchanged } from './source/unchanged.ts';

const SETTINGS = {
  default_transaction_read_only: 'on',
  // Units are the parallelism, and the job's limit on connections should bound the load on the server.
  max_parallel_workers_per_gather: '0',
  synchronize_seqscans: 'off',
};

/** What the planner's session knows since its last `begin`. */
interface Planning {
  session: PostgresSession;
  instant?: Instant;
  tables: readonly TableName[];
  drawnFrom: Set<number>;
  resultTypes: ResultTypes;
}

async function begin(planning: Planning, request: SnapshotRequest): Promise<Snapshot> {
  const { session } = planning;
  if (request.asOf !== undefined) {
    throw usageError(
      'no-past',
      `${session.name}: PostgreSQL cannot be read as of an earlier instant.`,
      'Leave out asOf.',
    );
  }
  if (planning.instant?.exported) await session.rollback();
  Object.assign(planning, { instant: undefined, tables: request.tables, drawnFrom: new Set(), resultTypes: new Map() });
  const instant = (planning.instant = await takeInstant(session, request));
  return { label: instant.exported && `snapshot ${instant.exported.name}`, detail: instant };
}

/** Runs the job's own SQL read-only, and so that its failure cannot end the snapshot's transaction. Its locks stay. */
async function guarded<T>({ session, instant }: Planning, work: () => Promise<T>): Promise<T> {
  const inSnapshot = instant?.exported !== undefined;
  await session.execute(inSnapshot ? 'SAVEPOINT trial' : BEGIN);
  try {
    const result = await work();
    await session.execute(inSnapshot ? 'RELEASE trial' : 'ROLLBACK');
    return result;
  } catch (error) {
    await session.execute(inSnapshot ? 'ROLLBACK TO trial; RELEASE trial' : 'ROLLBACK').catch(() => {});
    throw error;
  }
}

async function describe(
  planning: Planning,
  names: readonly TableName[],
): Promise<(Relation | { problems: Failure[] })[]> {
  const { session, drawnFrom } = planning;
  const { exported, standby, acceptRowSecurity } = planning.instant!;
  const tables = await describeTables(session, names);
  const parents = tables.some((table) => table && table.members.length > 1);
  const run = planning.tables.map((table) => ({ schema: session.defaultSchema, ...table }));
  const [members] = parents ? await queryCatalog<[Member[]]>(session, [membersSql(run)]) : [[]];
  const circumstances = { session, fixed: !!exported, standby, acceptRowSecurity, owners: ownersOf(members) };
  const extras = await extrasOf(session, tables);
  return tables.map((table, at) => {
    if (!table) return { problems: [unknownTable(names[at]!)] };
    for (const { oid } of table.sequences) drawnFrom.add(oid);
    const problems = problemsOf(table, circumstances);
    if (problems.length > 0) return { problems };
    return relationFor({ ...table, schema: { ...table.schema, extras: extras.get(table.oid) } }, circumstances);
  });
}

/** The columns of a query, and added ones, can need types that no table of the run has. */
function completeSchema({ resultTypes }: Planning, schema: TableSchema): TableSchema {
  const native = nativeTable(schema);
  const needed = new Set(schema.columns.flatMap((column) => nativeColumn(column).needs ?? []));
  const learnt = [...resultTypes.values()].flatMap(({ needs }) => needs).filter(({ sqlName }) => needed.has(sqlName));
  return { ...schema, native: { ...native, types: distinctTypes([...native.types, ...learnt]) } };
}

/** By text, which every type has, and in a collation under which equal means the same bytes. */
function bucket(columns: readonly ReadColumn[], buckets: number): string {
  const text = `ROW(${columns.map(({ name }) => quote(name)).join(', ')})::text COLLATE "C"`;
  return `MOD(hashtextextended(${text}, 0) & 9223372036854775807, ${buckets})`;
}

function createEngine(session: PostgresSession, queryTimeout: number): SourceEngine {
  const reader = createReader(session);
  const planning: Planning = { session, tables: [], drawnFrom: new Set(), resultTypes: new Map() };
  return {
    ...reader,
    name: 'postgres',
    folding: 'lower',
    defaultSchema: session.defaultSchema,
    async *read(select, limits) {
      yield* await guarded(planning, () => Array.fromAsync(reader.read(select, limits)));
    },
    list: (schemas) => list(session, schemas),
    begin: (request) => begin(planning, request),
    // A snapshot lasts only as long as the transaction that exported it, and so do the locks that guard it.
    async rejoin(instant, request) {
      if (request.consistency !== 'none' || (instant as Instant).exported) return false;
      await begin(planning, request);
      return (instant as Instant).acceptRowSecurity === request.acceptRowSecurity;
    },
    describe: (names) => describe(planning, names),
    completeSchema: (schema) => completeSchema(planning, schema),
    sequences: (schemas) => sequences(session, schemas, planning.drawnFrom),
    columnsOf: (select) => guarded(planning, () => columnsOf(session, select, planning.resultTypes)),
    from,
    physicalRanges: async (_relation, leaves, units) => physicalRanges(leaves, units),
    bucket,
    readAt: (instant, ...rest) => readAt({ session, reader, queryTimeout }, instant as Instant, ...rest),
    unchanged: (relation, then, read, bounds) =>
      unchanged(session, [(then as Instant).exported, planning.instant?.exported], relation, read, bounds),
    activity: (relation) => activity(session, planning.instant!.standby, relation),
    drawsOutOfOrder: (column) => nativeColumn(column).cachedSequence === true,
    hold: async () => planning.instant?.exported && checkHeld(session, planning.instant.exported),
    close: () => session.close(),
  };
}

export async function openSource(connection: Connection, options: SessionOptions): Promise<Source> {
  return createSqlSource(createEngine(await openSession(connection, options, SETTINGS), options.limits.queryTimeout));
}
