import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { batchOf } from '../../../shared/chunk/builder.ts';
import { canMisfit, conversionProblem } from '../../../shared/chunk/conversion.ts';
import { fitBatch } from '../../../shared/chunk/fit.ts';
import { sliceRows } from '../../../shared/chunk/rows.ts';
import type { Remedy } from '../../../shared/job/job.ts';
import type { ColumnType, ValueLimits } from '../../../shared/schema/column-type.ts';
import { rowsOf, SAMPLES, SEEDED, targetColumn, targetColumns, textRows } from '../../support/values.ts';

const int = (bits: 16 | 32 | 64): ColumnType => ({ kind: 'integer', bits });
const dec = (precision?: number, scale?: number): ColumnType => ({ kind: 'decimal', precision, scale });
const text = (length?: number, rest = {}): ColumnType => ({ kind: 'text', length, ...rest });
const stamp = (digits: number, zone: 'none' | 'instant' | 'offset' = 'none'): ColumnType => ({
  kind: 'timestamp',
  digits,
  zone,
});
const span = (fields: 'all' | 'time' | 'months', digits = 6): ColumnType => ({ kind: 'interval', fields, digits });
const [bool, date, uuid, binary, json] = ['boolean', 'date', 'uuid', 'binary', 'json'].map(
  (kind) => ({ kind }) as ColumnType,
);
const [single, double] = [32, 64].map((bits) => ({ kind: 'float', bits }) as ColumnType);
const time: ColumnType = { kind: 'time', digits: 6 };
const jsonb: ColumnType = { kind: 'json', normalized: true };
const UUID = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';
const YEARS = { min: '0001-01-01 00:00:00', max: '9999-12-31 23:59:59.999999999' };
const LATIN = { repertoire: { name: 'Latin-1', characters: '\\0-\\xff' } };

/** From, value, to, and what is expected: a value, a value and its change, or a cause. */
type Case = [ColumnType, string, ColumnType, string | null | [string | null, string] | RegExp, ValueLimits?, Remedy?];

const CASES: Case[] = [
  [dec(), '9007199254740993', int(64), '9007199254740993'],
  [dec(), '5.000', int(16), '5'],
  [dec(), '7.25', int(64), /"7.25" has more digits/],
  [dec(), '-7.5', int(64), ['-8', 'rounded'], {}, 'round'],
  [dec(), '-0.9', int(64), ['0', 'truncated'], {}, 'truncate'],
  [dec(), '9223372036854775808', int(64), /out of range/],
  [dec(), '1'.repeat(40), dec(), '1'.repeat(40), { maxDigits: 40 }],
  [dec(), '1'.repeat(41), dec(), /more digits/, { maxDigits: 40 }],
  [dec(), `1${'0'.repeat(60)}`, dec(), `1${'0'.repeat(60)}`, { maxDigits: 40 }],
  [dec(), '0.0012345', dec(), ['0.00123', 'rounded'], { maxDigits: 3 }, 'round'],
  [dec(), `1.${'1'.repeat(39)}`, dec(), /more digits/, { maxDigits: 40, pairedDigits: true }],
  [dec(), `0.${'1'.repeat(40)}`, dec(), `0.${'1'.repeat(40)}`, { maxDigits: 40, pairedDigits: true }],
  [double, '1e-131', dec(), /more digits/, { maxDigits: 40, minPower: -130 }],
  [double, '1.5e-130', dec(), `0.${'0'.repeat(129)}15`, { maxDigits: 40, minPower: -130 }],
  [stamp(9, 'offset'), '2024-01-01 03:00:00.0000001+05:00', stamp(6, 'offset'), /has digits/],
  [stamp(6, 'offset'), '10000-01-02 03:00:00+05:00', stamp(6, 'offset'), /above the greatest/, YEARS],
  [span('all'), 'P0M100DT0S', span('time'), /above the greatest/, { max: 'P0M99DT86399S' }],
  [dec(), '1001', dec(), /above the greatest/, { min: '-1000', max: '1000' }],
  [dec(), '1.5', dec(50, 3), '1.500'],
  [dec(), '-15', dec(50, 3), '-15.000'],
  [dec(), 'NaN', dec(50, 3), 'NaN'],
  [dec(), '1.50000', dec(50, 3), '1.500'],
  [dec(), '1.5001', dec(50, 3), /more digits/],
  [dec(), '1'.repeat(48), dec(50, 3), /out of range/],
  [dec(), '1500', dec(50, -3), /more digits/],
  [dec(), '99.995', dec(4, 2), /out of range/, {}, 'round'],
  [dec(), '9876000', dec(4, -3), '9876000'],
  [dec(7, 0), '9876500', dec(4, -3), /more digits/],
  [dec(7, 0), '499', dec(4, -3), ['0', 'rounded'], {}, 'round'],
  [dec(2, 6), '0.000042', dec(6, 6), '0.000042'],
  [dec(6, 6), '0.000142', dec(2, 6), /out of range/],
  [dec(5, 2), 'NaN', dec(9, 2), 'NaN'],
  [dec(5, 2), 'NaN', dec(9, 2), /cannot be stored/, { noNaN: true }],
  [dec(), 'NaN', int(32), [null, 'nulled'], {}, 'null'],
  [dec(), 'Infinity', dec(9, 2), /cannot be stored/],
  [dec(), '-Infinity', double, '-Infinity'],
  [int(32), '-5', dec(38, 0), '-5'],
  [int(32), '-5', dec(12, 2), '-5.00'],
  [int(32), '40000', int(16), /out of range/],
  [int(16), '-1', int(16), /below the least/, { min: '0', max: '255' }],
  [int(64), '9007199254740993', double, /more digits/],
  [int(64), '1152921504606846976', double, '1152921504606847000'],
  [double, '1152921504606847000', int(64), '1152921504606846976'],
  [single, '123456790', int(32), '123456792'],
  [double, '0.1', dec(5, 2), '0.10'],
  [double, '1e-7', dec(), '0.0000001'],
  [double, '0.30000000000000004', dec(5, 2), /more digits/],
  [double, '0.30000000000000004', dec(), '0.30000000000000004'],
  [double, '-0.30000000000000004', dec(20, 18), '-0.300000000000000040'],
  [double, '1.2345678901234566e-7', dec(), '0.00000012345678901234566'],
  [double, '1.2345678901234568e+21', dec(38, 0), '1234567890123456800000'],
  [single, '1234.5677', dec(), '1234.5677'],
  [dec(), '0.1', double, '0.1'],
  [dec(), '0.12345678901234567890', double, ['0.12345678901234568', 'rounded'], {}, 'round'],
  [text(), '1e-400', double, /more digits/],
  [single, '0.1', double, '0.10000000149011612'],
  [double, '0.1', single, /more digits/],
  [double, '1e+300', single, /out of range/, {}, 'round'],
  [double, 'NaN', double, /cannot be stored/, { noNaN: true }],
  [double, 'Infinity', double, 'Infinity', { noNaN: true }],
  [bool, 'true', dec(1, 0), '1'],
  [dec(), '0', bool, 'false'],
  [int(32), '2', bool, /not a boolean/],
  [bool, 'false', text(), 'false'],
  [text(), ' 12 ', int(32), '12'],
  [text(), '', dec(), /not a number/],
  [text(), '1e999999999', dec(), /not a number/],
  [text(), '2023-02-29', date, /not a valid date/],
  [text(), UUID.toUpperCase(), uuid, UUID],
  [text(), '{"a":', json, /not valid JSON/],
  [text(), '2024-01-01 00:00:00', stamp(6, 'instant'), /no offset/],
  [text(), '2024-01-01T00:00:00+02:00', stamp(6, 'instant'), '2023-12-31 22:00:00+00:00'],
  [text(), 'ü', binary, 'c3bc'],
  [binary, '00ff', text(), '00ff'],
  [uuid, UUID, { kind: 'binary', length: 16 }, UUID.replaceAll('-', '')],
  [binary, UUID.replaceAll('-', ''), uuid, UUID],
  [binary, Buffer.from('0123456789abcdef0123456789abcdef').toString('hex'), uuid, /not a uuid/],
  [binary, '010203', { kind: 'binary', length: 2 }, ['0102', 'truncated'], {}, 'truncate'],
  [stamp(0), '2024-02-29 00:00:00', date, '2024-02-29'],
  [stamp(0), '2024-02-29 12:00:00', date, /has a time/],
  [stamp(0), '2024-02-29 12:00:00', date, ['2024-02-29', 'truncated'], {}, 'truncate'],
  [date, '0044-03-15 BC', stamp(0), '0044-03-15 00:00:00 BC'],
  [stamp(9), '2024-01-01 04:04:04.000789', stamp(6), '2024-01-01 04:04:04.000789'],
  [stamp(9), '2024-01-01 04:04:04.123456789', stamp(6), /has digits/],
  [stamp(9), '1969-12-31 23:59:59.9999995', stamp(6), ['1970-01-01 00:00:00', 'rounded'], {}, 'round'],
  [stamp(9), '9999-12-31 23:59:59.999999999', stamp(6), /above the greatest/, YEARS, 'round'],
  [stamp(6), '9999-12-31 23:59:59.999999', stamp(9), '9999-12-31 23:59:59.999999', YEARS],
  [stamp(6), '10000-01-01 00:00:00', stamp(6), /above the greatest/, YEARS],
  [stamp(6), '0001-12-31 23:59:59.999999 BC', stamp(6), /below the least/, YEARS],
  [stamp(6, 'instant'), 'infinity', stamp(6, 'instant'), 'infinity'],
  [stamp(6, 'instant'), '-infinity', stamp(6, 'instant'), /cannot be stored/, { noInfinity: true }],
  [stamp(6, 'offset'), '2024-01-01 03:00:00+05:00', stamp(6, 'instant'), '2023-12-31 22:00:00+00:00'],
  [stamp(6, 'offset'), '2024-01-01 03:00:00+05:00', stamp(6, 'offset'), '2024-01-01 03:00:00+05:00'],
  [stamp(6, 'instant'), '2024-01-01 03:00:00+00:00', stamp(6), '2024-01-01 03:00:00'],
  [stamp(0), '1500-02-29 01:00:00', stamp(0), /not a day/],
  [stamp(0), '1500-02-29 01:00:00', stamp(0), '1500-02-29 01:00:00', { julian: true }],
  [date, '1582-10-14', stamp(0), /not a day/, { julian: true }],
  [date, '1582-10-15', date, '1582-10-15', { julian: true }],
  [time, '24:00:00', span('time'), 'P0M0DT86400S'],
  [time, '04:04:04.000789', text(), '04:04:04.000789'],
  [span('time'), 'P0M0DT61.5S', time, '00:01:01.5'],
  [span('all'), 'P1M1DT0S', span('time'), /has months/],
  [span('all'), 'P1M1DT0S', span('months'), /has days/],
  [span('time', 9), 'P0M1DT-0.0000005S', span('all'), ['P0M1DT-0.000001S', 'rounded'], {}, 'round'],
  [text(), 'x\0y', text(), /NUL/, { noNul: true }],
  [text(), 'x\0y', text(2), ['xy', 'nulsStripped'], { noNul: true }, 'strip-nul'],
  [text(), 'x\0y', text(), ['x y', 'nulsReplaced'], { noNul: true }, 'replace-nul'],
  [json, '"\\u0000"', jsonb, /NUL/, { noNul: true }],
  [json, '"\\\\u0000"', jsonb, '"\\\\u0000"', { noNul: true }],
  [text(), 'üü🚢ü', text(4), 'üü🚢ü'],
  [text(), 'üüüü', text(4, { inBytes: true }), /8 bytes/],
  [text(), 'ü🚢üü', text(2), ['ü🚢', 'truncated'], {}, 'truncate'],
  [text(), 'üüü', text(3), ['üü', 'truncated'], { maxBytes: 5 }, 'truncate'],
  [text(), 'ab  ', text(3), /4 characters/],
  [text(6, { padded: true }), 'ab    ', text(3), 'ab '],
  [text(), 'üb', text(6, { padded: true }), 'üb    '],
  [text(), '', text(6, { padded: true }), [null, 'emptyToNull'], { emptyIsNull: true }],
  [binary, '', binary, [null, 'emptyToNull'], { emptyIsNull: true }],
  [text(), 'ü', text(), 'ü', LATIN],
  [text(), 'a€', text(), /U\+20AC.*Latin-1/, LATIN],
];

test.each(CASES)('%j %j into %j gives %s', (from, value, to, expected, limits, remedy) => {
  expect(conversionProblem(from, to)).toBeUndefined();
  const fast = batchOf([from], [[null], [value]]);
  const degraded = sliceRows(batchOf([from], [['aa'], [null], [value]]), 1, 3);
  for (const batch of [fast, degraded]) {
    const fitted = fitBatch(batch, [from], [targetColumn(to, { limits })], [remedy ? [remedy] : []]);
    const outcome = [textRows(fitted.batch, [to]), fitted.problems, fitted.changes];
    if (expected instanceof RegExp) {
      expect(outcome).toEqual([[[null]], [{ row: 1, column: 'c', cause: expect.stringMatching(expected) }], {}]);
    } else {
      const [stored, change] = Array.isArray(expected) ? expected : [expected];
      expect(outcome).toEqual([[[null], [stored]], [], change ? { [change]: 1 } : {}]);
    }
  }
});

test('every value fits its own type, and survives a trip through text', async () => {
  const types = SAMPLES.map(({ type }) => type).filter(({ kind }) => kind !== 'binary');
  const texts = types.map(() => text());
  await fc.assert(
    fc.property(rowsOf(SAMPLES.filter(({ type }) => types.includes(type))), (rows) => {
      const same = fitBatch(batchOf(types, rows), types, targetColumns(types), []).batch;
      const spelled = fitBatch(same, types, targetColumns(texts), []).batch;
      expect(textRows(spelled, texts)).toEqual(rows);
      expect(textRows(fitBatch(spelled, texts, targetColumns(types), []).batch, types)).toEqual(rows);
    }),
    SEEDED,
  );
});

test('a value has the same fate in its fast form and as text, for every pair of types', async () => {
  for (const { type: from, values, edges = [] } of SAMPLES) {
    const rows = [...(await fc.sample(values, { ...SEEDED, numRuns: 12 })), ...edges].map((value) => [value]);
    for (const { type: to } of SAMPLES.filter(({ type }) => !conversionProblem(from, type))) {
      const fate = (batch) => {
        const fitted = fitBatch(batch, [from], [targetColumn(to)], []);
        return textRows(fitted.batch, [to]);
      };
      const degraded = sliceRows(batchOf([from], [['aa'], ...rows]), 1, rows.length + 1);
      expect(
        rows.flatMap((row) => fate(batchOf([from], [row]))),
        JSON.stringify([from, to]),
      ).toEqual(fate(degraded));
    }
  }
});

test('exactly the bad rows go, each with its first cause, and their changes are not counted', () => {
  const types = [dec(), text()];
  const columns = [
    targetColumn(int(32), { name: 'n' }),
    targetColumn(text(), { name: 't', origin: { index: 1 }, nullable: false, limits: { emptyIsNull: true } }),
    targetColumn(dec(1, 0), { name: 'k', origin: { constant: 'true' } }),
  ];
  const rows = [
    ['1.5', 'a'],
    ['2.5', null],
    ['NaN', ''],
    ['4', ''],
    ['5', 'e'],
  ];
  const fitted = fitBatch(batchOf(types, rows), types, columns, [['round'], ['null'], []]);
  expect(
    textRows(
      fitted.batch,
      columns.map(({ type }) => type),
    ),
  ).toEqual([
    ['2', 'a', '1'],
    ['5', 'e', '1'],
  ]);
  expect(fitted).toMatchObject({ rows: Uint32Array.of(0, 4), changes: { rounded: 1 }, untouched: false });
  expect(fitted.problems.map(({ row, column, cause }) => `${row} ${column}: ${cause}`)).toEqual([
    '1 t: NULL in a NOT NULL column',
    '2 n: "NaN" cannot be stored in integer',
    '3 t: the target stores an empty value as NULL, and the column is NOT NULL',
  ]);
});

test('a batch is untouched only if its file has the values and the types of the target', () => {
  const untouched = (from: ColumnType, value: string, to: ColumnType) =>
    fitBatch(batchOf([from], [[value]]), [from], [targetColumn(to)], []).untouched;
  expect([
    untouched(dec(9, 2), '1', dec(9, 2)),
    untouched(dec(), '1', text()),
    untouched(span('all'), 'P1M', span('all')),
  ]).toEqual([true, true, true]);
  expect([
    untouched(int(16), '1', int(32)),
    untouched(dec(9, 2), '1', dec(12, 2)),
    untouched(date, 'infinity', date),
  ]).toEqual([false, false, false]);
});

test('planning refuses impossible pairs, and knows which cannot misfit', () => {
  expect(conversionProblem(date, int(32))).toBe('date values cannot become integer values');
  expect(conversionProblem(stamp(6), stamp(6, 'instant'))).toMatch(/without a time zone/);
  const risky = (from: ColumnType, to: ColumnType, rest = {}) =>
    canMisfit({ type: from, nullable: true }, targetColumn(to, rest));
  expect([risky(int(32), dec(10, 0)), risky(text(5), text(5)), risky(stamp(3), stamp(6))]).toEqual([
    false,
    false,
    false,
  ]);
  expect([
    risky(dec(), int(64)),
    risky(text(5), text(5), { limits: { noNul: true } }),
    risky(date, date, { nullable: false }),
  ]).toEqual([true, true, true]);
});
