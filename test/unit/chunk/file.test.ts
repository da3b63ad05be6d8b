import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { BatchBuilder, batchOf } from '../../../shared/chunk/builder.ts';
import { decodeChunk, encodeChunk } from '../../../shared/chunk/file.ts';
import { parquetLimits } from '../../../shared/chunk/file/layout.ts';
import { fitBatch } from '../../../shared/chunk/fit.ts';
import { bytesReader } from '../../../shared/chunk/reader.ts';
import { sliceRows } from '../../../shared/chunk/rows.ts';
import { bufferOf } from '../../../shared/chunk/vector.ts';
import type { ColumnType } from '../../../shared/schema/column-type.ts';
import { tempFolder } from '../../support/folder.ts';
import { NO_LIMITS, rowsOf, SAMPLES, SEEDED, targetColumn, targetColumns, textRows } from '../../support/values.ts';

const styleOf = (types: ColumnType[], compression = 'snappy') => ({
  compression,
  names: types.map((_, i) => `n${i}`),
});
const staged = async (batch, types: ColumnType[], form) =>
  decodeChunk(await encodeChunk(batch, targetColumns(types), form), types);

test('every value survives a chunk, quick, compact or styled', async () => {
  const types = SAMPLES.map(({ type }) => type);
  const forms = fc.constantFrom('quick', 'compact', styleOf(types), styleOf(types, 'zstd'));
  await fc.assert(
    fc.property(rowsOf(SAMPLES), forms, async (rows, form) => {
      const from = Math.min(rows.length, 1);
      const batch = sliceRows(batchOf(types, rows), from, rows.length);
      expect(textRows(await staged(batch, types, form), types)).toEqual(rows.slice(from));
    }),
    { ...SEEDED, numRuns: 80 },
  );
});

test('a chunk of several row groups, with one vector in two columns, comes back as one batch', async () => {
  const type: ColumnType = { kind: 'integer', bits: 32 };
  const vector = { form: 'fixed', words: new Int32Array(1_200_000).map((_, i) => i) };
  const { vectors } = await staged({ rows: 1_200_000, vectors: [vector, vector] }, [type, type], 'compact');
  for (const read of vectors) expect(Buffer.compare(bufferOf(read.words), bufferOf(vector.words))).toBe(0);
});

test.each(['quick', 'compact'])('invalid and unreadable values become bad rows (%j)', async (style) => {
  const types: ColumnType[] = [{ kind: 'text' }];
  const builder = new BatchBuilder(types, NO_LIMITS);
  const [column] = builder.columns;
  column.bytes(Buffer.of(0xc3));
  column.bytes(Buffer.of(0xbc));
  column.text('ü');
  column.unreadable('the geometry has measures');
  column.text('\ud83d');
  builder.endRow(5);
  const fitted = fitBatch(await staged(builder.take(), types, style), types, targetColumns(types), []);
  expect(textRows(fitted.batch, types)).toEqual([['ü']]);
  expect(fitted.problems.map(({ row, cause }) => `${row} ${cause}`)).toEqual([
    '0 the text holds bytes that are not valid UTF-8',
    '1 the text holds bytes that are not valid UTF-8',
    '3 the geometry has measures',
    '4 the text holds half of a surrogate pair',
  ]);
});

test.each([
  [256 << 20, 'compact'],
  [40 << 20, styleOf([{ kind: 'binary' }])],
])('a value of %i bytes survives', async (size, style) => {
  const types: ColumnType[] = [{ kind: 'binary' }];
  const huge = Buffer.alloc(size, 'a huge value ');
  const builder = new BatchBuilder(types, NO_LIMITS);
  builder.columns[0].text('01');
  builder.columns[0].null();
  builder.columns[0].bytes(huge);
  builder.endRow(3);
  const read = bytesReader((await staged(builder.take(), types, style)).vectors[0], types[0]);
  expect([read(0), read(1), read(2)!.equals(huge)]).toEqual([Buffer.of(1), null, true]);
});

test.each(['quick', 'compact'])('a damaged %s chunk is refused, and the next is read', async (form) => {
  const types: ColumnType[] = [{ kind: 'text' }];
  const file = await encodeChunk(batchOf(types, [['a']]), targetColumns(types), form);
  await expect(decodeChunk(file.subarray(0, -9), types)).rejects.toMatchObject({ code: 'damaged-chunk' });
  await expect(decodeChunk(file, [...types, ...types])).rejects.toMatchObject({ code: 'damaged-chunk' });
  expect(textRows(await decodeChunk(file, types), types)).toEqual([['a']]);
});

test('only a quick chunk is not Parquet', async () => {
  const types: ColumnType[] = [{ kind: 'text' }];
  const files = ['quick', 'compact', styleOf(types)].map((form) =>
    encodeChunk(batchOf(types, [['a']]), targetColumns(types), form),
  );
  expect((await Promise.all(files)).map((file) => bufferOf(file).toString('latin1', 0, 4) === 'PAR1')).toEqual([
    false,
    true,
    true,
  ]);
});

test('DuckDB reads a styled file with its logical types and statistics', async () => {
  const cases: [ColumnType, string, string, string?][] = [
    [{ kind: 'boolean' }, 'true', 'BOOLEAN'],
    [{ kind: 'integer', bits: 16 }, '-3', 'SMALLINT'],
    [{ kind: 'decimal', precision: 15, scale: 2 }, '-12.50', 'DECIMAL(15,2)'],
    [{ kind: 'decimal', precision: 4, scale: -3 }, '9876000', 'DECIMAL(7,0)'],
    [{ kind: 'decimal', precision: 2, scale: 6 }, '0.000042', 'DECIMAL(6,6)', '.000042'],
    [{ kind: 'decimal', precision: 30, scale: 12 }, '-0.000000451237', 'DECIMAL(30,12)'],
    [{ kind: 'decimal' }, '7.25', 'VARCHAR'],
    [{ kind: 'float', bits: 32 }, '0.1', 'FLOAT'],
    [{ kind: 'text' }, 'ü', 'VARCHAR'],
    [{ kind: 'binary' }, '41', 'BLOB', 'A'],
    [{ kind: 'date' }, '0001-01-01', 'DATE'],
    [{ kind: 'time', digits: 6 }, '04:04:04.000789', 'TIME'],
    [{ kind: 'timestamp', digits: 0, zone: 'none' }, '9999-12-31 23:59:59', 'TIMESTAMP'],
    [{ kind: 'timestamp', digits: 9, zone: 'none' }, '2024-01-01 00:00:00.000000001', 'TIMESTAMP_NS'],
    [
      { kind: 'timestamp', digits: 6, zone: 'instant' },
      '2024-01-01 00:00:00.000789+00:00',
      'TIMESTAMP WITH TIME ZONE',
      '2024-01-01 00:00:00.000789+00',
    ],
    [{ kind: 'uuid' }, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'VARCHAR'],
  ];
  const types = cases.map(([type]) => type);
  const path = join(tempFolder(), 'styled.parquet');
  writeFileSync(
    path,
    await encodeChunk(batchOf(types, [cases.map(([, text]) => text)]), targetColumns(types), styleOf(types, 'zstd')),
  );
  const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
  const duck = await instance.connect();
  const rows = async (sql: string) => (await duck.runAndReadAll(sql, [path])).getRows();
  await duck.run(`SET TimeZone = 'UTC'`);
  expect(await rows('SELECT typeof(COLUMNS(*)) FROM read_parquet($1)')).toEqual([cases.map(([, , name]) => name)]);
  expect(await rows('SELECT COLUMNS(*)::VARCHAR FROM read_parquet($1)')).toEqual([
    cases.map(([, text, , shown]) => shown ?? text),
  ]);
  expect(
    await rows(`SELECT stats_min_value, compression FROM parquet_metadata($1) WHERE path_in_schema = 'n1'`),
  ).toEqual([['-3', 'ZSTD']]);
  expect(await rows(`SELECT count(*) FROM parquet_kv_metadata($1) WHERE key = 'ARROW:schema'`)).toEqual([[0n]]);
  instance.closeSync();
});

test('what passes the limits of a styled file has a fast form', () => {
  const fixed = SAMPLES.filter(({ type }) => parquetLimits(type));
  for (const { type, edges = [] } of fixed) {
    const limits = parquetLimits(type)!;
    const values = [...edges, limits.min ?? null, limits.max ?? null].map((value) => [value]);
    const fitted = fitBatch(batchOf([type], values), [type], [targetColumn(type, { limits })], []);
    expect(fitted.batch.vectors[0].form).toBe('fixed');
    expect(fitted.problems.filter(({ row }) => row >= edges.length)).toEqual([]);
  }
});
