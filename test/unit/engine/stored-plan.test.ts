import { expect, test } from 'vitest';
import { runKeys } from '../../../shared/run/keys.ts';
import { type Plan, readPlan, storePlan } from '../../../shared/run/plan.ts';
import { createFolderStore } from '../../../shared/store/folder-store.ts';
import { tempFolder } from '../../support/folder.ts';

const instant = (epoch) => ({ epoch, takenAt: 1, snapshot: { detail: `${epoch} of every table` } });

test('tables that share an instant store it once, and each gets its own back', async () => {
  const store = createFolderStore(tempFolder());
  const tables = ['new', 'new', 'new', 'old', 'old', 'new'].map((epoch, entry) => ({ entry, instant: instant(epoch) }));
  const plan = { id: 'p', runId: 'r', tables } as unknown as Plan;
  await storePlan(store, plan);
  expect(await readPlan(store, 'r', 'p')).toEqual(plan);
  expect(String(await store.get(runKeys('r').plan('p'))).match(/\w+(?= of every table)/g)).toEqual([
    'new',
    'old',
    'new',
  ]);
});
