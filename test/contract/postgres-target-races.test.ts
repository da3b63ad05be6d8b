import { expect, test } from 'vitest';
import { postgresPlace } from '../support/postgres-place.ts';
import { postgresDatabase, postgresServer } from '../support/postgres.ts';
import { tcpProxy } from '../support/proxy.ts';
import { planOnly, rowsOf, tableOf, TargetRun, write } from '../support/target.ts';
import { until } from '../support/until.ts';
import { KEYLESS, sqlRaceContract, WITH_OLD } from './sql-target-races.ts';
import { expectRows, givenFor, NEW } from './target.ts';

const SNAPSHOT = 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1';

async function placeWith(sql: string) {
  const place = await postgresPlace();
  await place.sql(sql);
  return place;
}

sqlRaceContract(postgresPlace, {
  takeSnapshot: SNAPSHOT,
  unsettling: ['VACUUM t', 'SET session_replication_role = replica', 'SET default_transaction_read_only = on'],
});

test("a load times out on someone else's lock, and a step waits for it", async () => {
  const place = await placeWith(WITH_OLD);
  const limits = { writeTimeout: '200ms' };
  await place.sql('CREATE TABLE u (LIKE t)');
  const append = await new TargetRun(place, [{ ...givenFor('append'), schema: tableOf('u') }], { limits }).begin();
  const replace = await new TargetRun(place, [givenFor('replace')]).begin();
  await replace.fill();
  replace.job.limits.writeTimeout = 50;
  replace.target = await replace.session();
  const other = await place.db.session();
  await other.query('BEGIN; LOCK t, u');
  const publishing = replace.end();
  await expect(append.load()).rejects.toMatchObject({ code: 'write-timeout' });
  await other.close();
  await publishing;
  await expectRows(place, 't', NEW);
});

test('recreate waits for a reader whose snapshot would show the new table empty', async () => {
  const place = await placeWith(WITH_OLD);
  const reader = await place.db.session();
  await reader.query(SNAPSHOT);
  const writing = write(place, [givenFor('recreate')]);
  await until(() =>
    place.db.value(`SELECT 1 FROM pg_stat_activity WHERE application_name LIKE 'barge:%' AND query ~ 'backend_xmin'`),
  );
  expect(await reader.value(`SELECT string_agg(name, ',') FROM t`)).toBe('old1,old2');
  await reader.close();
  await writing;
  await expectRows(place, 't', NEW);
});

test('the tables of one instant appear in one transaction, and small ones share their steps', async () => {
  const place = await postgresPlace();
  const given = Array.from({ length: 40 }, (_, at) => ({ schema: tableOf(`t${at}`), rows: NEW }));
  const run = await write(place, given);
  expect(run.steps).toHaveLength(2);
  expect(await place.db.value(`SELECT count(DISTINCT xmin::text) FROM pg_type WHERE typname ~ '^t\\d+$'`)).toBe('1');
});

test('more tables than the server can lock at once are published in turns', async () => {
  const server = await postgresServer({ max_locks_per_transaction: 10, max_connections: 10 });
  const db = await postgresDatabase({ server });
  const given = Array.from({ length: 100 }, (_, at) => ({ schema: tableOf(`t${at}`), rows: NEW }));
  const run = await write(db, given);
  expect(run.written.notes).toEqual([expect.stringContaining('several transactions')]);
  expect(
    await db.value(`SELECT count(DISTINCT xmin::text) || ' ' || count(*) FROM pg_type WHERE typname ~ '^t\\d+$'`),
  ).toBe('2 100');
});

test('of small tables that share a step, the one at fault is named', async () => {
  const place = await postgresPlace();
  const given = ['a', 'b', 'c'].map((name) => ({ schema: tableOf(name), rows: name === 'b' ? [...NEW, ...NEW] : NEW }));
  await expect(write(place, given)).rejects.toThrow(/^public\.b: .*b_pkey.*\(id\)=\([23]\)/);
});

test('a few bad rows cost a few statements, whether or not the server names their lines', async () => {
  const place =
    await placeWith(`CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p SELECT generate_series(0, 20000); DELETE FROM p WHERE id = 7777;
    CREATE TABLE t (id int REFERENCES p DEFERRABLE INITIALLY DEFERRED, name text CHECK (name <> 'row12345'));
    CREATE FUNCTION drop_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
    CREATE TRIGGER picky BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.id = 19000) EXECUTE FUNCTION drop_row()`);
  const proxy = await tcpProxy(place.url);
  const run = await new TargetRun({ url: proxy.url }, [
    { ...givenFor('append', { maxRejects: 3 }), rows: rowsOf('row', ...Array(20_000).keys()) },
  ]).begin();
  await run.load();
  expect(run.rejected).toMatchObject([
    { row: 7777, column: 'id', cause: expect.stringContaining('foreign key') },
    { row: 12_345, cause: expect.stringContaining('t_name_check') },
    { row: 19_000, cause: expect.stringContaining('trigger') },
  ]);
  expect(await place.db.value('SELECT count(*) FROM t')).toBe('19997');
  expect(proxy.stats.roundTrips).toBeLessThan(400);
});

test("many bad rows do not fill the server's lock table", async () => {
  const place = await placeWith(`
    CREATE FUNCTION held() RETURNS bigint LANGUAGE sql
      AS $$ SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'transactionid' $$;
    CREATE TABLE t (id int CHECK (id % 10 <> 1), name text, locks bigint DEFAULT held())`);
  const run = await new TargetRun(place, [
    { ...givenFor('append', { maxRejects: 50 }), rows: rowsOf('row', ...Array(500).keys()) },
  ]).begin();
  await run.load();
  expect(await place.db.query('SELECT count(*), max(locks) FROM t')).toEqual([{ count: '450', max: '2' }]);
});

test.each([
  ['append', 'done'],
  ['append', 'cancelled'],
  ['replace', 'done'],
] as const)('%s suspends triggers and indexes, and they are back once the run is %s', async (mode, outcome) => {
  const place =
    await placeWith(`${KEYLESS}; CREATE INDEX by_name ON t (lower(name)) WHERE id > 0; CREATE UNIQUE INDEX by_id ON t (id);
    CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.name = upper(NEW.name); RETURN NEW; END';
    CREATE TRIGGER loud BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION shout()`);
  const indexes = `SELECT indexdef FROM pg_indexes WHERE tablename = 't' ORDER BY 1`;
  const before = await place.db.query(indexes);
  expect((await planOnly(place, [givenFor(mode)])).tables[0]!.notes).toEqual([
    'Live triggers: loud.',
    'Live indexes: by_id, by_name.',
  ]);
  const run = await new TargetRun(place, [givenFor(mode, { suspend: ['triggers', 'indexes'] })]).begin();
  if (outcome === 'done') await (await run.fill()).end();
  else {
    await run.phase('start');
    await run.load();
    expect(await place.db.query(indexes)).toHaveLength(1);
    await run.target.release(outcome);
  }
  await place.sql(`INSERT INTO t VALUES (9, 'x')`);
  await expectRows(place, 't', [...NEW, ['9', 'X']]);
  expect(await place.db.query(indexes)).toEqual(before);
  expect(await place.db.value('SELECT outcome FROM barge_claims JOIN barge_runs USING (run_id)')).toBe(outcome);
});

test('a merge leaves rows alone that are the same', async () => {
  const place = await postgresPlace();
  await write(place, [givenFor('merge')]);
  const before = await place.db.query('SELECT xmin FROM t');
  await write(place, [givenFor('merge')]);
  expect(await place.db.query('SELECT xmin FROM t')).toEqual(before);
});
