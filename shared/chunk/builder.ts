import type { BatchLimits } from '../connectors/source.ts';
import type { ColumnType } from '../schema/column-type.ts';
import type { Batch } from './batch.ts';
import { ColumnBuilder } from './column-builder.ts';
import type { Vector } from './vector.ts';

const MOST_SPARE_BYTES = 48 << 20;

const built = new WeakSet<Batch>();
let spare: Batch | undefined;

function heldBytes(vector: Vector): number {
  if (vector.form === 'fixed') return vector.words.buffer.byteLength;
  return vector.offsets.buffer.byteLength + vector.data.buffer.byteLength;
}

/** Lets the thread's next batch overwrite this one, which saves it page faults and the collector a round. */
export function recycle(batch: Batch): void {
  const bytes = batch.vectors.reduce((sum, vector) => sum + heldBytes(vector), 0);
  if (built.delete(batch) && bytes <= MOST_SPARE_BYTES) spare = batch;
}

/** Collects rows into batches: one value to each of `columns`, then `endRow`. */
export class BatchBuilder {
  readonly columns: ColumnBuilder[];
  /** What every row takes, whatever its values. */
  readonly rowBytes: number;
  rows = 0;
  private readonly limits: BatchLimits;

  constructor(types: readonly ColumnType[], limits: BatchLimits) {
    this.columns = types.map((type) => new ColumnBuilder(type));
    this.rowBytes = this.columns.reduce((sum, { width }) => sum + 4 * Math.max(width, 1), 0);
    this.limits = limits;
    this.takeSpare();
  }

  get freeRows(): number {
    return this.limits.rows - this.rows;
  }

  get freeBytes(): number {
    let free = this.limits.bytes - this.rows * this.rowBytes;
    for (const column of this.columns) free -= column.used;
    return free;
  }

  /** Tells whether the batch is now full. */
  endRow(count = 1): boolean {
    this.rows += count;
    return this.freeRows <= 0 || this.freeBytes <= 0;
  }

  /** Gives the batch, and starts the next. */
  take(): Batch {
    const batch = { rows: this.rows, vectors: this.columns.map((column) => column.finish()) };
    this.rows = 0;
    built.add(batch);
    this.takeSpare();
    return batch;
  }

  private takeSpare(): void {
    for (const [position, vector] of spare?.vectors.entries() ?? []) this.columns[position]?.reuse(vector);
    spare = undefined;
  }
}

export function batchOf(types: readonly ColumnType[], rows: readonly (readonly (string | null)[])[]): Batch {
  const vectors = types.map((type, index) => {
    const column = new ColumnBuilder(type, rows.length);
    for (const row of rows) {
      const text = row[index] ?? null;
      if (text === null) column.null();
      else column.text(text);
    }
    return column.finish();
  });
  return { rows: rows.length, vectors };
}
