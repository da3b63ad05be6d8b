import { BargeError, type Failure, failureOf } from '../../shared/errors.ts';
import { runKeys } from '../../shared/run/keys.ts';
import { DAMAGED_CHUNK } from '../../shared/run/manifest.ts';
import { type Plan, readPlan, storePlan } from '../../shared/run/plan.ts';
import { deleteFolder } from '../../shared/run/record.ts';
import { hasReached, type RunState } from '../../shared/run/state.ts';
import type { TableName } from '../../shared/schema/table.ts';
import { orAbort } from '../../shared/wait.ts';
import { carryOut } from './carry-out.ts';
import { Pass } from './pass.ts';
import { planRun } from './plan-run.ts';
import type { Progress } from './progress.ts';
import type { Run } from './run-context.ts';
import { checkStagingSpace } from './staging-space.ts';
import { evict, watchLoaders, watchSnapshot } from './watch.ts';

async function claim(run: Run, tables: TableName[]): Promise<void> {
  run.signal.throwIfAborted();
  // The journal comes first: it stops a planner that was replaced, and says that there is a claim to release.
  await run.journal.append({ type: 'claiming' });
  await run.target((target) => target.claim(tables, run.state.takeOver), run.signal);
  // A loader of an earlier plan may be frozen with a lock that planning would wait for.
  if (run.state.plan !== undefined) await evict(run, () => [], run.signal);
}

async function discardRetired(run: Run): Promise<void> {
  const { retired } = run.state;
  if (retired.length === 0) return;
  const keys = runKeys(run.runId);
  await run.target((target) => target.discard(retired), run.signal);
  const gone = new Set(retired.map((generation) => keys.staging + generation));
  await run.retry(() => deleteFolder(run.store, keys.staging, (key) => gone.has(key.split('.')[0]!)), run.signal);
  for (const generation of retired) {
    await run.retry(() => deleteFolder(run.store, keys.rejects(generation)), run.signal);
  }
  await run.journal.append({ type: 'discarded' });
}

async function plan(run: Run, lost: boolean): Promise<Plan> {
  const { store, runId, state, signal } = run;
  const prior =
    state.plan === undefined ? undefined : await run.retry(() => readPlan(store, runId, state.plan!), signal);
  const attempt = async (): Promise<Plan> => {
    await run.source.close();
    return orAbort(planRun({ sides: run, state, prior, lost, claim: (tables) => claim(run, tables) }), signal);
  };
  const planned = await (prior || run.planner.patient ? run.retry(attempt, signal) : attempt());
  if (!prior) await checkStagingSpace(store, planned);
  await run.retry(() => storePlan(store, planned), signal);
  await run.journal.append({ type: 'planned', plan: planned.id, generations: planned.tables.map((t) => t.generation) });
  await discardRetired(run);
  return planned;
}

async function runPass(run: Run, planned: Plan, progress: Progress): Promise<void> {
  const pass = new Pass(run, planned, await run.store.freeBytes());
  const snapshot = watchSnapshot(pass);
  const stopWatchingLoaders = watchLoaders(pass);
  const { onChange } = run.journal;
  progress.pass = pass;
  run.journal.onChange = () => {
    onChange?.();
    snapshot.check();
  };
  try {
    await orAbort(carryOut(pass), pass.signal);
  } finally {
    run.journal.onChange = onChange;
    snapshot.stop();
    stopWatchingLoaders();
    pass.close();
  }
}

function countRestart(run: Run, failure: Failure): Promise<void> {
  if (run.state.restarts < run.job.limits.restarts) return run.journal.append({ type: 'restarted' });
  const hint = failure.hint ?? 'Resume the run; `consistency: table` or `none` asks less of the source.';
  throw new BargeError({ ...failure, kind: 'fatal', hint });
}

/** Whether the next plan will drop one of these generations for a damaged chunk. */
function dropsDamaged({ tables }: RunState, generations: ReadonlySet<string>): boolean {
  return [...tables].some(
    ([id, table]) => generations.has(id) && table.failure?.code === DAMAGED_CHUNK && !hasReached(table, 'writing'),
  );
}

/** Plans and carries out the run, and again for as long as the job allows new snapshots. */
export async function moveRun(run: Run, progress: Progress): Promise<void> {
  const inherited = new Set(run.state.tables.keys());
  for (let lost = false; ;) {
    try {
      const planned = await plan(run, lost);
      await runPass(run, planned, progress);
      if (!planned.provisional) return;
    } catch (error) {
      const failure = run.redact(failureOf(error));
      if (failure.kind !== 'snapshot-lost' || run.signal.aborted) throw error;
      lost = failure.code !== DAMAGED_CHUNK;
      // One power cut can damage the chunks of any number of tables, which are found one at a time.
      if (lost || !dropsDamaged(run.state, inherited)) await countRestart(run, failure);
      run.log.warn({ code: failure.code }, `Planning again: ${failure.message}`);
    }
  }
}
