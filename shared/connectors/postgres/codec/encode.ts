import type { Batch } from '../../../chunk/batch.ts';
import { readInterval } from '../../../chunk/codec/interval.ts';
import { type Dialect, encodeDelimited } from '../../../chunk/delimited.ts';
import type { TargetColumn } from '../../../chunk/fit.ts';
import { mapped, textReader } from '../../../chunk/reader.ts';
import { presentRows, viewOf } from '../../../chunk/vector.ts';
import { COPY_HEADER } from './wire.ts';
import { type ColumnWriter, columnWriter } from './write-column.ts';

const PIECE_BYTES = 256 << 10;
/** Few enough that their memory stays in the processor's first cache from column to column. */
const BLOCK_ROWS = 250;
const COPY_TRAILER = Buffer.of(0xff, 0xff);

/** The server reads ISO 8601 seconds as a float. With every sign written out, IntervalStyle does not matter. */
function spellInterval(canonical: string): string {
  const interval = readInterval(canonical);
  if (!interval) return canonical;
  const signed = (value: bigint): string => (value < 0n ? String(value) : `+${value}`);
  const micros = (interval.nanos < 0n ? -interval.nanos : interval.nanos) / 1000n;
  const part = (unit: bigint, count: bigint, digits: number): string =>
    String((micros / unit) % count).padStart(digits, '0');
  const clock = `${micros / 3_600_000_000n}:${part(60_000_000n, 60n, 2)}:${part(1_000_000n, 60n, 2)}.${part(1n, 1_000_000n, 6)}`;
  return `${signed(interval.months)} mons ${signed(interval.days)} days ${interval.nanos < 0n ? '-' : '+'}${clock}`;
}

const TEXT_COPY: Dialect = {
  booleans: ['f', 't'],
  binary: 'bytea',
  spell: (vector, type) => (type.kind === 'interval' ? mapped(textReader(vector, type), spellInterval) : undefined),
};

function addSizes(sizes: Int32Array, { rows, size, data, words: offsets }: ColumnWriter): void {
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i]!;
    sizes[row]! += data ? size + offsets[row + 1]! - offsets[row]! : size;
  }
}

class RowEncoder {
  /** The first row that is not yet encoded. */
  row = 0;
  private readonly writers: readonly ColumnWriter[];
  /** A row's size, until it is placed. Then its cursor. */
  private readonly cursors: Int32Array;
  /** How many of its rows each writer has written. */
  private readonly written: Int32Array;
  private memory = Buffer.alloc(0);

  constructor(writers: readonly ColumnWriter[], rows: number) {
    const constant = writers.filter((writer) => !writer.data && writer.rows.length === rows);
    this.writers = writers;
    this.cursors = new Int32Array(rows).fill(constant.reduce((sum, { size }) => sum + size, 2 + 4 * writers.length));
    this.written = new Int32Array(writers.length);
    for (const writer of writers) if (!constant.includes(writer)) addSizes(this.cursors, writer);
  }

  next(): Buffer {
    const { cursors } = this;
    let end = this.row;
    let size = 0;
    while (end < cursors.length && size < PIECE_BYTES) size += cursors[end++]!;
    if (size > this.memory.length) this.memory = Buffer.allocUnsafeSlow(size + Math.min(size, PIECE_BYTES));
    // A length of -1 is a NULL.
    const piece = this.memory.subarray(0, size).fill(0xff);
    const view = viewOf(piece);
    for (let at = 0; this.row < end;) at = this.encode(view, at, Math.min(this.row + BLOCK_ROWS, end));
    return piece;
  }

  /** Encodes the rows up to `end`, and gives the position after them. */
  private encode(view: DataView, at: number, end: number): number {
    const { writers, cursors, written } = this;
    for (let { row } = this; row < end; row++) {
      const size = cursors[row]!;
      view.setInt16(at, writers.length);
      cursors[row] = at + 2;
      at += size;
    }
    const block = { view, cursors, skip: 0, from: 0, to: 0 };
    for (let column = 0; column < writers.length; column++, block.skip += 4) {
      const writer = writers[column]!;
      const { rows } = writer;
      let to = rows.length === cursors.length ? end : written[column]!;
      while (to < rows.length && rows[to]! < end) to++;
      block.from = written[column]!;
      block.to = written[column] = to;
      writer.write(writer, block);
    }
    this.row = end;
    return at;
  }
}

function* binaryPieces(rows: number, writers: readonly ColumnWriter[]): Generator<Buffer> {
  yield COPY_HEADER;
  for (const encoder = new RowEncoder(writers, rows); encoder.row < rows;) yield encoder.next();
  yield COPY_TRAILER;
}

/** The data of a COPY FROM for a fitted batch: binary when every column allows it. A piece lasts until the next. */
export function encodeCopy(
  batch: Batch,
  columns: readonly TargetColumn[],
): { format: 'binary' | 'text'; pieces: Iterable<Buffer> } {
  const types = columns.map(({ type }) => type);
  const writers: ColumnWriter[] = [];
  for (const [position, vector] of batch.vectors.entries()) {
    const writer = columnWriter(vector, presentRows(vector, batch.rows), types[position]!);
    if (!writer) return { format: 'text', pieces: encodeDelimited(batch, types, TEXT_COPY) };
    writers.push(writer);
  }
  return { format: 'binary', pieces: binaryPieces(batch.rows, writers) };
}
