import { spawnSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { createLog, silentLog } from '../../shared/telemetry/log.ts';
import { createMetrics } from '../../shared/telemetry/metrics.ts';
import { createServiceServer, listen, listenAddress } from '../../shared/telemetry/service-server.ts';
import { ROOT } from '../support/barge.ts';
import { afterFile } from '../support/cleanup.ts';

test("the log is JSON on stderr, keeps to its level and leaves out an error's other fields", async () => {
  const script = `import('./shared/telemetry/log.ts').then((m) => m.createLog('loader')).then((log) => {
    log.info('quiet');
    log.child({ run: 'r1' }).warn({ err: Object.assign(new Error('lost'), { password: 'hunter2' }) }, 'failed');
  })`;
  const env = { BARGE_LOG_LEVEL: 'WARN' };
  const { stdout, stderr } = spawnSync(process.execPath, ['-e', script], {
    cwd: ROOT,
    env,
    encoding: 'utf8',
  });
  expect(stdout).toBe('');
  expect(JSON.parse(stderr)).toMatchObject({
    level: 'warn',
    service: 'loader',
    run: 'r1',
    msg: 'failed',
    err: { message: 'lost' },
  });
  expect(stderr).not.toContain('hunter2');
  await expect(createLog('loader', { BARGE_LOG_LEVEL: 'loud' })).rejects.toMatchObject({ kind: 'usage' });
});

test('a service answers its probes, shows its metrics and logs its port', async () => {
  const metrics = createMetrics();
  const ready = vi.fn().mockReturnValueOnce(false).mockReturnValue(true);
  const server = createServiceServer({ metrics, ready });
  afterFile(() => server.close());
  const log = { ...silentLog, info: vi.fn() };
  const port = await listen(server, listenAddress({ BARGE_PORT: '0' }), log);
  expect(log.info).toHaveBeenCalledWith({ host: '127.0.0.1', port }, 'listening');

  const get = (path: string) => fetch(`http://127.0.0.1:${port}${path}`);
  const statuses = [];
  for (const path of ['/healthz', '/readyz', '/readyz']) statuses.push((await get(path)).status);
  expect(statuses).toEqual([200, 503, 200]);
  metrics.tasks.inc({ kind: 'load', outcome: 'done' }, 2);
  expect(await (await get('/metrics')).text()).toContain('barge_tasks_total{kind="load",outcome="done"} 2');

  const second = listen(createServiceServer({ metrics, ready }), { host: '127.0.0.1', port }, silentLog);
  await expect(second).rejects.toMatchObject({ kind: 'usage', code: 'cannot-listen' });
});

test.each(['http', '-1', '65536', 'tcp://127.0.0.1:80'])('BARGE_PORT=%s is refused', (BARGE_PORT) => {
  expect(() => listenAddress({ BARGE_PORT })).toThrow(/BARGE_PORT/);
});
