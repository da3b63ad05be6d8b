import { throwProblems } from '../../shared/errors.ts';
import { hasReached } from '../../shared/run/state.ts';
import { runStatements, statementsOf, tableStatements } from '../../shared/run/statements.ts';
import { grouped } from '../../shared/wait.ts';
import { healthy, type Pass } from './pass.ts';
import { extract, extractAndCheck, load, open, recall } from './rows.ts';
import { checkRejects, seal } from './seal.ts';
import { build, execute, publish, runPhase, runShared } from './steps.ts';
import type { TableRun } from './table-run.ts';

/** How many tables are opened or sealed in one call to the target. */
const TABLES_AT_ONCE = 100;

type Filler = (table: TableRun) => Promise<void>;

/** Gives the function that takes a table from its first unit to built. Tables that are ready together share calls. */
function filler(pass: Pass): Filler {
  const opened = grouped<TableRun>((tables) => open(pass, tables), TABLES_AT_ONCE);
  const building = new Map<TableRun, Promise<void>>();
  const sealed = pass.gathered<TableRun>(async (tables) => {
    await seal(pass, tables);
    const built = build(pass, healthy(tables));
    for (const table of tables) building.set(table, built);
  }, TABLES_AT_ONCE);
  return (table) =>
    pass.guard([table], async () => {
      const opening = opened(table);
      await Promise.all([opening, extract(pass, table, (work) => opening.then(() => load(pass, table, work)))]);
      checkRejects(table, table.rowsRejected);
      await sealed(table);
      await building.get(table);
    });
}

function groupsOf(tables: readonly TableRun[]): TableRun[][] {
  return [...Map.groupBy(tables, ({ plan }) => plan.write.group).values()];
}

/** Tables that stand or fall together: all of them, or with `onTableError: continue` each group. */
function failingSets({ plan }: Pass, tables: TableRun[]): TableRun[][] {
  return plan.job.onTableError === 'fail' ? [tables] : groupsOf(tables);
}

/** The tables that may go on. */
function cleared(pass: Pass, tables: TableRun[]): TableRun[] {
  return failingSets(pass, tables).flatMap((set) => (set.some(({ signal }) => signal.aborted) ? [] : set));
}

/** Nothing of these tables shows in the target until all of them are extracted, and all that can be is built. */
async function moveTogether(pass: Pass, fill: Filler, all: readonly TableRun[]): Promise<void> {
  const tables = all.filter(({ state }) => state.stage !== 'published');
  const isDirect = ({ plan }: TableRun): boolean => plan.write.direct;
  await Promise.all(tables.map((t) => (isDirect(t) ? pass.guard([t], () => extractAndCheck(pass, t)) : fill(t))));

  const direct = cleared(pass, tables).filter(isDirect);
  await pass.guard(direct, async () => {
    await open(pass, direct);
    const writing = await pass.reach(direct, 'writing');
    await runShared(pass, failingSets(pass, writing), (some) => runPhase(pass, 'start', some));
    await Promise.all(healthy(writing).map(fill));
  });

  await runShared(pass, failingSets(pass, cleared(pass, tables)), (some) => publish(pass, some));
}

function throwFailures(pass: Pass): void {
  pass.signal.throwIfAborted();
  const failures = pass.tables.flatMap(({ state }) => state.failure ?? []);
  throwProblems([...new Map(failures.map((failure) => [failure.message, failure])).values()]);
}

async function finish(pass: Pass): Promise<void> {
  pass.signal.throwIfAborted();
  const published = pass.tables.filter(({ state }) => hasReached(state, 'published'));
  await runPhase(pass, 'finish', published);
  await execute(
    pass,
    published.flatMap(({ plan }) => tableStatements(plan, 'after')),
  );
  throwFailures(pass);
  await execute(pass, runStatements(pass.plan.job, 'after'));
}

/** The job's before-SQL waits for the whole extraction, so that a source that fails has changed nothing. */
async function prepare(pass: Pass): Promise<void> {
  await Promise.all(pass.tables.map((table) => pass.guard([table], () => extract(pass, table))));
  throwFailures(pass);
  await execute(pass, statementsOf(pass.plan.job, pass.plan.tables, 'before'));
}

/** Extracts, loads, publishes and finishes. A provisional plan goes only as far as the job's before-SQL. */
export async function carryOut(pass: Pass): Promise<void> {
  await recall(pass);
  if (pass.plan.provisional) return prepare(pass);
  const fill = filler(pass);
  const sets = pass.plan.job.consistency === 'table' ? groupsOf(pass.tables) : [pass.tables];
  await Promise.all(sets.map((tables) => moveTogether(pass, fill, tables)));
  await finish(pass);
}
