import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { batchOf } from '../../../shared/chunk/builder.ts';
import { addDigests, digestBatch, EMPTY_DIGEST, rowHashes } from '../../../shared/chunk/digest.ts';
import { sliceRows } from '../../../shared/chunk/rows.ts';
import type { ColumnType } from '../../../shared/schema/column-type.ts';
import { rowsOf, SAMPLES, SEEDED, targetColumn, targetColumns } from '../../support/values.ts';

const digest = (types: ColumnType[], rows: (string | null)[][]) =>
  digestBatch(batchOf(types, rows), targetColumns(types));
const text: ColumnType = { kind: 'text' };
const integer: ColumnType = { kind: 'integer', bits: 64 };
const jsonb: ColumnType = { kind: 'json', normalized: true };

test('a digest follows the rows, and not their order, batches or form', async () => {
  const types = SAMPLES.map(({ type }) => type);
  await fc.assert(
    fc.property(rowsOf(SAMPLES), (rows) => {
      const whole = digest(types, rows);
      expect(rows.map((row) => digest(types, [row])).reduce(addDigests, EMPTY_DIGEST)).toBe(whole);
      const degraded = batchOf(types, [types.map(() => 'aa'), ...rows.toReversed()]);
      expect(digestBatch(sliceRows(degraded, 1, degraded.rows), targetColumns(types))).toBe(whole);
    }),
    SEEDED,
  );
});

test('different values of a type have different hashes', async () => {
  for (const { type, values, edges = [] } of SAMPLES) {
    const distinct = [...new Set([null, ...edges, ...(await fc.sample(values, { ...SEEDED, numRuns: 200 }))])];
    // Bare decimals that differ only in scale are one value.
    const rows = distinct.filter((value) => type.kind !== 'decimal' || type.precision || !/\..*0$/.test(value ?? ''));
    const hashes = rowHashes(
      batchOf(
        [type],
        rows.map((value) => [value]),
      ),
      targetColumns([type]),
    );
    expect(new Set(hashes).size).toBe(rows.length);
  }
});

test('values that move between rows or columns, and doubled rows, change the digest', () => {
  const tables = [
    [
      ['1', '2'],
      ['3', '4'],
    ],
    [
      ['1', '4'],
      ['3', '2'],
    ],
    [
      ['2', '1'],
      ['4', '3'],
    ],
    [
      ['1', '2'],
      ['3', '4'],
      ['3', '4'],
      ['3', '4'],
    ],
    [['0', null]],
    [[null, '0']],
    [[null, null]],
    [['0', '0']],
    [],
  ];
  expect(new Set(tables.map((rows) => digest([integer, integer], rows))).size).toBe(tables.length);
  const pairs = [
    ['ab', 'c'],
    ['a', 'bc'],
    ['abc', ''],
    ['abc', null],
    ['', 'abc'],
    ['abc ', ''],
  ];
  expect(new Set(pairs.map((row) => digest([text, text], [row]))).size).toBe(pairs.length);
});

test.each<[ColumnType, string, string, boolean]>([
  [{ kind: 'text', padded: true }, 'ab', 'ab    ', true],
  [{ kind: 'decimal' }, '1.50', '1.5', true],
  [{ kind: 'decimal' }, '100.0', '100', true],
  [{ kind: 'decimal' }, '100', '1', false],
  [{ kind: 'interval', fields: 'time', digits: 6 }, 'P0M0DT90000S', 'P0M1DT3600S', true],
  [{ kind: 'interval', fields: 'all', digits: 6 }, 'P0M0DT90000S', 'P0M1DT3600S', false],
  [{ kind: 'json' }, '{"a":1}', '{"a": 1}', false],
  [jsonb, '{"b":[1e2,-0,0.050],"a":"\\u00fc\\/"}', '{"a": "ü/", "b": [100, 0, 5E-2]}', true],
  [jsonb, '{"a":1,"a":2}', '{"a":2}', true],
  [
    jsonb,
    `{${Array.from({ length: 50 }, (_, i) => `"k${i % 40}":${i}`).join()}}`,
    JSON.stringify(Object.fromEntries(Array.from({ length: 50 }, (_, i) => [`k${i % 40}`, i]))),
    true,
  ],
  [jsonb, '{"a":1,"b":2}', '{"a":2,"b":1}', false],
  [jsonb, '[1,2]', '[2,1]', false],
  [jsonb, '[[1],2]', '[[1,2]]', false],
  [jsonb, '[]', '{}', false],
  [jsonb, '"true"', 'true', false],
  [jsonb, '101', '110', false],
  [jsonb, '9007199254740993', '9007199254740992', false],
])('%j: %s and %s agree: %s', (type, a, b, agree) => {
  expect(digest([type], [[a]]) === digest([type], [[b]])).toBe(agree);
});

test('unprovable columns, and those outside the positions, are left out', () => {
  const batch = batchOf(
    [integer, text],
    [
      ['1', 'a'],
      ['1', 'b'],
    ],
  );
  const distinct = (...args) => new Set(rowHashes(batch, ...args)).size;
  expect(distinct(targetColumns([integer, text]))).toBe(2);
  expect(distinct(targetColumns([integer, text]), [0])).toBe(1);
  expect(distinct([targetColumn(integer), targetColumn(text, { provable: false })])).toBe(1);
});
