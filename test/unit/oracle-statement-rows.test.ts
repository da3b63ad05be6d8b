import { expect, test } from 'vitest';
import { statementRows } from '../../shared/connectors/oracle/target/statement-rows.ts';

const numbers = (rows, columns) => ({
  rows,
  vectors: Array.from({ length: columns }, () => ({ form: 'fixed', words: new Int32Array(rows) })),
});
const sizes = (...args) => [...statementRows(...args)].map(([from, to]) => to - from);

test('a statement takes more rows the longer the round trip, up to the limit', () => {
  const batch = numbers(12_000, 4);
  expect(sizes(batch, 10_000, 0.1)).toEqual([5000, 5000, 2000]);
  expect(sizes(batch, 10_000, 1.5)).toEqual([7500, 4500]);
  expect(sizes(batch, 10_000, 20)).toEqual([10_000, 2000]);
  expect(sizes(batch, 4000, Infinity)).toEqual([4000, 4000, 4000]);
});

test('long values make short statements, and every row is in one', () => {
  const offsets = Int32Array.of(0, 3 << 20, 6 << 20, 16 << 20, 17 << 20);
  const batch = { rows: 4, vectors: [{ form: 'bytes', offsets, data: Buffer.alloc(17 << 20) }] };
  expect([...statementRows(batch, 10_000, 20)].flat()).toEqual([0, 2, 2, 3, 3, 4]);
});
