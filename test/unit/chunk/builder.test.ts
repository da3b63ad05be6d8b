import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { BatchBuilder, batchOf, recycle } from '../../../shared/chunk/builder.ts';
import type { ColumnType } from '../../../shared/schema/column-type.ts';
import { NO_LIMITS, rowsOf, SAMPLES, SEEDED, textRows } from '../../support/values.ts';

const TYPES: ColumnType[] = [{ kind: 'integer', bits: 32 }, { kind: 'text' }];

function build(builder: BatchBuilder, rows) {
  for (const row of rows) {
    for (const [i, column] of builder.columns.entries()) {
      if (row[i] === null) column.null();
      else column.text(row[i]);
    }
    builder.endRow();
  }
  return builder.take();
}

const fresh = (rows) => build(new BatchBuilder(TYPES, NO_LIMITS), rows);

test('a batch in the memory of another, of any types, is the same as one in new memory', async () => {
  const table = fc
    .shuffledSubarray(SAMPLES, { minLength: 1, maxLength: 5 })
    .chain((samples) => fc.tuple(fc.constant(samples), fc.array(rowsOf(samples), { minLength: 1, maxLength: 3 })));
  await fc.assert(
    fc.property(fc.array(table, { minLength: 2, maxLength: 4 }), (tables) => {
      for (const [samples, batches] of tables) {
        const types = samples.map(({ type }) => type);
        const builder = new BatchBuilder(types, NO_LIMITS);
        for (const rows of batches) {
          const batch = build(builder, rows);
          expect(textRows(batch, types)).toEqual(rows);
          expect(batch).toEqual(batchOf(types, rows));
          recycle(batch);
        }
      }
    }),
    { ...SEEDED, numRuns: 60 },
  );
});

test('memory is used again only once, and only if a builder gave the batch and it is not huge', () => {
  const isReused = (batch) => {
    recycle(batch);
    return fresh([['2', 'b']]).vectors[0].words.buffer === batch.vectors[0].words.buffer;
  };
  const small = fresh([['1', 'a']]);
  expect([isReused(small), isReused(small)]).toEqual([true, false]);
  expect(isReused(batchOf(TYPES, [['1', 'a']]))).toBe(false);
  expect(isReused(fresh([['1', 'a'.repeat(50 << 20)]]))).toBe(false);
});
