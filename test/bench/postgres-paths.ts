import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { programEnv, provide } from '../../infra/servers/programs.ts';
import { startFleet } from '../support/fleet.ts';
import { tempFolder } from '../support/folder.ts';
import { jobFile, summaryOf } from '../support/runs.ts';
import { compare, type Contender, settings, timed, timedBarge, timedIn, timedShell } from './measure.ts';
import { spark } from './peers.ts';
import { stage, stageLineitem, stageShape } from './stage.ts';
import { checksumOf, createTable, fillTable, LINEITEM, rowsOf, SHAPES } from './tables.ts';

function pgloader({ source, target }): Contender {
  const run = () => {
    const folder = tempFolder();
    const program = provide('pgloader');
    const options = 'workers = 4, concurrency = 2, batch rows = 25000, prefetch rows = 25000';
    writeFileSync(join(folder, 'load'), `LOAD DATABASE FROM ${source.url} INTO ${target.url} WITH ${options};`);
    return timed(program, ['--root-dir', folder, join(folder, 'load')], { ...programEnv(program), HOME: folder });
  };
  return { name: 'pgloader', peer: true, run };
}

/** From `submit` to the run's end, with the services started before. */
export function onFleet(name: string, fleet, job): Contender {
  const pids = [...fleet.planners, ...fleet.extractors, ...fleet.loaders].map(({ pid }) => pid);
  const submit = async () => summaryOf(await fleet.barge(['submit', jobFile(job), '--wait', '--json']));
  return { name, run: () => timedIn(pids, submit) };
}

export async function postgres() {
  const staged = await stageLineitem();
  const { source, target, reset, floor, barge, check } = staged;
  const emptyTable = () => reset().then(() => target.query(createTable('t', LINEITEM, 'NOT NULL')));
  const jdbc = spark(
    'Spark JDBC, warm, no key',
    { from: source.url, to: target.url, rows: rowsOf(LINEITEM) },
    emptyTable,
  );
  await compare('PostgreSQL to PostgreSQL', [barge(), floor, jdbc, pgloader(staged)], check);
}

export async function fleet() {
  const { source, target, barge, check } = await stageLineitem();
  const services = await startFleet({ connections: { a: source.url, b: target.url }, extractors: 2, loaders: 2 });
  const contender = onFleet('A planner, 2 extractors, 2 loaders', services, { source: 'a', target: 'b' });
  await compare('The same on a fleet', [barge('Barge, local'), contender], check);
  await services.stop();
}

export async function shapes() {
  for (const shape of Object.values(SHAPES)) {
    const { source, reset, floor, analyzed, barge, check } = await stageShape(shape);
    await compare(`${rowsOf(shape)} rows, ${shape.title}`, [floor, analyzed, barge()], check);
    await Promise.all([source.query('DROP TABLE t'), reset()]);
  }
}

export async function small() {
  const names = Array.from({ length: Math.ceil(1000 * settings.scale) }, (_, i) => `t${i}`);
  const many = await stage(
    names.map((name) => `${createTable(name, LINEITEM)}; ${fillTable(name, LINEITEM, 100)}; COMMIT`).join(';'),
  );
  const all = `(${names
    .filter((_, i) => i % 10 === 0)
    .map((name) => `TABLE ${name}`)
    .join(' UNION ALL ')})`;
  const dump = {
    name: 'pg_dump into psql',
    run: () => timedShell('$PG_DUMP "$SOURCE" | $PSQL -Xq "$TARGET"', many.env),
  };
  await compare(`${names.length} tables of 100 rows`, [many.barge(), dump, pgloader(many)], {
    reset: many.reset,
    expected: await many.source.value(checksumOf(all)),
    found: () => many.target.value(checksumOf(all)),
  });
  const tiny = await stage(`${createTable('t', LINEITEM)}; ${fillTable('t', LINEITEM, 10)}`);
  const help = { name: 'barge --help', run: () => timedBarge(['--help']) };
  await compare('Start-up', [tiny.barge('A table of 10 rows'), help], { reset: tiny.reset, runs: 7 });
}
