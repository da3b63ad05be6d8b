import type { ColumnType } from '../../schema/column-type.ts';
import { POINT, writeHex } from '../codec/ascii.ts';
import { DAY_SECONDS } from '../codec/calendar.ts';
import { codecOf, isTextual } from '../codec/codec.ts';
import { setTicks, ticksPerSecond } from '../codec/moment.ts';
import { getFloat } from '../codec/scalar.ts';
import { rewidth } from '../codec/wide.ts';
import { ColumnBuilder } from '../column-builder.ts';
import { hasZone, holdsAll } from '../conversion.ts';
import { spansOf } from '../reader.ts';
import { bufferOf, type FixedVector, isNull, type Vector, viewOf } from '../vector.ts';
import type { Fitting, Suspects } from './fitting.ts';

/** Adds a row to the builder and gives true, or does neither. */
type Mover = (row: number) => boolean;

/** What 1 stands for in a type's fast form. */
export function unitsInOne(type: ColumnType): number {
  if (type.kind === 'decimal') return 10 ** Math.max(type.scale ?? 0, 0);
  return type.kind === 'time' || type.kind === 'timestamp' ? ticksPerSecond(type) : 1;
}

function floatMover(vector: FixedVector, width: number, builder: ColumnBuilder): Mover {
  return (row) => {
    const value = getFloat(vector.words, row * width, width);
    const exact = builder.width === 2 || Object.is(Math.fround(value), value);
    if (exact) builder.number(value);
    return exact;
  };
}

function midnightMover({ words: days }: FixedVector, builder: ColumnBuilder): Mover {
  const perSecond = unitsInOne(builder.type);
  return (row) => {
    const at = builder.slot();
    const fits = setTicks(builder.words, at, days[row]! * DAY_SECONDS, 0, perSecond);
    if (!fits) builder.rows--;
    return fits;
  };
}

function uuidMover(vector: Vector, builder: ColumnBuilder): Mover {
  if (vector.form === 'fixed') {
    const bytes = bufferOf(vector.words);
    return (row) => {
      builder.raw(bytes, row * 16, row * 16 + 16);
      return true;
    };
  }
  const view = viewOf(vector.data);
  return (row) => {
    const start = vector.offsets[row]!;
    if (builder.width === 0 || vector.offsets[row + 1]! - start !== 16) return false;
    const at = builder.slot();
    for (let i = 0; i < 4; i++) builder.words[at + i] = view.getInt32(start + i * 4, true);
    return true;
  };
}

/** The longest numeral that surely means the same as a float and as a decimal. */
function plainLength(type: ColumnType): number {
  if (type.kind !== 'float') return Infinity;
  return type.bits === 32 ? 6 : 15;
}

const LETTER_E = 0x65;

/** A letter in either case, or the point. */
function holds(data: Buffer, start: number, end: number, sought: number): boolean {
  for (let i = start; i < end; i++) if ((data[i]! | 0x20) === sought) return true;
  return false;
}

function textMover(vector: Vector, from: ColumnType, builder: ColumnBuilder): Mover {
  const to = builder.type;
  const asDigit = from.kind === 'boolean' && !isTextual(to);
  const spans = spansOf(vector, asDigit ? { kind: 'integer', bits: 32 } : from);
  const longest = isTextual(to) ? Infinity : Math.min(plainLength(from), plainLength(to));
  return (row) => {
    const end = spans.read(row);
    const { data, start } = spans;
    // A float that is not whole stands for its shortest text, however long that is.
    if (end - start > longest && !(from.kind === 'float' && holds(data, start, end, POINT))) return false;
    if (to.kind === 'float' && holds(data, start, end, LETTER_E)) return false;
    if (builder.width > 0) return builder.parse(data, start, end);
    builder.raw(data, start, end);
    return true;
  };
}

function hexMover(vector: Vector, from: ColumnType, builder: ColumnBuilder): Mover {
  const spans = spansOf(vector, from);
  return (row) => {
    const end = spans.read(row);
    builder.reserveBytes((end - spans.start) * 2);
    let at = builder.used;
    for (let i = spans.start; i < end; i++) at = writeHex(builder.data, at, spans.data[i]!);
    builder.endValue(at);
    return true;
  };
}

function moverOf(vector: Vector, from: ColumnType, builder: ColumnBuilder): Mover {
  const to = builder.type;
  if (from.kind === 'float' && to.kind === 'float') {
    return vector.form === 'fixed' ? floatMover(vector, from.bits / 32, builder) : () => false;
  }
  if (from.kind === 'binary') return to.kind === 'uuid' ? uuidMover(vector, builder) : hexMover(vector, from, builder);
  if (from.kind === 'uuid' && to.kind === 'binary') return uuidMover(vector, builder);
  // Only a closer look tells whether a text has the offset that an instant needs.
  if (hasZone(to) && !hasZone(from)) return () => false;
  if (from.kind === 'date' && to.kind === 'timestamp' && vector.form === 'fixed') return midnightMover(vector, builder);
  return textMover(vector, from, builder);
}

function sharesBytes(from: ColumnType, to: ColumnType): boolean {
  if (from.kind === 'binary') return to.kind === 'binary';
  if (to.kind === 'decimal') return from.kind !== 'float';
  return from.kind !== 'uuid' || to.kind !== 'binary';
}

/** Puts a vector in the form of the target's type, as it is where that can be. Rows that it cannot move are suspects. */
export function carry(vector: Vector, { from, column: { type: to } }: Fitting, suspects: Suspects): Vector {
  const { rows } = suspects;
  const width = codecOf(to)?.width ?? 0;
  if (vector.form === 'bytes' && width === 0 && sharesBytes(from, to)) return vector;
  if (vector.form === 'fixed' && holdsAll(from, to) && unitsInOne(from) === unitsInOne(to)) {
    const sourceWidth = codecOf(from)!.width;
    if (width === sourceWidth) return vector;
    if (width > sourceWidth && to.kind !== 'float')
      return { ...vector, words: rewidth(vector.words, sourceWidth, width) };
  }
  const builder = new ColumnBuilder(to, rows);
  const move = moverOf(vector, from, builder);
  for (let row = 0; row < rows; row++) {
    if (isNull(vector, row)) builder.null();
    else if (!move(row)) {
      builder.null();
      suspects.add(row);
    }
  }
  return builder.finish();
}
