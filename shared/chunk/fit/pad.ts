import { isAscii } from 'node:buffer';
import type { TypeOf } from '../../schema/column-type.ts';
import { isDigit, POINT, SPACE, ZERO } from '../codec/ascii.ts';
import type { TargetColumn } from '../fit.ts';
import { type BytesVector, copyBytes, isNull, type Vector } from '../vector.ts';
import { countCharacters } from './screen-text.ts';

/** Adds as many of the byte to each value as `counts` says. */
function extended(vector: BytesVector, counts: Int32Array, filler: number): BytesVector {
  const added = counts.reduce((sum, count) => sum + count, 0);
  if (added === 0) return vector;
  const { offsets: source, data: bytes } = vector;
  const offsets = new Int32Array(counts.length + 1);
  const data = Buffer.alloc(bytes.length + added, filler);
  for (let row = 0; row < counts.length; row++) {
    offsets[row + 1] = copyBytes(bytes, source[row]!, source[row + 1]!, data, offsets[row]!) + counts[row]!;
  }
  return { ...vector, offsets, data };
}

function withBlanks(vector: BytesVector, type: TypeOf<'text'>, maxBytes = Infinity): BytesVector {
  const { offsets, data } = vector;
  const { length = 0, inBytes } = type;
  const rows = offsets.length - 1;
  // No value is too long by now, so these can only be full.
  if (data.length === rows * length && (inBytes || isAscii(data))) return vector;
  const blanks = new Int32Array(rows);
  for (let row = 0; row < rows; row++) {
    const size = offsets[row + 1]! - offsets[row]!;
    const used = inBytes ? size : countCharacters(data, offsets[row]!, offsets[row + 1]!);
    if (!isNull(vector, row)) blanks[row] = Math.max(Math.min(length - used, maxBytes - size), 0);
  }
  return extended(vector, blanks, SPACE);
}

function withZeros(vector: BytesVector, scale: number): BytesVector {
  const { offsets, data } = vector;
  const counts = new Int32Array(offsets.length - 1);
  for (let row = 0; row < counts.length; row++) {
    const [start, end] = [offsets[row]!, offsets[row + 1]!];
    let digits = end;
    while (digits > start && isDigit(data[digits - 1]!)) digits--;
    // NULL and NaN end in no digit.
    if (digits < end) counts[row] = digits > start && data[digits - 1] === POINT ? scale - (end - digits) : scale + 1;
  }
  const padded = extended(vector, counts, ZERO);
  for (let row = 0; row < counts.length; row++) {
    if (counts[row]! > scale) padded.data[padded.offsets[row + 1]! - scale - 1] = POINT;
  }
  return padded;
}

/** Fills out values that fit: a CHAR to its length, and a decimal with no fast form to its scale. */
export function pad(vector: Vector, { type, limits }: TargetColumn): Vector {
  if (vector.form === 'fixed') return vector;
  if (type.kind === 'text' && type.padded) return withBlanks(vector, type, limits?.maxBytes);
  const scale = type.kind === 'decimal' && type.precision !== undefined ? (type.scale ?? 0) : 0;
  return scale > 0 ? withZeros(vector, scale) : vector;
}
