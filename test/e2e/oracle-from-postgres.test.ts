import { expect, test } from 'vitest';
import { barge } from '../support/barge.ts';
import { column, oracleTables, tally, tallyOf } from '../support/oracle-tables.ts';
import { oracleDatabase, oracleStandin } from '../support/oracle/database.ts';
import { postgresDatabase } from '../support/postgres.ts';
import { rejectsOf, runJob, summaryOf } from '../support/runs.ts';

const standin = await oracleStandin();

async function pair(sourceSql: string, targetSql: string[] = [], options?: Parameters<typeof oracleDatabase>[0]) {
  const [source, target] = await Promise.all([postgresDatabase(), oracleDatabase(options)]);
  await source.query(sourceSql);
  await target.query(targetSql);
  return { source, target, ends: { source: source.url, target: target.url } };
}

const rows = (count: number) =>
  `CREATE TABLE t (id int PRIMARY KEY, word varchar(9)); INSERT INTO t SELECT g, 'w' || g FROM generate_series(1, ${count}) g;`;

const ALL_BYTES = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)).toString('hex');

const TO_SECONDS = `TO_CHAR(?, 'YYYY-MM-DD HH24:MI:SS')`;

/** PostgreSQL's type and value, then Oracle's type, and its text by the expression given. */
const TYPES = [
  ['smallint', '-32768', 'NUMBER', '-32768'],
  ['bigint', '9223372036854775807', 'NUMBER', '9223372036854775807'],
  ['numeric', '9'.repeat(40), 'NUMBER', '9'.repeat(40)],
  ['numeric(4,-3)', '9876000', 'NUMBER', '9876000'],
  ['numeric(2,6)', '0.000042', 'NUMBER', '0.000042'],
  ['real', 'NaN', 'BINARY_FLOAT', 'NaN'],
  ['float8', '-Infinity', 'BINARY_DOUBLE', '-Infinity'],
  ['boolean', 'true', 'BOOLEAN', 'true'],
  ['varchar(4)', 'üüüü', 'VARCHAR2', 'üüüü'],
  ['varchar(20)', 'NULL \\N\t\n  ', 'VARCHAR2', 'NULL \\N\t\n  '],
  ['varchar(1)', '', 'VARCHAR2', null],
  ['char(6)', 'ab', 'CHAR', 'ab    '],
  ['text', '😀'.repeat(20_000), 'CLOB', '😀'.repeat(20_000)],
  ['text', '', 'CLOB', '0', 'LENGTH(?)'],
  ['bytea', `\\x${ALL_BYTES}`, 'BLOB', ALL_BYTES.toUpperCase()],
  ['date', '0044-03-15 BC', 'DATE', '-0044-03-15', `TO_CHAR(?, 'SYYYY-MM-DD')`],
  ['date', '2024-02-29', 'DATE', '2024-02-29 00:00:00', TO_SECONDS],
  ['timestamp(0)', '2024-02-29 10:00:00', 'TIMESTAMP(0)', '2024-02-29 10:00:00', TO_SECONDS],
  ['timestamp(0)', '2024-02-29 00:00:01', 'TIMESTAMP(0)', '2024-02-29 00:00:01', TO_SECONDS],
  ['time', '04:04:04.000789', 'VARCHAR2', '04:04:04.000789'],
  ['timestamp', '2023-03-12 02:30:00.000789', 'TIMESTAMP(6)', '2023-03-12 02:30:00.000789', 'TO_CHAR(?)'],
  [
    'timestamptz',
    '2024-01-01 00:00+02',
    'TIMESTAMP(6) WITH TIME ZONE',
    '2023-12-31 22:00:00.000000 +00:00',
    'TO_CHAR(?)',
  ],
  ['interval', '1 mon -2 days', 'VARCHAR2', 'P1M-2DT0S'],
  ['uuid', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'VARCHAR2', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'],
  ['json', '{"b": 1,  "a": 1.10}', 'CLOB', '{"b": 1,  "a": 1.10}'],
  ['int[]', '{1,NULL}', 'CLOB', '{1,NULL}'],
] as const;

test('every type arrives exactly, and keys and awkward names work', async () => {
  const { target, ends } = await pair(`
    CREATE TABLE t (id int, ${TYPES.map(([type], at) => `c${at} ${type}`)});
    INSERT INTO t VALUES (1, ${TYPES.map(([, value]) => `'${value}'`)}), (2, ${TYPES.map(() => 'NULL')});
    CREATE TABLE "Order" ("group" text, "MixedCase" text, "a""b" timestamptz UNIQUE, PRIMARY KEY ("group", "MixedCase"));
    INSERT INTO "Order" VALUES ('a', 'b', now())`);
  const { tables } = await runJob({ ...ends, verify: true }, { env: { TZ: 'America/New_York' } });
  expect(tables.find(({ source }) => source === 'public.t').changes).toEqual({ emptyToNull: 1 });
  expect(tables[0].notes.join()).toContain('A"B to A_B');
  const list = TYPES.map((type, at) => `${(type[4] ?? '?').replace('?', `c${at}`)} AS c${at}`);
  const found = (await target.query(`SELECT ${list} FROM t ORDER BY id`)).map((row) => Object.values(row));
  expect(found).toEqual([TYPES.map((type) => type[3]), TYPES.map(() => null)]);
  const types = `SELECT data_type FROM all_tab_cols WHERE owner = USER AND table_name = 'T' AND column_id > 1 ORDER BY column_id`;
  expect(await column(target, types)).toEqual(TYPES.map((type) => type[2]));
  await expect(target.query(`INSERT INTO "Order" ("GROUP", "MixedCase") VALUES ('a', 'b')`)).rejects.toThrow(
    'ORA-00001',
  );
});

test('exactly the rows that Oracle cannot hold or refuses are set aside, in one statement', async () => {
  const { target, ends } = await pair(
    `CREATE TABLE t (id int PRIMARY KEY, n numeric, at timestamp, word text, f float8);
    INSERT INTO t SELECT g, g, '2024-01-01', 'w', 0 FROM generate_series(1, 3000) g;
    UPDATE t SET n = 'NaN' WHERE id = 1; UPDATE t SET n = 1e-140 WHERE id = 2; UPDATE t SET at = 'infinity' WHERE id = 3;
    UPDATE t SET at = '1582-10-10' WHERE id = 4; UPDATE t SET word = '' WHERE id = 5; UPDATE t SET word = 'üüü' WHERE id = 6;
    UPDATE t SET f = '-0' WHERE id = 7`,
    [
      'CREATE TABLE t (id NUMBER(9) PRIMARY KEY CHECK (id <> 8), n NUMBER, at DATE, word VARCHAR2(4 BYTE) NOT NULL, f BINARY_DOUBLE)',
      `INSERT INTO t (id, word) VALUES (2000, 'old')`,
    ],
    { server: standin },
  );
  const summary = await runJob({ ...ends, defaults: { mode: 'append', maxRejects: 9 } }, { status: 3 });
  const rejects = (await rejectsOf(summary)).map(
    ({ row, column, cause }) => `${row.id} ${column ?? cause.slice(0, 9)}`,
  );
  expect(new Set(rejects)).toEqual(
    new Set(['1 n', '2 n', '3 at', '4 at', '5 word', '6 word', '7 f', '8 ORA-02290', '2000 ORA-00001']),
  );
  expect(await target.value('SELECT COUNT(*) FROM t')).toBe('2992');
  expect(standin.statements.filter((sql) => sql.startsWith(`INSERT INTO "${target.schema}"."T"`))).toHaveLength(1);
});

test('on an old server, names are shortened alike on every run, and a character that it lacks is a bad row', async () => {
  const long = 'a_name_of_more_than_thirty_bytes';
  const { source, target, ends } = await pair(
    `CREATE TABLE ${long} (${long}_1 int PRIMARY KEY, ${long}_2 varchar(9), yes boolean);
    CREATE INDEX ON ${long} (${long}_2); INSERT INTO ${long} VALUES (1, 'ü€', true)`,
    [],
    { server: await oracleStandin({ version: 19, maxNameBytes: 30, characterSet: 'WE8MSWIN1252' }) },
  );
  const job = { ...ends, defaults: { mode: 'merge', maxRejects: 1 } };
  const [{ notes }] = (await runJob(job)).tables;
  await source.query(`INSERT INTO ${long} VALUES (2, '漢', true), (3, 'c', false)`);
  expect(await rejectsOf(await runJob(job, { status: 3 }))).toMatchObject([
    { cause: expect.stringContaining('WE8MSWIN1252') },
  ]);
  const [name, ...others] = await oracleTables(target);
  expect([name!.length, others, notes.join()]).toEqual([30, [], expect.stringContaining(name!)]);
  expect((await target.query(`SELECT * FROM ${name} ORDER BY 1`)).map((row) => Object.values(row))).toEqual([
    ['1', 'ü€', '1'],
    ['3', 'c', '0'],
  ]);
});

test('each mode keeps what it promises, and an identity that is always generated keeps its ids', async () => {
  const { source, target, ends } = await pair(`
    CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY (START 500) PRIMARY KEY, word varchar(9));
    INSERT INTO t (word) VALUES ('a'), ('b')`);
  const run = (defaults: object, status = 0) => runJob({ ...ends, defaults }, { status });
  const content = () => column(target, `SELECT id || word FROM t ORDER BY id`);
  await run({});
  await target.query([`INSERT INTO t (word) VALUES ('own')`, 'CREATE VIEW v AS SELECT id FROM t']);
  expect(await content()).toEqual(['500a', '501b', '502own']);
  expect((await run({ mode: 'recreate' }, 2)).stderr).toContain(`view ${target.schema}.V`);

  await source.query(`UPDATE t SET word = 'A' WHERE id = 500; INSERT INTO t OVERRIDING SYSTEM VALUE VALUES (900, 'c')`);
  await run({ mode: 'merge' });
  expect(await content()).toEqual(['500A', '501b', '502own', '900c']);
  await run({ mode: 'merge', deletes: true });
  expect(await content()).toEqual(['500A', '501b', '900c']);
  await run({ mode: 'replace', where: 'id < 900' });
  expect(await content()).toEqual(['500A', '501b']);
  await run({ mode: 'replace', publish: 'in-place', where: 'id = 501' });
  await target.query(`INSERT INTO t (word) VALUES ('new')`);
  expect(await column(target, `SELECT word FROM t WHERE id = 501 OR id > 900 ORDER BY id`)).toEqual(['b', 'new']);
  await expect(target.query(`INSERT INTO t VALUES (1, 'x')`)).rejects.toThrow('ORA-32795');
  expect([await target.value('SELECT COUNT(*) FROM v'), await oracleTables(target)]).toEqual(['2', ['T']]);
});

test('an account with only INSERT appends, once an administrator has made the ledger', async () => {
  const { target: owner, source } = await pair(rows(50), ['CREATE TABLE t (id NUMBER(9), word VARCHAR2(9))']);
  const [keeper, writer] = [await oracleDatabase(), await oracleDatabase({ grants: [] })];
  await owner.query(`GRANT INSERT ON t TO ${writer.schema}`);
  const target = `${writer.url}?ledger_schema=${keeper.schema}`;
  const job = { source: source.url, target, defaults: { mode: 'append', into: `${owner.schema}.*` } };
  expect((await runJob(job, { status: 2 })).stderr).toContain('ledger');
  const { text } = summaryOf(await barge(['doctor', target, '--json'])).find(({ subject }) => subject === 'ledger');
  await keeper.query(text.match(/(CREATE|GRANT) [^;]+/g));
  await runJob(job);
  expect(await tally(owner, 't')).toEqual(tallyOf(50));
});

test('a wide chunk goes in several statements, and each names its own bad rows', async () => {
  const more = Array.from({ length: 198 }, (_, n) => `c${n}`);
  const bad = [1, 250, 251, 600, 601, 900];
  const { target, ends } = await pair(
    `${rows(900)} ALTER TABLE t ${more.map((name) => `ADD ${name} int`).join()}`,
    [`CREATE TABLE t (id NUMBER(9) CHECK (id NOT IN (${bad})), word VARCHAR2(9), ${more.join(' INT, ')} INT)`],
    { server: standin },
  );
  const defaults = { mode: 'append', maxRejects: 9, split: { by: 'none' } };
  const summary = await runJob({ ...ends, defaults, limits: { batchRows: 600 } }, { status: 3 });
  expect((await rejectsOf(summary)).map(({ row }) => Number(row.id))).toEqual(bad);
  expect(await column(target, 'SELECT COUNT(DISTINCT id) FROM t')).toEqual(['894']);
});

test('the direct path takes a chunk in one statement, and still sets a bad row aside', async () => {
  const { target, ends } = await pair(
    rows(3000),
    ['CREATE TABLE t (id NUMBER(9) CHECK (id < 3000), word VARCHAR2(9))'],
    { server: standin },
  );
  const defaults = { mode: 'append', directPath: true, maxRejects: 1, split: { column: 'id', units: 3 } };
  await runJob({ ...ends, defaults, limits: { batchRows: 100 } }, { status: 3 });
  expect(await tally(target, 't')).toEqual(tallyOf(2999));
  expect(standin.statements.join()).toContain(`/*+ APPEND_VALUES */ INTO "${target.schema}"."T"`);
});

test("rows go into the named workspace, between the job's own statements, with indexes and triggers suspended", async () => {
  const { target, ends } = await pair(
    rows(20),
    [
      'CREATE TABLE t (id NUMBER(9), word VARCHAR2(9))',
      'CREATE INDEX t_ix ON t (word)',
      'CREATE TRIGGER t_tr BEFORE INSERT ON t FOR EACH ROW BEGIN NULL; END;',
      `BEGIN DBMS_WM.CREATEWORKSPACE('draft'); END;`,
    ],
    { server: standin },
  );
  let workspaces: unknown[] = [];
  const look = async () =>
    (workspaces = standin.sessions().flatMap(({ inTransaction, workspace }) => (inTransaction ? workspace : [])));
  standin.inject({ match: new RegExp(`^INSERT INTO "${target.schema}"."T"`), action: look });
  await runJob({
    ...ends,
    target: `${ends.target}?workspace=draft`,
    defaults: { mode: 'append', suspend: ['indexes', 'triggers'] },
    before: [`BEGIN INSERT INTO t VALUES (21, 'before'); END;`, '-DROP TABLE missing'],
    after: [`INSERT INTO t VALUES (22, 'after')`],
  });
  expect([workspaces, await tally(target, 't')]).toEqual([['draft'], tallyOf(22)]);
  expect(await target.value(`SELECT status FROM all_indexes WHERE owner = USER AND index_name = 'T_IX'`)).toBe('VALID');
  expect(standin.statements).toContain(`ALTER TRIGGER "${target.schema}"."T_TR" DISABLE`);
  expect(await target.value('SELECT status FROM all_triggers WHERE owner = USER')).toBe('ENABLED');
});
