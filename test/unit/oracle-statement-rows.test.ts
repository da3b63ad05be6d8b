import { expect, test } from 'vitest';
import { statementRows } from '../../shared/connectors/oracle/target/statement-rows.ts';

test('a statement takes more rows the longer the round trip, and enough of a wide table', () => {
  expect([0.1, 1.5, 20].map((ms) => statementRows(4, ms))).toEqual([5000, 7500, 100_000]);
  expect(statementRows(1000, 0.1)).toBe(250);
});
