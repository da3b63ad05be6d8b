import { startFleet } from '../support/fleet.ts';
import { tcpProxy } from '../support/proxy.ts';
import { jobFile } from '../support/runs.ts';
import { compare, settings, timedBarge, timedIn } from './measure.ts';
import { onFleet } from './postgres-paths.ts';
import { stage, stageShape } from './stage.ts';
import { SHAPES } from './tables.ts';

/** Low enough that the link, and not this machine's cores, limits each connection. */
const BYTES_PER_SECOND = 2 << 20;

export async function scaleOut() {
  const { source, target, check } = await stageShape({ ...SHAPES.text, rows: 250_000 });
  const link = { bytesPerSecond: BYTES_PER_SECOND };
  const [a, b] = await Promise.all([tcpProxy(source.url, link), tcpProxy(target.url, link)]);
  const connections = { a: a.url, b: b.url };
  const fleets = [await startFleet({ connections, extractors: 8, loaders: 8 }), await startFleet({ connections })];
  const job = { source: 'a', target: 'b' };
  const contenders = [
    onFleet('8 extractors, 8 loaders, just started', fleets[0], job),
    onFleet('The same fleet again', fleets[0], job),
    onFleet('1 extractor, 1 loader', fleets[1], job),
  ];
  await compare('Scale-out, each connection capped at 2 MiB/s', contenders, { ...check, runs: 1 });
  for (const fleet of fleets) await fleet.stop();
}

/** The planner is a process of its own on a fleet, so its time and memory can be told from the workers'. */
export async function units() {
  const most = Math.ceil(50_000 * settings.scale);
  const { source, target, reset } = await stage(
    `CREATE TABLE t AS SELECT generate_series(1, ${most}) AS id; ALTER TABLE t ADD PRIMARY KEY (id)`,
  );
  const contender = (count) => ({
    name: `${count} units`,
    async run() {
      const fleet = await startFleet({ connections: { a: source.url, b: target.url }, extractors: 2, loaders: 2 });
      const job = jobFile({
        source: 'a',
        target: 'b',
        defaults: { split: { column: 'id', from: 1, to: count, units: count } },
      });
      const measure = await timedIn([fleet.planners[0].pid], () => timedBarge(['submit', job, '--wait'], fleet.env));
      if ((await target.value('SELECT count(DISTINCT id) FROM t')) !== String(count))
        throw new Error('Rows are missing.');
      await fleet.stop();
      return measure;
    },
  });
  await compare("The planner's cost, for units of one row", [contender(most / 10), contender(most)], {
    reset,
    by: 'cpuSeconds',
    runs: 1,
  });
}
