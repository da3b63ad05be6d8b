import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BatchBuilder, batchOf } from '../../../shared/chunk/builder.ts';
import { divide, multiplyAdd } from '../../../shared/chunk/codec/wide.ts';
import { compareValues } from '../../../shared/chunk/compare.ts';
import { encodeDelimited } from '../../../shared/chunk/delimited.ts';
import { bytesReader, numberReader } from '../../../shared/chunk/reader.ts';
import { batchBytes, sliceRows, takeRows } from '../../../shared/chunk/rows.ts';
import type { ColumnType } from '../../../shared/schema/column-type.ts';
import { NO_LIMITS, rowsOf, SAMPLES, SEEDED, textRows } from '../../support/values.ts';

const types = SAMPLES.map(({ type }) => type);
const instant: ColumnType = { kind: 'timestamp', digits: 6, zone: 'instant' };

describe('canonical text', () => {
  test('survives the fast forms, and taking and slicing rows', async () => {
    await fc.assert(
      fc.property(rowsOf(SAMPLES), fc.array(fc.nat()), (rows, picks) => {
        const batch = batchOf(types, rows);
        expect(textRows(batch, types)).toEqual(rows);
        const picked = rows.length > 0 ? picks.map((pick) => pick % rows.length) : [];
        expect(textRows(takeRows(batch, picked), types)).toEqual(picked.map((row) => rows[row]));
        const from = picked[0] ?? 0;
        expect(textRows(sliceRows(batch, from, from + 9), types)).toEqual(rows.slice(from, from + 9));
      }),
      { ...SEEDED, numRuns: 150 },
    );
  });

  test('of a single float reads back as the same float', async () => {
    const type: ColumnType = { kind: 'float', bits: 32 };
    await fc.assert(
      fc.property(fc.float(), (value) => {
        const builder = new BatchBuilder([type], NO_LIMITS);
        builder.columns[0].number(value);
        builder.endRow();
        expect(numberReader(batchOf([type], textRows(builder.take(), [type])).vectors[0], type)(0)).toBe(value);
      }),
      { ...SEEDED, numRuns: 1000 },
    );
  });

  test.each<[ColumnType, string, string, string]>([
    [{ kind: 'decimal', precision: 5, scale: 2 }, '-.5', '-0.50', 'fixed'],
    [{ kind: 'decimal', precision: 5, scale: 2 }, '+1.2300e2', '123.00', 'fixed'],
    [{ kind: 'decimal', precision: 5, scale: 2 }, '0.125', '0.125', 'bytes'],
    [{ kind: 'decimal', precision: 5, scale: 2 }, '1000', '1000.00', 'bytes'],
    [{ kind: 'decimal' }, '-.005', '-0.005', 'bytes'],
    [{ kind: 'decimal' }, '1.5E-7', '0.00000015', 'bytes'],
    [{ kind: 'decimal' }, '-0.0', '0.0', 'bytes'],
    [{ kind: 'integer', bits: 16 }, '32768', '32768', 'bytes'],
    [{ kind: 'integer', bits: 64 }, '9223372036854775808', '9223372036854775808', 'bytes'],
    [{ kind: 'integer', bits: 64 }, '-9223372036854775809', '-9223372036854775809', 'bytes'],
    [{ kind: 'integer', bits: 32 }, '007.000', '7', 'fixed'],
    [{ kind: 'integer', bits: 32 }, '', '', 'bytes'],
    [{ kind: 'date' }, '1500-02-29', '1500-02-29', 'bytes'],
    [{ kind: 'date' }, '0000-00-00', '0000-00-00', 'bytes'],
    [instant, '2024-01-01T00:30:00.500+01', '2023-12-31 23:30:00.5+00:00', 'fixed'],
    [instant, '2024-01-01T00:30:00Z', '2024-01-01 00:30:00+00:00', 'fixed'],
    [{ kind: 'interval', fields: 'all', digits: 9 }, 'P1Y2M3DT4H5M6.50S', 'P14M3DT14706.5S', 'bytes'],
    [{ kind: 'uuid' }, 'A0EEBC999C0B4EF8BB6D6BB9BD380A11', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'fixed'],
  ])('%j reads %j as %j', (type, given, canonical, form) => {
    const batch = batchOf([type], [[given]]);
    expect([textRows(batch, [type])[0][0], batch.vectors[0].form]).toEqual([canonical, form]);
  });
});

test('a batch ends with the row that reaches a limit', () => {
  const builder = new BatchBuilder([{ kind: 'binary' }], { bytes: 1000, rows: 50 });
  const batches = [];
  for (const size of [...Array<number>(60).fill(1), 5000, 1]) {
    builder.columns[0].bytes(Buffer.alloc(size, 7));
    if (builder.endRow()) batches.push(builder.take());
  }
  expect(batches.map((batch) => [batch.rows, batchBytes(batch)])).toEqual([
    [50, 250],
    [11, 5054],
  ]);
  expect(bytesReader(builder.take().vectors[0], { kind: 'binary' })(0)).toEqual(Buffer.of(7));
});

test.each<[ColumnType, string[]]>([
  [
    { kind: 'decimal' },
    [
      '-Infinity',
      '-10',
      '-9.99',
      '-0.5',
      '0',
      '0.05',
      '0.5',
      '9007199254740992',
      '9007199254740993',
      'Infinity',
      'NaN',
    ],
  ],
  [{ kind: 'float', bits: 64 }, ['-1e+21', '1e-7', '2']],
  [
    { kind: 'date' },
    [
      '-infinity',
      '0044-03-15 BC',
      '0001-01-01 BC',
      '0001-01-01',
      '1500-02-28',
      '1500-02-29',
      '1500-03-01',
      '10000-01-01',
      'infinity',
    ],
  ],
  [
    { kind: 'timestamp', digits: 9, zone: 'offset' },
    ['2024-01-01 12:00:00+05:00', '2024-01-01 08:00:00+00:00', '2024-01-01 08:00:00.000000001+00:00'],
  ],
])('%j values are ordered', (type, ordered) => {
  for (const [i, a] of ordered.entries()) {
    expect(ordered.map((b) => compareValues(type, a, b))).toEqual(ordered.map((_, j) => Math.sign(i - j)));
  }
});

describe('delimited text', () => {
  const lines = (batch, columns, dialect) => Buffer.concat([...encodeDelimited(batch, columns, dialect)]).toString();

  test('escapes what would end a value, and follows the dialect', () => {
    const columns: ColumnType[] = [{ kind: 'text' }, { kind: 'boolean' }, { kind: 'binary' }, instant];
    const rows = [
      ['a\t\\N\n\0', 'true', '5c41', '2024-01-01 00:00:00+00:00'],
      ['', null, '', null],
    ];
    expect(lines(batchOf(columns, rows), columns, { booleans: ['0', '1'], binary: 'raw', bareInstants: true })).toBe(
      'a\\t\\\\N\\n\\0\t1\t\\\\A\t2024-01-01 00:00:00\n\t\\N\t\t\\N\n',
    );
  });

  test('spreads a long value over pieces', () => {
    const columns: ColumnType[] = [{ kind: 'binary' }, { kind: 'text' }, { kind: 'text' }];
    const plain = Array.from({ length: 50_000 }, (_, n) => n).join('ü');
    const batch = batchOf(columns, [['ab'.repeat(300_000), '\t'.repeat(200_000), plain]]);
    expect(lines(batch, columns, { booleans: ['f', 't'], binary: 'bytea' })).toBe(
      `\\\\x${'ab'.repeat(300_000)}\t${'\\t'.repeat(200_000)}\t${plain}\n`,
    );
  });

  test.each([
    ['\0', '\\0'],
    ['\t', '\\t'],
    ['\n', '\\n'],
    ['\r', '\\r'],
    ['\\', '\\\\'],
  ])("escapes a column's only %j", (character, escaped) => {
    const columns: ColumnType[] = [{ kind: 'text' }];
    const batch = batchOf(columns, [['plain'], [`last${character}`]]);
    expect(lines(batch, columns, { booleans: ['0', '1'], binary: 'raw' })).toBe(`plain\nlast${escaped}\n`);
  });
});

test('arithmetic on words agrees with BigInt', async () => {
  const wordsOf = (value: bigint) =>
    Int32Array.from([0n, 32n, 64n, 96n], (shift) => Number(BigInt.asIntN(32, value >> shift)));
  const factors = fc.constantFrom(10, 1000, 1e6, 1e8, 1e9);
  const quotients = fc.oneof(
    fc.bigInt(0n, 2n ** 98n - 1n),
    fc.nat(97).map((bits) => 2n ** BigInt(bits) - 1n),
  );
  await fc.assert(
    fc.property(quotients, factors, fc.nat(), fc.nat(2), (quotient, factor, any, edge) => {
      const rest = [0, factor - 1, any % factor][edge];
      const words = wordsOf(quotient);
      multiplyAdd(words, 0, 4, factor, rest);
      expect(words.join()).toBe(wordsOf(quotient * BigInt(factor) + BigInt(rest)).join());
      expect(`${divide(words, 4, factor)} ${words.join()}`).toBe(`${rest} ${wordsOf(quotient).join()}`);
    }),
    { ...SEEDED, numRuns: 10_000 },
  );
});
