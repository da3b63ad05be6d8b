import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { expect, test, vi } from 'vitest';
import { createLocalBus } from '../../shared/bus/local-bus.ts';
import { ROOT } from '../support/barge.ts';
import { nextMessage } from '../support/bus.ts';

const HUB = new URL('../../shared/bus/local-bus.ts', import.meta.url).href;
const PORT = new URL('local-port.ts', HUB).href;

test('a message goes back without waiting for its time limit when its thread dies', async () => {
  const bus = createLocalBus();
  const port = bus.port();
  const script = `
    const { workerData, parentPort } = require('node:worker_threads');
    import('${PORT}').then(async ({ connectLocalBus }) => {
      parentPort.postMessage((await connectLocalBus(workerData).take(['q'], new AbortController().signal)).message);
    });`;
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  await bus.enqueue('q', 'task');
  const thread = new Worker(script, { eval: true, workerData: port, transferList: [port] });
  expect(await once(thread, 'message')).toEqual(['task']);
  await thread.terminate();
  await new Promise(setImmediate).then(() => new Promise(setImmediate));
  vi.useRealTimers();
  expect(await nextMessage(bus, 'q')).toBe('task');
  await bus.close();
});

test('nothing keeps the process alive after close', () => {
  const script = `
    const { createLocalBus } = await import('${HUB}');
    const { connectLocalBus } = await import('${PORT}');
    const bus = createLocalBus();
    const far = connectLocalBus(bus.port());
    const { signal } = new AbortController();
    await Promise.all([bus.enqueue('q', 1), bus.enqueue('q', 2)]);
    await bus.take(['q'], signal);
    await far.take(['q'], signal);
    const waiting = far.take(['q'], signal);
    await bus.close();
    console.log(await waiting, far.healthy());`;
  const args = ['--input-type=module', '-e', script];
  expect(execFileSync(process.execPath, args, { cwd: ROOT, env: {}, encoding: 'utf8', timeout: 60_000 })).toBe(
    'undefined false\n',
  );
});
