import * as fc from 'fast-check';
import pg from 'pg';
import { expect, test } from 'vitest';
import { batchOf } from '../../shared/chunk/builder.ts';
import { digestBatch } from '../../shared/chunk/digest.ts';
import { batchBytes } from '../../shared/chunk/rows.ts';
import { copyIn, copyOut } from '../../shared/connectors/postgres/codec/copy-stream.ts';
import { CopyDecoder } from '../../shared/connectors/postgres/codec/decode.ts';
import { encodeCopy } from '../../shared/connectors/postgres/codec/encode.ts';
import { Frames } from '../../shared/connectors/postgres/codec/frames.ts';
import { selectExpression } from '../../shared/connectors/postgres/codec/select.ts';
import { lendingSocket } from '../../shared/connectors/postgres/codec/socket.ts';
import type { ColumnType } from '../../shared/schema/column-type.ts';
import { afterFile } from '../support/cleanup.ts';
import { postgresDatabase } from '../support/postgres.ts';
import { tcpProxy } from '../support/proxy.ts';
import { NO_LIMITS, rowsOf, SAMPLES, SEEDED, targetColumns, textRows } from '../support/values.ts';

const db = await postgresDatabase();
const integer: ColumnType = { kind: 'integer', bits: 32 };
const text: ColumnType = { kind: 'text' };
const opaque = (name: string): ColumnType => ({ kind: 'opaque', engine: 'postgres', name });

async function connect(url = db.url) {
  const client = new pg.Client({ connectionString: url, stream: lendingSocket }).on('error', () => {});
  await client.connect();
  afterFile(() => client.end());
  return client;
}

async function batchesOf(client: pg.Client, sql: string, types: ColumnType[], limits = NO_LIMITS) {
  const batches = [];
  for await (const batch of copyOut(client, sql, types, limits)) batches.push(batch);
  return batches;
}

async function read(client: pg.Client, table: string, types: ColumnType[], limits = NO_LIMITS) {
  const list = types.map((type, i) => selectExpression(`c${i}`, type)).join();
  const batches = await batchesOf(client, `SELECT ${list} FROM ${table}`, types, limits);
  return batches.flatMap((batch) => textRows(batch, types));
}

test("every value is written and read as the server's own parser understands it", async () => {
  const client = await connect();
  const samples = SAMPLES.filter(({ postgres }) => postgres);
  const types = samples.map(({ type }) => type);
  const columns = samples.map(({ postgres }, i) => `c${i} ${postgres}`).join();
  await client.query(
    `CREATE TABLE copied (${columns}); CREATE TABLE parsed (${columns}); SET IntervalStyle = sql_standard`,
  );
  const literal = (value: string | null, { kind }: ColumnType) => {
    if (value === null || kind !== 'interval') return kind === 'binary' && value !== null ? `\\x${value}` : value;
    return value.replace(/P(.*)M(.*)DT(.*)S/, '+$1 mons +$2 days +$3 seconds').replaceAll('+-', '-');
  };
  const formats = new Set<string>();
  await fc.assert(
    fc.property(rowsOf(samples), fc.integer({ min: 1, max: 30 }), async (rows, most) => {
      await client.query('DELETE FROM copied; DELETE FROM parsed');
      const insert = `INSERT INTO parsed VALUES (${types.map((_, i) => `$${i + 1}`).join()})`;
      for (const row of rows)
        await client.query(
          insert,
          row.map((value, i) => literal(value, types[i])),
        );
      const batch = batchOf(types, rows);
      formats.add(encodeCopy(batch, targetColumns(types)).format);
      expect(await copyIn(client, 'copied', batch, targetColumns(types))).toBe(rows.length);
      const shown = async (table: string) => (await client.query(`SELECT t::text FROM ${table} t ORDER BY 1`)).rows;
      expect(await shown('copied')).toEqual(await shown('parsed'));
      const sorted = (all: unknown[]) => all.map((row) => JSON.stringify(row)).sort();
      expect(sorted(await read(client, 'parsed', types, { bytes: Infinity, rows: most }))).toEqual(sorted(rows));
    }),
    { ...SEEDED, numRuns: 60 },
  );
  expect([...formats].sort()).toEqual(['binary', 'text']);
});

test('numerics of every precision and scale keep their digits, alone or beside larger ones', async () => {
  const client = await connect();
  const shapes = [1, 4, 9, 10, 15, 16, 18, 19, 38].flatMap((precision) =>
    [-2, 0, 1, 2, 3, 4, 5, 9, 18, 38].map((scale) => ({ kind: 'decimal' as const, precision, scale })),
  );
  await client.query(
    `CREATE TABLE numerics (${shapes.map(({ precision, scale }, i) => `c${i} numeric(${precision},${scale})`).join()})`,
  );
  const units = [
    '0',
    '1',
    '2147483647',
    '2147483648',
    '4294967296',
    '9007199254740993',
    '9'.repeat(38),
    `1${'0'.repeat(37)}`,
  ];
  for (const length of [1, 4, 5, 9, 10, 15, 16, 19, 38]) {
    const rows = units.flatMap((digits) =>
      ['', '-'].map((sign) =>
        shapes.map(({ precision, scale }) => `${sign}${digits.slice(0, Math.min(length, precision))}e${-scale}`),
      ),
    );
    await client.query('TRUNCATE numerics');
    await copyIn(client, 'numerics', batchOf(shapes, rows), targetColumns(shapes));
    const parsed = await client.query({
      text: `VALUES ${rows.map((row) => `(${row.map((value, i) => `'${value}'::numeric(${shapes[i].precision},${shapes[i].scale})`).join()})`).join()}`,
      rowMode: 'array',
    });
    expect((await client.query({ text: 'TABLE numerics', rowMode: 'array' })).rows).toEqual(parsed.rows);
    expect(await read(client, 'numerics', shapes)).toEqual(parsed.rows);
  }
});

test('opaque types and xml go as text', async () => {
  const client = await connect();
  const types: ColumnType[] = [opaque('int[]'), opaque('inet'), opaque('int4range'), { kind: 'xml' }];
  const rows = [['[0:1]={1,NULL}', '10.0.0.1', 'empty', '<?xml version="1.0" encoding="latin1"?><a>ü\t</a>']];
  await client.query('CREATE TABLE others (c0 int[], c1 inet, c2 int4range, c3 xml)');
  await copyIn(client, 'others (c0, c1, c2, c3)', batchOf(types, rows), targetColumns(types));
  expect(await read(client, 'others', types)).toEqual(rows);
});

test('jsonb has the digest of the documents that were loaded', async () => {
  const client = await connect();
  const types: ColumnType[] = [{ kind: 'json', normalized: true }];
  const documents = await fc.sample(fc.json({ maxDepth: 3 }), { ...SEEDED, numRuns: 300 });
  const batch = batchOf(
    types,
    [...documents, '{"b":1e3,"a":"\\u00e9","b":-0.0}'].map((document) => [document]),
  );
  await client.query('CREATE TABLE documents (c0 jsonb)');
  await copyIn(client, 'documents', batch, targetColumns(types));
  const back = batchOf(types, await read(client, 'documents', types));
  expect(digestBatch(back, targetColumns(types))).toBe(digestBatch(batch, targetColumns(types)));
});

test('wide rows after narrow ones end their batches, and are written back', async () => {
  const client = await connect();
  await client.query('CREATE TABLE wide (c0 text)');
  const sql = `SELECT repeat('x', CASE WHEN g > 190 THEN 3000000 ELSE 1 END) FROM generate_series(1, 193) g`;
  const batches = await batchesOf(client, sql, [text], { bytes: 1 << 20, rows: Infinity });
  expect(batches.map((batch) => [batch.rows, batchBytes(batch)])).toEqual([
    [191, 3_000_954],
    [1, 3_000_004],
    [1, 3_000_004],
  ]);
  for (const batch of batches) await copyIn(client, 'wide', batch, targetColumns([text]));
  expect(await db.value('SELECT sum(length(c0)) FROM wide')).toBe('9000190');
});

test('messages may be cut anywhere', () => {
  const rows = [
    ['1', 'one'],
    [null, ''],
    ['3', null],
  ];
  const frame = (type: string, body: Buffer) =>
    Buffer.concat([Buffer.from(type), Buffer.of(0, 0, 0, body.length + 4), body]);
  const pieces = rows.map((row) => [
    ...encodeCopy(batchOf([integer, text], [row]), targetColumns([integer, text])).pieces,
  ]);
  const bodies = [Buffer.concat(pieces[0].slice(0, 2)), pieces[1][1], pieces[2][1], pieces[2][2]];
  const stream = Buffer.concat([
    ...bodies.flatMap((body) => [frame('d', body), frame('N', Buffer.of(1))]),
    frame('c', Buffer.of()),
  ]);
  for (let step = 1; step <= stream.length; step++) {
    const decoder = new CopyDecoder([integer, text], NO_LIMITS);
    let others = '';
    const frames = new Frames(decoder, (message) => (others += String.fromCharCode(message[0])));
    for (let at = 0; at < stream.length; at += step) frames.push(stream.subarray(at, at + step));
    decoder.end();
    expect([textRows(decoder.batches[0], [integer, text]), others]).toEqual([rows, 'NNNNc']);
  }
});

test("the server's errors are thrown, and leave the connection usable", async () => {
  const client = await connect();
  const limits = { bytes: Infinity, rows: 1000 };
  await expect(
    batchesOf(client, 'SELECT 1 / (g - 90000) FROM generate_series(1, 99999) g', [integer], limits),
  ).rejects.toMatchObject({ code: '22012' });
  await expect(batchesOf(client, 'SELECT 1 FROM missing', [integer])).rejects.toMatchObject({ code: '42P01' });
  await client.query('CREATE TABLE checked (c0 int CHECK (c0 <> 7))');
  const batch = {
    rows: 2_000_000,
    vectors: [{ form: 'fixed' as const, words: new Int32Array(2_000_000).map((_, i) => i) }],
  };
  await expect(copyIn(client, 'checked', batch, targetColumns([integer]))).rejects.toMatchObject({
    code: '23514',
    where: expect.stringContaining('line 8'),
  });
  await expect(copyIn(client, 'missing', batch, targetColumns([integer]))).rejects.toMatchObject({ code: '42P01' });
  expect(await read(client, '(SELECT count(*)::int c0 FROM checked) t', [integer])).toEqual([['0']]);
});

test('a timestamp before the range of the server is refused', async () => {
  const client = await connect();
  const types: ColumnType[] = [{ kind: 'timestamp', digits: 6, zone: 'none' }];
  await client.query('CREATE TABLE early (c0 timestamp)');
  const batch = batchOf(types, [['290308-01-01 00:00:00 BC']]);
  await expect(copyIn(client, 'early', batch, targetColumns(types))).rejects.toMatchObject({ code: '22008' });
});

test('a column of another type than planned is refused', async () => {
  await expect(batchesOf(await connect(), 'SELECT 1::bigint', [integer])).rejects.toMatchObject({
    code: 'type-changed',
  });
});

const ENDLESS = `SELECT repeat('x', 1000), generate_series(1, 2000000000)`;

test('a reader that stops holds the server back, and one that leaves ends the connection', async () => {
  const client = await connect();
  const { pid } = (await client.query('SELECT pg_backend_pid() pid')).rows[0];
  const waitEvent = () => db.value('SELECT wait_event FROM pg_stat_activity WHERE pid = $1', [pid]);
  const batches = copyOut(client, ENDLESS, [text, integer], { bytes: 100_000, rows: Infinity });
  await batches.next();
  await expect.poll(waitEvent, { timeout: 60_000 }).toBe('ClientWrite');
  await expect.poll(() => client.connection.stream.isPaused(), { timeout: 60_000 }).toBe(true);
  await batches.return(undefined);
  await expect.poll(waitEvent, { timeout: 60_000 }).toBeUndefined();
});

test('a cut connection fails a read and a write', async () => {
  const proxy = await tcpProxy(db.url);
  const reading = async () => {
    for await (const _ of copyOut(await connect(proxy.url), ENDLESS, [text, integer], {
      bytes: 100_000,
      rows: Infinity,
    }))
      proxy.cut();
  };
  await expect(reading()).rejects.toThrow(/terminated|ECONNRESET/);
  await db.query('CREATE TABLE cut (c0 text)');
  const client = await connect(proxy.url);
  void proxy.cutAfter('FROM STDIN');
  await expect(copyIn(client, 'cut', batchOf([text], [['a']]), targetColumns([text]))).rejects.toThrow(
    /terminated|ECONNRESET/,
  );
});
