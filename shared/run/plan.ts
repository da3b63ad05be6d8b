import type { ReadRequest, Snapshot, SourceTable, Unit } from '../connectors/source.ts';
import type { Generation, TargetTable } from '../connectors/target.ts';
import { fatalError } from '../errors.ts';
import type { Job } from '../job/job.ts';
import { type Detail, sameJson } from '../json.ts';
import { showName } from '../schema/name-pattern.ts';
import type { Sequence, TableName } from '../schema/table.ts';
import type { Store } from '../store/store.ts';
import { runKeys } from './keys.ts';
import { readRecord, settleRecord } from './record.ts';

/** A snapshot, under a name that is never reused: a source's own names for them can repeat. */
export interface Instant {
  epoch: string;
  /** Milliseconds since 1970. */
  takenAt: number;
  snapshot: Snapshot;
}

/** What to read, and where it goes. */
export interface Route {
  /** The position in the job's `tables` of the entry that chose it, or -1 once none does. */
  entry: number;
  read: ReadRequest;
  target: TableName;
  /** Not one of the job's tables, but the list of keys that `deletes` needs for the table of the same target. */
  keysOnly?: boolean;
}

export interface TablePlan extends Route {
  generation: string;
  instant: Instant;
  source: SourceTable;
  units: Unit[];
  write: TargetTable;
}

/** Never changed once stored: planning again makes a new one, which the journal then points to. */
export interface Plan {
  id: string;
  runId: string;
  job: Job;
  tables: TablePlan[];
  /** Tables that a resume left out after rows had gone straight into them. */
  partlyWritten: Route[];
  /** The source's schemas that are copied whole. */
  schemas: string[];
  sequences: Sequence[];
  /** What the choice of tables passed over. */
  skipped: string[];
  notes: string[];
  /** The job's before-SQL has yet to run, and the target is planned again once it has. */
  provisional: boolean;
  /** The target's own. */
  detail: Detail;
}

/** An instant can grow with the number of tables, so a stored table has none if it shares that of the one before. */
export async function storePlan(store: Store, plan: Plan): Promise<void> {
  const tables = plan.tables.map((table, at) =>
    table.instant.epoch === plan.tables[at - 1]?.instant.epoch ? { ...table, instant: undefined } : table,
  );
  await settleRecord(store, runKeys(plan.runId).plan(plan.id), { ...plan, tables });
}

export async function readPlan(store: Store, runId: string, id: string): Promise<Plan> {
  const plan = await readRecord<Plan>(store, runKeys(runId).plan(id));
  for (const [at, table] of plan?.tables.entries() ?? []) table.instant ??= plan!.tables[at - 1]!.instant;
  if (plan) return plan;
  throw fatalError(
    'plan-missing',
    `The plan of run ${runId} is not in ${store.location}.`,
    'Give every service the same BARGE_STORE.',
  );
}

/** Whether batches of the one have the columns of the other. */
export function sameColumns(a: SourceTable, b: SourceTable): boolean {
  const shape = ({ schema }: SourceTable): unknown => schema.columns.map(({ name, type }) => [name, type]);
  return sameJson(shape(a), shape(b));
}

export function generationOf(table: TablePlan): Generation {
  return { id: table.generation, table: table.write };
}

export function sourceLabel({ read }: Pick<Route, 'read'>): string {
  return read.table && read.query === undefined ? showName(read.table) : '(query)';
}

/** How messages name a table: by its source, or for a query by its target. */
export function tableLabel(route: Route): string {
  return route.read.query === undefined ? sourceLabel(route) : `the query for ${showName(route.target)}`;
}

/** Whether none of the table's chunks is loaded before all of them are there. */
export function isStagedWhole(plan: Plan, table: TablePlan): boolean {
  return table.write.direct || plan.provisional;
}
