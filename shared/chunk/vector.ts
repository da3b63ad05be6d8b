interface Values {
  /** One bit a row, lowest first, set where the row has a value. Left out when no row is NULL. */
  validity?: Uint8Array;
  /** Rows whose value the source could not give, with the cause. They are NULL here, and become bad rows. */
  unreadable?: ReadonlyMap<number, string>;
}

/** A type's fast form: its codec's `width` in little-endian words for each row. A NULL row's words mean nothing. */
export interface FixedVector extends Values {
  form: 'fixed';
  words: Int32Array;
}

/** The bytes of a binary column, or the canonical text of any other, which may be invalid. A NULL row is empty. */
export interface BytesVector extends Values {
  form: 'bytes';
  /** One more than there are rows, from 0 to the length of `data`. */
  offsets: Int32Array;
  data: Buffer;
}

/** One column of a batch, in Arrow's layout. Vectors are shared between batches, and not changed before `recycle`. */
export type Vector = FixedVector | BytesVector;

export function isMissing(validity: Uint8Array | undefined, row: number): boolean {
  return validity !== undefined && (validity[row >> 3]! & (1 << (row & 7))) === 0;
}

export function isNull(vector: Vector, row: number): boolean {
  return isMissing(vector.validity, row);
}

export function allValid(rows: number): Uint8Array {
  return new Uint8Array((rows + 7) >> 3).fill(0xff);
}

export function setMissing(validity: Uint8Array, row: number): void {
  validity[row >> 3]! &= ~(1 << (row & 7));
}

export function presentCount({ validity }: Vector, rows: number): number {
  if (!validity) return rows;
  let count = 0;
  for (let i = 0; i * 8 < rows; i++) {
    // The last byte may have bits to spare.
    const bits = validity[i]! & ((1 << Math.min(8, rows - i * 8)) - 1);
    const pairs = bits - ((bits >> 1) & 0x55);
    const fours = (pairs & 0x33) + ((pairs >> 2) & 0x33);
    count += (fours & 15) + (fours >> 4);
  }
  return count;
}

let counting = new Int32Array(0);

/** The rows that have a value, in order, so that work on a vector can follow its values and not its NULLs. */
export function presentRows(vector: Vector, rows: number): Int32Array {
  const { validity } = vector;
  if (!validity) {
    if (rows > counting.length) counting = new Int32Array(rows + (rows >> 3)).map((_, row) => row);
    return counting.subarray(0, rows);
  }
  const present = new Int32Array(presentCount(vector, rows));
  for (let byte = 0, count = 0; count < present.length; byte++) {
    for (let bits = validity[byte]!; bits !== 0 && count < present.length; bits &= bits - 1)
      present[count++] = byte * 8 + 31 - Math.clz32(bits & -bits);
  }
  return present;
}

export function viewOf(array: ArrayBufferView): DataView {
  return new DataView(array.buffer, array.byteOffset, array.byteLength);
}

export function bufferOf(array: ArrayBufferView): Buffer {
  return Buffer.from(array.buffer, array.byteOffset, array.byteLength);
}

/** Below this length a loop is quicker than a call into the runtime. */
export const SHORT_BYTES = 64;

function copyLong(from: ArrayBufferView, start: number, length: number, to: ArrayBufferView, at: number): void {
  new Uint8Array(to.buffer, to.byteOffset + at, length).set(
    new Uint8Array(from.buffer, from.byteOffset + start, length),
  );
}

/** Gives the position after the copy. */
export function copyBytes(from: Uint8Array, start: number, end: number, to: Uint8Array, at: number): number {
  if (end - start > SHORT_BYTES) copyLong(from, start, end - start, to, at);
  else for (let i = 0; i < end - start; i++) to[at + i] = from[start + i]!;
  return at + end - start;
}

/** For a caller that has views, through which four bytes move at a time. */
export function copyValue(from: DataView, start: number, length: number, to: DataView, at: number): void {
  if (length < 4) {
    for (let i = 0; i < length; i++) to.setUint8(at + i, from.getUint8(start + i));
  } else if (length <= 2 * SHORT_BYTES) {
    const last = length - 4;
    for (let i = 0; i < last; i += 4) to.setInt32(at + i, from.getInt32(start + i, true), true);
    to.setInt32(at + last, from.getInt32(start + last, true), true);
  } else copyLong(from, start, length, to, at);
}
