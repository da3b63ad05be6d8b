import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { barge } from '../support/barge.ts';
import { tempFolder } from '../support/folder.ts';
import { postgresDatabase } from '../support/postgres.ts';

const PASSWORD = 'p$a@s%s#w/d';
const source = await postgresDatabase();
await source.query(`
  CREATE ROLE reader LOGIN PASSWORD '${PASSWORD}' IN ROLE pg_read_all_data;
  CREATE TABLE orders (id int PRIMARY KEY, changed timestamptz);
  INSERT INTO orders SELECT n, now() FROM generate_series(1, 20) n;
  CREATE TABLE "Odd: #name\n.*" (a int);
  CREATE VIEW recent AS SELECT * FROM orders`);
const address = (password) => `postgres://reader:${password}@127.0.0.1:${source.server.port}/${source.name}`;

test('connections are listed and tried, and no password shows', async () => {
  const env = {
    BARGE_CONNECTION_ERP: address(PASSWORD),
    BARGE_CONNECTION_OUT: './out',
    BARGE_CONNECTION_WRONG: address(`${PASSWORD}x`),
    BARGE_CONNECTION_TYPO: `${address(PASSWORD)}?sslmod=1`,
  };
  const run = (...args) => barge(['connections', ...args], { env, cwd: tempFolder() });
  const results = [await run('list'), await run('test'), await run('tables', 'Erp', '--json')];
  const [list, tried, tables] = results;
  expect(list.stdout).toContain(`erp    ${address('***')}`);
  expect(list.stderr).toContain('Did you mean sslmode?');
  expect(tried).toMatchObject({
    status: 2,
    stdout: expect.stringMatching(/^ok +erp\nok +out: .*no Parquet files.*\nfailed +typo\nfailed +wrong\n$/),
  });
  expect(JSON.parse(tables.stdout)).toEqual([
    { name: 'public."Odd: #name\n.*"' },
    { name: 'public.orders' },
    { name: 'public.recent', skip: 'view' },
  ]);
  expect(JSON.stringify(results)).not.toContain('s#w');
});

test('init writes a job that runs as it is, and never over a file', async () => {
  const [cwd, target] = [tempFolder(), await postgresDatabase()];
  const env = { BARGE_CONNECTION_ERP: address(PASSWORD), BARGE_CONNECTION_DW: target.url };
  expect(await barge(['init', address(PASSWORD), 'dw'], { cwd })).toMatchObject({ status: 0 });
  const text = readFileSync(join(cwd, 'job.yaml'), 'utf8');
  expect(text).toMatch(/- public.orders # .*key id; possible cursors: changed/);
  expect(text).not.toContain('s#w');
  expect(await barge(['init', 'erp'], { cwd, env })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('already exists'),
  });
  expect(await barge(['run', 'job.yaml'], { cwd, env })).toMatchObject({ status: 0 });
  expect(await target.value('SELECT count(*) FROM orders')).toBe('20');
  expect(await target.value('SELECT count(*) FROM "Odd: #name\n.*"')).toBe('0');
});

test("Sling's files are imported and run", async () => {
  const [cwd, target] = [tempFolder(), await postgresDatabase()];
  writeFileSync(
    join(cwd, 'env.yaml'),
    JSON.stringify({ connections: { ERP: { url: address(encodeURIComponent(PASSWORD)) }, DW: { url: target.url } } }),
  );
  writeFileSync(
    join(cwd, 'nightly.yaml'),
    'source: ERP\ntarget: DW\nstreams:\n  public.orders: { object: "public.{stream_table}_copy", where: id <= 5, tags: [x] }',
  );
  expect((await barge(['import', 'env.yaml'], { cwd })).stdout).toContain('Set ERP_PASSWORD');
  expect((await barge(['import', 'nightly.yaml'], { cwd })).stdout).toContain('tags[0] has no equivalent');
  expect(statSync(join(cwd, 'connections.yaml')).mode & 0o777).toBe(0o600);
  expect(await barge(['import', 'nightly.yaml'], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('already exists'),
  });
  writeFileSync(join(cwd, '.env'), `ERP_PASSWORD=${PASSWORD}\nDW_PASSWORD=${target.server.password}\n`);
  expect(await barge(['run', 'nightly.barge.yaml'], { cwd })).toMatchObject({ status: 0 });
  expect(await target.value('SELECT count(*) FROM orders_copy')).toBe('5');
});

test('a copy activity is imported, and copies the rows between its bounds', async () => {
  const [cwd, target] = [tempFolder(), await postgresDatabase()];
  const dataset = (connection, table) => ({
    linkedService: { name: connection },
    typeProperties: { schema: 'public', table },
  });
  const typeProperties = {
    source: {
      type: 'OracleSource',
      datasetSettings: dataset('Erp', 'orders'),
      oracleReaderQuery:
        'SELECT * FROM orders WHERE ?DfRangePartitionColumnName BETWEEN ?DfRangePartitionLowbound AND ?DfRangePartitionUpbound',
      partitionOption: 'DynamicRange',
      partitionSettings: { partitionColumnName: 'id', partitionLowerBound: '3', partitionUpperBound: '10' },
      additionalColumns: [{ name: 'site', value: '007' }],
    },
    sink: { type: 'OracleSink', datasetSettings: dataset('Dw', 'facts'), preCopyScript: 'DELETE FROM facts;' },
    parallelCopies: 4,
    translator: { type: 'TabularTranslator', columnMappings: 'id: fact_id, site: site' },
  };
  await target.query("CREATE TABLE facts (fact_id int, site text); INSERT INTO facts VALUES (0, 'old')");
  writeFileSync(join(cwd, 'copy.json'), JSON.stringify({ name: 'Facts', type: 'Copy', typeProperties }));
  await barge(['import', 'copy.json'], { cwd });
  const env = { BARGE_CONNECTION_ERP: source.url, BARGE_CONNECTION_DW: target.url };
  expect(await barge(['run', 'facts.barge.yaml'], { cwd, env })).toMatchObject({ status: 0 });
  expect(await target.value("SELECT string_agg(fact_id::text, ',' ORDER BY fact_id) || min(site) FROM facts")).toBe(
    '3,4,5,6,7,8,9,10007',
  );
});

test('a Node that is too old is named before anything starts', async () => {
  const older = join(tempFolder(), 'older.cjs');
  writeFileSync(older, `Object.defineProperty(process.versions, 'node', { value: '24.1.0' })`);
  const { status, stderr } = await barge(['status'], { env: { NODE_OPTIONS: `--require "${older}"` } });
  expect([status, stderr]).toEqual([2, 'error: Barge needs Node 26 or later, and this is 24.1.0.\n']);
});
