import * as fc from 'fast-check';
import type { Batch } from '../../shared/chunk/batch.ts';
import type { TargetColumn } from '../../shared/chunk/fit.ts';
import { textReader } from '../../shared/chunk/reader.ts';
import type { ColumnType } from '../../shared/schema/column-type.ts';

export const SEEDED = { seed: 20_270_102, numRuns: 40 };
export const NO_LIMITS = { bytes: Infinity, rows: Infinity };

export function targetColumn(type: ColumnType, rest: Partial<TargetColumn> = {}): TargetColumn {
  return { name: 'c', type, nullable: true, declared: '', origin: { index: 0 }, provable: true, ...rest };
}

export function targetColumns(types: readonly ColumnType[]) {
  return types.map((type, index) => targetColumn(type, { name: `c${index}`, origin: { index } }));
}

export function textRows(batch: Batch, types: readonly ColumnType[]) {
  const readers = batch.vectors.map((vector, i) => textReader(vector, types[i]));
  return Array.from({ length: batch.rows }, (_, row) => readers.map((read) => read(row)));
}

// The canonical texts below come from BigInt and Date, and share no code with the codecs.

function scaled(units: bigint, scale: number) {
  if (scale <= 0) return String(units * 10n ** BigInt(-scale));
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

function decimals(precision: number, scale: number) {
  const within = (digits: number) => fc.bigInt(1n - 10n ** BigInt(digits), 10n ** BigInt(digits) - 1n);
  return fc
    .integer({ min: 1, max: precision })
    .chain(within)
    .map((units) => scaled(units, scale));
}

const integers = (bits: bigint) => fc.bigInt(-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n).map(String);
const two = (value: number) => String(value).padStart(2, '0');
const fraction = (digits: number) =>
  fc.nat(10 ** digits - 1).map((part) => `.${String(part).padStart(digits, '0')}`.replace(/\.?0*$/, ''));
const clocks = (digits: number) =>
  fc
    .tuple(fc.nat(23), fc.nat(59), fc.nat(59), fraction(digits))
    .map(([h, m, s, f]) => `${two(h)}:${two(m)}:${two(s)}${f}`);

function moments(time: fc.Arbitrary<string>, first = -2_400_000, last = 3_000_000) {
  return fc.tuple(fc.integer({ min: first, max: last }), time).map(([days, rest]) => {
    const date = new Date(days * 86_400_000);
    const year = date.getUTCFullYear();
    const label = `${String(year > 0 ? year : 1 - year).padStart(4, '0')}-${two(date.getUTCMonth() + 1)}-${two(date.getUTCDate())}`;
    return `${label}${rest}${year > 0 ? '' : ' BC'}`;
  });
}

const stamps = (digits: number, zone = '') => clocks(digits).map((clock) => ` ${clock}${zone}`);
const doubles = fc.double().map((value) => (Object.is(value, -0) ? '-0' : String(value)));
const texts = fc
  .oneof(fc.string({ unit: 'binary', maxLength: 90 }), fc.string())
  .map((text) => text.replaceAll('\0', ''));
const MARKERS = ['', 'NULL', '\\N', ' ', '\t', '\n', '\r', '\\', '\\.', 'ab  ', '\uFEFFx', 'üüüü', '🚢'];

export interface Sample {
  type: ColumnType;
  /** PostgreSQL's name for it, if it has the type. */
  postgres?: string;
  values: fc.Arbitrary<string>;
  /** Values at the edges, and those that no fast form holds. */
  edges?: string[];
}

function decimalSample(precision: number, scale: number): Sample {
  const edges = ['NaN', scaled(10n ** BigInt(precision) - 1n, scale), scaled(-1n, scale), scaled(0n, scale)];
  return {
    type: { kind: 'decimal', precision, scale },
    postgres: `numeric(${precision},${scale})`,
    values: decimals(precision, scale),
    edges,
  };
}

const timestamp = (digits: number, zone: 'none' | 'instant' | 'offset'): ColumnType => ({
  kind: 'timestamp',
  digits,
  zone,
});
const SCALES = [
  [15, 2],
  [18, 0],
  [18, 18],
  [4, -3],
  [2, 6],
  [9, 5],
  [19, 0],
  [30, 12],
  [38, 0],
  [38, 37],
  [60, 7],
];

export const SAMPLES: Sample[] = [
  { type: { kind: 'boolean' }, postgres: 'boolean', values: fc.boolean().map(String) },
  { type: { kind: 'integer', bits: 16 }, postgres: 'int2', values: integers(16n), edges: ['-32768', '32767'] },
  { type: { kind: 'integer', bits: 32 }, postgres: 'int4', values: integers(32n), edges: ['-2147483648'] },
  {
    type: { kind: 'integer', bits: 64 },
    postgres: 'int8',
    values: integers(64n),
    edges: ['-9223372036854775808', '9223372036854775807', '9007199254740993'],
  },
  ...SCALES.map(([precision, scale]) => decimalSample(precision, scale)),
  {
    type: { kind: 'decimal' },
    postgres: 'numeric',
    values: fc.nat(50).chain((scale) => decimals(45, scale)),
    edges: ['NaN', 'Infinity', '-Infinity', '0', '0.000', '10000', `1${'0'.repeat(300)}`],
  },
  {
    type: { kind: 'float', bits: 64 },
    postgres: 'float8',
    values: doubles,
    edges: ['NaN', '-Infinity', '-0', '5e-324'],
  },
  {
    type: { kind: 'float', bits: 32 },
    postgres: 'float4',
    values: fc.integer({ min: -99_999, max: 99_999 }).map((n) => String(n / 1000)),
    edges: ['NaN', 'Infinity', '-0', '3.4028235e+38', '16777216'],
  },
  { type: { kind: 'text' }, postgres: 'text', values: texts, edges: MARKERS },
  {
    type: { kind: 'binary' },
    postgres: 'bytea',
    values: fc.uint8Array().map((bytes) => Buffer.from(bytes).toString('hex')),
    edges: ['', Buffer.from(Array.from({ length: 256 }, (_, i) => i)).toString('hex')],
  },
  {
    type: { kind: 'date' },
    postgres: 'date',
    values: moments(fc.constant('')),
    edges: ['infinity', '-infinity', '0001-01-01', '0001-12-31 BC', '5874897-12-31', '1582-10-10'],
  },
  { type: { kind: 'time', digits: 6 }, postgres: 'time', values: clocks(6), edges: ['24:00:00', '04:04:04.000789'] },
  { type: { kind: 'time', digits: 9 }, values: clocks(9) },
  {
    type: timestamp(6, 'none'),
    postgres: 'timestamp',
    values: moments(stamps(6)),
    edges: [
      'infinity',
      '2023-03-12 02:30:00',
      '1969-12-31 23:59:59.999999',
      '294276-12-31 23:59:59.999999',
      '294247-01-10 04:00:54.775807',
      '294247-01-10 04:00:54.775808',
    ],
  },
  {
    type: timestamp(6, 'instant'),
    postgres: 'timestamptz',
    values: moments(stamps(6, '+00:00')),
    edges: ['-infinity', '4714-11-24 00:00:00+00:00 BC'],
  },
  {
    type: timestamp(9, 'none'),
    values: moments(stamps(9), -100_000, 100_000),
    edges: [
      '9999-12-31 23:59:59.999999999',
      '2262-04-11 23:47:16.854775807',
      '2262-04-11 23:47:16.854775808',
      '1677-09-21 00:12:43.145224192',
      '1677-09-21 00:12:43.145224191',
    ],
  },
  { type: timestamp(9, 'offset'), values: moments(stamps(9, '-03:30')) },
  {
    type: { kind: 'interval', fields: 'all', digits: 6 },
    postgres: 'interval',
    values: fc
      .tuple(fc.integer({ min: -1e8, max: 1e8 }), fc.integer(), fc.integer(), fraction(6))
      .map(([m, d, s, f]) => `P${m}M${d}DT${s}${f}S`),
    edges: ['P0M0DT0S', 'P0M0DT-0.5S', 'P-1M1DT9223372036854.775807S'],
  },
  { type: { kind: 'uuid' }, postgres: 'uuid', values: fc.uuid() },
  { type: { kind: 'json' }, postgres: 'json', values: fc.json({ maxDepth: 2 }), edges: ['{"a":  1.0, "a": 2}'] },
];

/** Rows of the samples' values and NULLs. Most batches have no edge value, so that they keep their fast forms. */
export function rowsOf(samples: readonly Sample[]) {
  const cell = ({ values, edges }: Sample, edgy: boolean) =>
    fc.option(edgy && edges ? fc.oneof(values, fc.constantFrom(...edges)) : values);
  return fc
    .nat(2)
    .chain((kind) =>
      fc.array(fc.tuple(...samples.map((sample) => cell(sample, kind === 0))), { maxLength: 20, size: 'max' }),
    );
}
