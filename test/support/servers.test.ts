import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { ROOT } from './barge.ts';
import { mariadbDatabase, mariadbSession } from './mariadb.ts';
import { postgresDatabase, postgresServer, postgresSession } from './postgres.ts';
import { tcpProxy } from './proxy.ts';
import { until } from './until.ts';

test('PostgreSQL takes settings, asks for its password and keeps its rows over a restart', async () => {
  const server = await postgresServer({ work_mem: '7MB' });
  const db = await postgresDatabase({ server });
  expect(await db.query('CREATE TABLE t AS SELECT 1 AS n, true AS b, NULL AS x; TABLE t')).toEqual([
    { n: '1', b: 't', x: null },
  ]);
  await expect(postgresSession(db.url.replace(server.password, 'wrong'))).rejects.toThrow(/password/);
  await server.restart();
  expect(await db.value(`SELECT n || current_setting('work_mem') FROM t`)).toBe('17MB');
});

test('MariaDB gives text and asks for its password', async () => {
  const db = await mariadbDatabase();
  expect(await db.query(`SELECT 1 AS n, ? AS s, NULL AS x`, ['é😀'])).toEqual([{ n: '1', s: 'é😀', x: null }]);
  await expect(mariadbSession(db.url.replace(db.server.password, 'wrong'))).rejects.toThrow(/denied/);
});

test('the proxy loses the reply to a statement that the server ran, and refuses on request', async () => {
  const db = await postgresDatabase();
  const proxy = await tcpProxy(db.url, { latencyMs: 2, bytesPerSecond: 1e6 });
  const session = await postgresSession(proxy.url);
  expect(await session.value(`SELECT repeat('x', 300000)`)).toHaveLength(300_000);
  const cut = proxy.cutAfter('CREATE TABLE');
  await expect(session.query('CREATE TABLE t AS SELECT 1')).rejects.toThrow(/terminated|ECONNRESET/);
  await cut;
  expect(await db.value('TABLE t')).toBe('1');
  proxy.refuse();
  await expect(postgresSession(proxy.url)).rejects.toThrow(/terminated|ECONNRESET|EPIPE/);
});

test('a server and its data go when the process that started it is killed', async () => {
  const script = `import('./infra/servers/nats.ts').then((m) => m.startNats()).then((s) => console.log(JSON.stringify(s)))`;
  const parent = spawn(process.execPath, ['-e', script], { cwd: ROOT });
  const { port, folder } = JSON.parse(String(await once(parent.stdout, 'data')));
  parent.kill('SIGKILL');
  await until(() => !existsSync(folder));
  await expect(once(connect(port, '127.0.0.1'), 'connect')).rejects.toThrow(/ECONNREFUSED/);
});
