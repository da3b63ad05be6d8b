import { expect, test } from 'vitest';
import { loader } from '../../../services/loader/loader.ts';
import { Dispatcher } from '../../../services/planner/dispatcher.ts';
import { createLocalBus } from '../../../shared/bus/local-bus.ts';
import { loadConnections } from '../../../shared/job/connections.ts';
import { ordersTopic, REPORTS, type Task } from '../../../shared/run/task.ts';
import { createFolderStore } from '../../../shared/store/folder-store.ts';
import { Worker } from '../../../shared/worker/worker.ts';
import { tempFolder } from '../../support/folder.ts';
import { until } from '../../support/until.ts';

test('a task that a planner does not know is aborted only once no other planner leads', async () => {
  const bus = createLocalBus();
  const orders: unknown[] = [];
  await bus.subscribe(ordersTopic('w'), (order) => orders.push(order));
  const report = (task: string) => bus.publish(REPORTS, { type: 'working', worker: 'w', runId: 'r', queue: 'q', task });
  const [old, next] = [await Dispatcher.start(bus), await Dispatcher.start(bus)];
  await until(() => old.rivals.heard() && next.rivals.heard());
  report('while two lead');
  old.stop();
  await until(() => !next.rivals.heard());
  report('afterwards');
  await until(() => orders.length > 0);
  expect(orders).toEqual([{ type: 'abort', task: 'afterwards' }]);
  next.stop();
  await bus.close();
});

test("a task that the bus lost is queued again while another run's task waits in the same queue", async () => {
  const bus = createLocalBus();
  const dispatcher = await Dispatcher.start(bus);
  const stop = new AbortController();
  const queue = (runId: string) =>
    dispatcher
      .open({ runId, plan: 'p', queue: 'q', size: 1, rates: {} })
      .run({ kind: 'statement', id: 's' }, stop.signal)
      .catch(() => undefined);
  async function take() {
    const delivery = (await bus.take(['q'], stop.signal))!;
    delivery.ack();
    return (delivery.message as Task).runId;
  }
  void queue('lost');
  await take();
  void queue('waiting');
  await until(async () => (await bus.waiting('q')) === 2, { timeoutMs: 30_000 });
  expect([await take(), await take()]).toEqual(['waiting', 'lost']);
  stop.abort();
  dispatcher.stop();
  await bus.close();
});

test('a task reaches an idle worker though its queue delivers nothing', async () => {
  const bus = createLocalBus();
  const take = bus.take.bind(bus);
  bus.take = (_queues, signal) => take(['another'], signal);
  const store = createFolderStore(tempFolder());
  const connections = [
    (await loadConnections({ BARGE_CONNECTION_B: 'postgres://127.0.0.1/b' }, tempFolder())).resolve('b'),
  ];
  const stop = new AbortController();
  const dispatcher = await Dispatcher.start(bus);
  const working = new Worker(loader, { bus, store, connections }).run(stop.signal);
  const window = dispatcher.open({ runId: 'r', plan: 'p', queue: 'load/b', size: 1, rates: {} });
  // Only a worker looks for the plan, and it does so before it connects.
  await expect(window.run({ kind: 'statement', id: 's' }, stop.signal)).rejects.toMatchObject({ code: 'plan-missing' });
  stop.abort();
  await working;
  dispatcher.stop();
  await bus.close();
});
