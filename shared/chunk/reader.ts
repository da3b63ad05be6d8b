import { isAscii, isUtf8 } from 'node:buffer';
import type { ColumnType } from '../schema/column-type.ts';
import type { Batch } from './batch.ts';
import { codecOf, MAX_FORMATTED } from './codec/codec.ts';
import { getFloat } from './codec/scalar.ts';
import { approximate } from './codec/wide.ts';
import { bufferOf, type BytesVector, isMissing, type Vector } from './vector.ts';

export type Reader<T> = (row: number) => T | null;

function orNull<T>({ validity }: Vector, read: (row: number) => T): Reader<T> {
  return validity ? (row) => (isMissing(validity, row) ? null : read(row)) : read;
}

export function mapped<From, To>(read: Reader<From>, change: (value: From) => To): Reader<To> {
  return (row) => {
    const value = read(row);
    return value === null ? null : change(value);
  };
}

/** Reads a row's bytes, or its canonical text, without allocating. */
export interface Spans {
  data: Buffer;
  /** Of the row last read. */
  start: number;
  /** Gives the end in `data` of a row that is not NULL. The bytes last until the next call. */
  read(row: number): number;
}

export function spansOf(vector: Vector, type: ColumnType): Spans {
  if (vector.form === 'bytes') {
    const { offsets, data } = vector;
    return {
      data,
      start: 0,
      read(row) {
        this.start = offsets[row]!;
        return offsets[row + 1]!;
      },
    };
  }
  const codec = codecOf(type)!;
  const data = Buffer.allocUnsafe(MAX_FORMATTED);
  return { data, start: 0, read: (row) => codec.format(vector.words, row * codec.width, data, 0) };
}

const MAX_SHARED_TEXT = 16 << 20;
const READS_BEFORE_SHARING = 64;

/** Many short values are cheaper cut from one string than decoded one by one. */
function utf8Reader({ offsets, data }: BytesVector): (row: number) => string {
  let whole: string | undefined;
  let reads = 0;
  return (row) => {
    if (++reads === READS_BEFORE_SHARING && data.length <= MAX_SHARED_TEXT && isAscii(data)) {
      whole = data.toString('latin1');
    }
    return whole?.slice(offsets[row], offsets[row + 1]) ?? data.toString('utf8', offsets[row], offsets[row + 1]);
  };
}

/** Canonical text. Only before fitting can bytes be invalid, and show as replacement characters. */
export function textReader(vector: Vector, type: ColumnType): Reader<string> {
  if (vector.form === 'bytes' && type.kind !== 'binary') return orNull(vector, utf8Reader(vector));
  const spans = spansOf(vector, type);
  const encoding = type.kind === 'binary' ? 'hex' : 'latin1';
  return orNull(vector, (row) => {
    const end = spans.read(row);
    return spans.data.toString(encoding, spans.start, end);
  });
}

/** For floats, integers of up to 32 bits, and booleans as 0 and 1. */
export function numberReader(vector: Vector, type: ColumnType): Reader<number> {
  if (vector.form === 'bytes') {
    const read = utf8Reader(vector);
    return orNull(vector, (row) => Number(read(row)));
  }
  const { width } = codecOf(type)!;
  const get = type.kind === 'float' ? getFloat : approximate;
  return orNull(vector, (row) => get(vector.words, row * width, width));
}

/** A binary value, the 16 bytes of a UUID, or UTF-8 text. The result may share the vector's memory. */
export function bytesReader(vector: Vector, type: ColumnType): Reader<Buffer> {
  if (vector.form === 'bytes') {
    return orNull(vector, (row) => vector.data.subarray(vector.offsets[row], vector.offsets[row + 1]));
  }
  const bytes = bufferOf(vector.words);
  if (type.kind === 'uuid') return orNull(vector, (row) => bytes.subarray(row * 16, row * 16 + 16));
  const spans = spansOf(vector, type);
  return orNull(vector, (row) => Buffer.from(spans.data.subarray(0, spans.read(row))));
}

export function isContinuation(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

/** Two invalid values can join into valid bytes, but then the second starts within a character. */
export function isAllUtf8({ offsets, data }: BytesVector): boolean {
  return isAscii(data) || (isUtf8(data) && !offsets.some((at) => at < data.length && isContinuation(data[at]!)));
}

/** In bytes; 0 for a fast form. */
export function longestValue(vector: Vector): number {
  if (vector.form === 'fixed') return 0;
  const { offsets } = vector;
  let longest = 0;
  for (let i = 1; i < offsets.length; i++) longest = Math.max(longest, offsets[i]! - offsets[i - 1]!);
  return longest;
}

export function rowText(batch: Batch, types: readonly ColumnType[], row: number): (string | null)[] {
  return batch.vectors.map((vector, index) => textReader(vector, types[index]!)(row));
}
