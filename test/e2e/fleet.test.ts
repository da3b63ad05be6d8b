import { expect, test } from 'vitest';
import { fleetBus } from '../../shared/fleet/settings.ts';
import { REPORTS } from '../../shared/run/task.ts';
import { barge } from '../support/barge.ts';
import { afterFile } from '../support/cleanup.ts';
import { startFleet } from '../support/fleet.ts';
import { tcpProxy } from '../support/proxy.ts';
import { jobFile, summaryOf } from '../support/runs.ts';
import { expectSame, keyed, keyless, plain, postgresPair, tablesOf } from '../support/sample-tables.ts';
import { until } from '../support/until.ts';

const pair = await postgresPair(`${keyless('t', 30_000)} ${keyed('small', 10)}`);
const [source, target] = await Promise.all([tcpProxy(plain(pair.source)), tcpProxy(plain(pair.target))]);
const fleet = await startFleet({ connections: { erp: source.url, dw: target.url }, extractors: 3, loaders: 3 });
const bus = await fleetBus(fleet.env);
afterFile(() => bus.close());

const job = (into, limits = {}) => ({
  source: 'erp',
  target: 'DW',
  limits,
  tables: [{ from: 't', into, split: { units: 30 } }],
});

test('copies within the connection limit across the fleet, reusing connections, and can be verified', async () => {
  const file = jobFile(job('limited', { sourceConnections: 1, targetConnections: 2 }));
  const { runId, tables } = summaryOf(await fleet.barge(['submit', file, '--wait', '--json']));
  expect(tables).toMatchObject([{ units: 30, rowsLoaded: 30_000 }]);
  await expectSame(pair, 't', 'limited');
  expect(source.stats.peakConnections).toBeLessThanOrEqual(2);
  expect(target.stats.peakConnections).toBeLessThanOrEqual(3);
  expect(source.stats.connections + target.stats.connections).toBeLessThan(15);
  expect(await fleet.store.list(`runs/${runId}/staging/`)).toEqual([]);
  expect(summaryOf(await fleet.barge(['status', runId, '--json'])).status).toBe('done');
  expect(summaryOf(await fleet.barge(['verify', runId, '--json'])).status).toBe('equal');
});

test('services answer probes, export metrics, and log JSON without a password', async () => {
  const services = [...fleet.planners, ...fleet.extractors, ...fleet.loaders];
  for (const { url } of services)
    for (const path of ['healthz', 'readyz']) expect((await fetch(`${url}/${path}`)).status).toBe(200);
  const metrics = (await Promise.all(services.map(({ url }) => fetch(`${url}/metrics`).then((r) => r.text())))).join(
    '',
  );
  const total = (name) =>
    [...metrics.matchAll(new RegExp(`^${name} (\\d+)`, 'gm'))].reduce((sum, [, n]) => sum + Number(n), 0);
  expect([
    total('barge_rows_extracted_total'),
    total('barge_rows_loaded_total'),
    total('barge_planner_leader'),
  ]).toEqual([30_000, 30_000, 1]);
  for (const line of fleet.logs().trim().split('\n')) expect(JSON.parse(line)).toHaveProperty('level');
  const stored = await Promise.all(
    (await fleet.store.list('')).map(async ({ key }) => Buffer.from((await fleet.store.get(key))!).toString()),
  );
  expect([fleet.logs(), metrics, ...stored].join()).not.toContain(pair.source.server.password);
});

test('doubled messages load nothing twice, also after the run has ended', async () => {
  const workers = new Set();
  const tasks = [];
  // Each task is handed out again: at once, and once more when the run is over.
  const stop = await bus.subscribe(REPORTS, async ({ worker }) => {
    if (workers.has(worker)) return;
    workers.add(worker);
    await bus.subscribe(`orders/${worker}`, ({ task }) => {
      if (!task?.work || tasks.some(({ id }) => id === task.id)) return;
      tasks.push(task);
      void bus.enqueue(task.queue, task);
    });
  });
  const runId = await fleet.submit(
    job('doubled', { sourceConnections: 2, targetConnections: 2, rowsPerSecond: 15_000 }),
  );
  expect((await fleet.ended(runId)).status).toBe('done');
  stop();
  expect(new Set(tasks.map(({ work }) => work.kind))).toEqual(new Set(['extract', 'load', 'step']));
  for (const task of tasks.slice()) await bus.enqueue(task.queue, task);
  await until(async () => (await bus.waiting('extract/erp')) + (await bus.waiting('load/dw')) === 0);
  await expectSame(pair, 't', 'doubled');
  expect(await fleet.store.list(`runs/${runId}/staging/`)).toEqual([]);
});

test('a small run passes a large one, which can then be cancelled', async () => {
  const large = await fleet.submit(job('large', { rowsPerSecond: 2000 }));
  await fleet.extracted(large, 1);
  const small = await fleet.submit({ source: 'erp', target: 'dw', tables: ['small'] });
  expect((await fleet.ended(small)).status).toBe('done');
  expect(summaryOf(await fleet.barge(['cancel', large, '--json'])).status).toBe('cancelled');
  await expectSame(pair, 'small');
  expect(await tablesOf(pair.target)).toEqual(['doubled', 'limited', 'small']);
});

test('a failed run is resumed with a changed job', async () => {
  await pair.target.query('CREATE TABLE narrow (id int, text varchar(5))');
  const runId = await fleet.submit({ source: 'erp', target: 'dw', tables: [{ from: 'small', into: 'narrow' }] });
  expect((await fleet.ended(runId)).error.message).toMatch(/public\.small.*column text, row id = 1/);
  summaryOf(await fleet.barge(['resume', runId, '--misfits', 'truncate', '--wait', '--json']));
  await expectSame(pair, '(SELECT id, left(text, 5) FROM small)', 'narrow');
});

test('a worker refuses a task of a format that it does not know', async () => {
  await bus.enqueue('load/dw', { format: 99, id: 'x', runId: 'x', queue: 'load/dw' });
  await until(() => fleet.logs().includes('unknown-format'));
  expect(fleet.loaders.every((loader) => loader.running())).toBe(true);
});

test('a task that no worker can take is shown, and waits for one that can', async () => {
  const own = await startFleet({ connections: { dw: pair.target.url }, planners: 0, extractors: 0 });
  const elsewhere = { BARGE_CONNECTION_REMOTE: pair.source.url };
  await own.start('planner', elsewhere);
  const runId = await own.submit({ source: 'remote', target: 'dw', tables: [{ from: 'small', into: 'remote' }] });
  await until(async () => (await own.summary(runId)).unserved.includes('extract/remote'));
  await own.start('extractor', { ...elsewhere, BARGE_CONNECTION_DW: undefined });
  expect((await own.ended(runId)).status).toBe('done');
  await expectSame(pair, 'small', 'remote');
  await own.stop();
});

test('submit refuses a URL, and says when NATS or S3 is down', async () => {
  const file = jobFile(job('never'));
  const refused = await fleet.barge(['submit', jobFile({ ...job('never'), source: pair.source.url })]);
  expect([refused.status, refused.stderr.includes(pair.source.server.password)]).toEqual([2, false]);
  const [nats, s3] = await Promise.all([tcpProxy(fleet.nats.url), tcpProxy(fleet.env.AWS_ENDPOINT_URL)]);
  nats.refuse(true);
  s3.refuse(true);
  const noNats = await barge(['submit', file], { env: { ...fleet.env, BARGE_NATS_URL: nats.url } });
  const noS3 = await barge(['submit', file], { env: { ...fleet.env, AWS_ENDPOINT_URL: s3.url } });
  expect([noNats.status, noS3.status]).toEqual([1, 1]);
  expect(noNats.stderr).toMatch(/^error: .*NATS.*BARGE_NATS_URL/s);
  expect(noS3.stderr).toMatch(/^error: .*s3:\/\//s);
  expect(await tablesOf(pair.target)).not.toContain('never');
});
