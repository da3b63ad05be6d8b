import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { batchOf } from '../../../shared/chunk/builder.ts';
import { textsOf } from '../../../shared/chunk/texts.ts';
import type { ColumnType } from '../../../shared/schema/column-type.ts';
import { rowsOf, SAMPLES, SEEDED } from '../../support/values.ts';

function expectTexts(types: ColumnType[], rows) {
  const { vectors } = batchOf(types, rows);
  const readers = types.map((type, i) => textsOf(vectors[i], type, rows.length));
  const order = [...rows.keys(), ...[...rows.keys()].reverse()];
  expect(order.map((row) => readers.map((read) => read(row)))).toEqual(order.map((row) => rows[row]));
}

test('every value keeps its text, read forwards or backwards', async () => {
  const types = SAMPLES.map(({ type }) => type);
  await fc.assert(
    fc.property(rowsOf(SAMPLES), (rows) => expectTexts(types, rows)),
    { ...SEEDED, numRuns: 30 },
  );
});

test('values keep their texts from block to block', () => {
  const rows = Array.from({ length: 700 }, (_, n) => [n % 256 === 0 ? null : String(n * 4_294_967_296)]);
  expectTexts([{ kind: 'integer', bits: 64 }], rows);
});
