import { readInterval } from '../../../chunk/codec/interval.ts';
import { type Scaling, scalingOf } from '../../../chunk/codec/number.ts';
import { WORD } from '../../../chunk/codec/wide.ts';
import { ColumnBuilder } from '../../../chunk/column-builder.ts';
import {
  type BytesVector,
  copyValue,
  type FixedVector,
  isMissing,
  type Vector,
  viewOf,
} from '../../../chunk/vector.ts';
import type { ColumnType } from '../../../schema/column-type.ts';
import { groupsNeeded, NUMERIC_HEAD, writeNumeral, writeScaled } from './numeric.ts';
import { EPOCH_DAYS, EPOCH_MICROS } from './wire.ts';

/** Some rows of one column: those of its `rows` from `from` up to `to`. */
export interface Block {
  view: DataView;
  /** For each row of the batch, where its next field would go if it were the first. */
  cursors: Int32Array;
  /** The lengths of the fields before this one. */
  skip: number;
  from: number;
  to: number;
}

/** A vector with how it is written. All have one shape, and no closure, which would be compiled anew for each batch. */
export interface ColumnWriter {
  write: (column: ColumnWriter, block: Block) => void;
  /** The rows that have a value. The others are not written: the memory starts out as NULLs. */
  rows: Int32Array;
  /** The fast form, or with `data` the offsets in it. */
  words: Int32Array;
  data: DataView | undefined;
  /** What each value takes, besides its length and its share of `data`. */
  size: number;
  /** What to take from each value. */
  epoch: number;
  form: Scaling | undefined;
}

function writerOf(
  vector: Vector,
  rows: Int32Array,
  write: ColumnWriter['write'],
  size: number,
  epoch = 0,
  form?: Scaling,
): ColumnWriter {
  const data = vector.form === 'bytes' ? viewOf(vector.data) : undefined;
  const words = vector.form === 'bytes' ? vector.offsets : vector.words;
  return { write, rows, words, data, size, epoch, form };
}

/** Writes a field's length and moves its row's cursor. Gives where the value goes. */
function open(view: DataView, cursors: Int32Array, row: number, skip: number, size: number): number {
  const cursor = cursors[row]!;
  cursors[row] = cursor + size;
  view.setInt32(cursor + skip, size);
  return cursor + skip + 4;
}

function writeInt32({ words, rows, size, epoch }: ColumnWriter, { view, cursors, skip, from, to }: Block): void {
  const shift = epoch | 0;
  for (let i = from; i < to; i++) {
    const row = rows[i]!;
    const at = open(view, cursors, row, skip, size);
    if (size === 4) view.setInt32(at, words[row]! - shift);
    else if (size === 2) view.setInt16(at, words[row]!);
    else view.setInt8(at, words[row]!);
  }
}

function writeInt64({ words, rows, epoch }: ColumnWriter, { view, cursors, skip, from, to }: Block): void {
  const shiftHigh = (epoch / WORD) | 0;
  const shiftLow = epoch >>> 0;
  for (let i = from; i < to; i++) {
    const row = rows[i]!;
    const at = open(view, cursors, row, skip, 8);
    const low = words[row * 2]! >>> 0;
    const high = words[row * 2 + 1]! - shiftHigh - Number(low < shiftLow);
    // The earliest timestamps must stay out of the server's range, and not wrap round into its last years.
    view.setInt32(at, shiftHigh === 0 ? high : Math.max(high, 1 - 2 ** 31));
    view.setInt32(at + 4, low - shiftLow);
  }
}

function writeUuids({ words, rows }: ColumnWriter, { view, cursors, skip, from, to }: Block): void {
  for (let i = from; i < to; i++) {
    const row = rows[i]!;
    const at = open(view, cursors, row, skip, 16);
    for (let word = 0; word < 4; word++) view.setInt32(at + word * 4, words[row * 4 + word]!, true);
  }
}

function writeNumerics({ words, rows, size, form }: ColumnWriter, { view, cursors, skip, from, to }: Block): void {
  const groups = (size - NUMERIC_HEAD) >> 1;
  for (let i = from; i < to; i++) {
    const row = rows[i]!;
    writeScaled(view, open(view, cursors, row, skip, size), form!, groups, words, row * form!.width);
  }
}

/** A size of 1 is for the version byte that makes a text into jsonb. */
function writeBytes(
  { words: offsets, data, rows, size }: ColumnWriter,
  { view, cursors, skip, from, to }: Block,
): void {
  for (let i = from; i < to; i++) {
    const row = rows[i]!;
    const start = offsets[row]!;
    const length = offsets[row + 1]! - start;
    const at = open(view, cursors, row, skip, size + length);
    if (size === 1) view.setUint8(at, 1);
    copyValue(data!, start, length, view, at + size);
  }
}

function writeInterval(data: Buffer, start: number, end: number, builder: ColumnBuilder): boolean {
  const interval = readInterval(data.toString('latin1', start, end));
  if (!interval) return false;
  const { months, days, nanos } = interval;
  const micros = nanos / 1000n;
  if (
    BigInt.asIntN(64, micros) !== micros ||
    BigInt.asIntN(32, days) !== days ||
    BigInt.asIntN(32, months) !== months
  ) {
    return false;
  }
  builder.reserveBytes(16);
  const at = builder.data.writeBigInt64BE(micros, builder.used);
  builder.endValue(builder.data.writeInt32BE(Number(months), builder.data.writeInt32BE(Number(days), at)));
  return true;
}

/** Converts canonical text to the wire's form first, since a row's size must be known before it is written. */
function convertingWriter(
  { offsets, data, validity }: BytesVector,
  rows: Int32Array,
  convert: typeof writeNumeral,
): ColumnWriter | undefined {
  const builder = new ColumnBuilder({ kind: 'binary' }, offsets.length);
  builder.reserveBytes(data.length + NUMERIC_HEAD * offsets.length);
  for (let row = 0; row < offsets.length - 1; row++) {
    if (isMissing(validity, row)) builder.null();
    else if (!convert(data, offsets[row]!, offsets[row + 1]!, builder)) return undefined;
  }
  return writerOf(builder.finish(), rows, writeBytes, 0);
}

function fixedWriter(vector: FixedVector, rows: Int32Array, type: ColumnType): ColumnWriter | undefined {
  switch (type.kind) {
    case 'boolean':
      return writerOf(vector, rows, writeInt32, 1);
    case 'integer':
    case 'float':
      return writerOf(vector, rows, type.bits === 64 ? writeInt64 : writeInt32, type.bits >> 3);
    case 'decimal': {
      const form = scalingOf(type)!;
      return writerOf(vector, rows, writeNumerics, NUMERIC_HEAD + groupsNeeded(vector.words, rows, form) * 2, 0, form);
    }
    case 'date':
      return writerOf(vector, rows, writeInt32, 4, EPOCH_DAYS);
    case 'time':
    case 'timestamp':
      return type.digits > 6
        ? undefined
        : writerOf(vector, rows, writeInt64, 8, type.kind === 'time' ? 0 : EPOCH_MICROS);
    default:
      return writerOf(vector, rows, writeUuids, 16);
  }
}

/** Undefined if the column has to go as text. Binary xml would be read in the encoding that it declares. */
export function columnWriter(vector: Vector, rows: Int32Array, type: ColumnType): ColumnWriter | undefined {
  if (vector.form === 'fixed') return fixedWriter(vector, rows, type);
  if (type.kind === 'text' || type.kind === 'binary') return writerOf(vector, rows, writeBytes, 0);
  if (type.kind === 'json') return writerOf(vector, rows, writeBytes, type.normalized ? 1 : 0);
  if (type.kind === 'decimal') return convertingWriter(vector, rows, writeNumeral);
  return type.kind === 'interval' ? convertingWriter(vector, rows, writeInterval) : undefined;
}
