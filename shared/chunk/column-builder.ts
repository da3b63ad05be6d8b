import { isAscii } from 'node:buffer';
import type { ColumnType } from '../schema/column-type.ts';
import { canonicalText } from './codec/canonical.ts';
import { type Codec, codecOf, isTextual, MAX_FORMATTED } from './codec/codec.ts';
import { floatText, setFloat } from './codec/scalar.ts';
import { setSafeInteger } from './codec/wide.ts';
import { allValid, type BytesVector, copyBytes, isMissing, SHORT_BYTES, type Vector, viewOf } from './vector.ts';

const NO_WORDS = new Int32Array(0);
const NO_BYTES = Buffer.alloc(0);
const NO_VIEW = viewOf(NO_BYTES);

/** Collects one vector. Each row gets exactly one call. */
export class ColumnBuilder {
  readonly type: ColumnType;
  /** Words a row in the fast form, or 0 if the type has none. */
  readonly width: number;
  rows = 0;
  /** The fast form. Without one, the offsets of the values in `data`. */
  words: Int32Array = NO_WORDS;
  /** With a fast form, only the texts that do not fit it. */
  data: Buffer = NO_BYTES;
  view = NO_VIEW;
  used = 0;
  private readonly codec: Codec | undefined;
  /** Whether any bytes are a value as they stand. */
  private readonly verbatim: boolean;
  private capacity = 0;
  private validity: Uint8Array | undefined = undefined;
  private causes: Map<number, string> | undefined = undefined;
  /** For each text that does not fit the fast form: its row, and its end in `data`. */
  private spills: number[] = [];
  /** Room to start with, which the last vector sets for the next. */
  private expectedRows: number;
  private expectedBytes = 0;

  constructor(type: ColumnType, expectedRows = 16) {
    this.type = type;
    this.codec = codecOf(type);
    this.width = this.codec?.width ?? 0;
    this.verbatim = type.kind === 'binary' || isTextual(type);
    this.expectedRows = expectedRows;
  }

  /** Before the first row: takes over the memory of a vector that a builder gave, and that nothing reads any more. */
  reuse(vector: Vector): void {
    this.words = (vector.form === 'fixed' ? vector.words : vector.offsets).subarray(0, 0);
    if (vector.form === 'fixed') return;
    this.data = Buffer.from(vector.data.buffer);
    this.view = viewOf(this.data);
  }

  /** Makes room for more rows, so that a decoder can fill `words` itself. */
  reserveRows(count: number): void {
    if (this.rows + count <= this.capacity) return;
    const { words: old, width } = this;
    const lengthFor = (rows: number): number => (width === 0 ? rows + 1 : rows * width);
    const room = old.buffer.byteLength >> 2;
    this.capacity = Math.max(this.rows + count, this.capacity * 2, this.expectedRows);
    if (lengthFor(this.rows + count) <= room) {
      this.capacity = Math.min(this.capacity, width === 0 ? room - 1 : Math.floor(room / width));
      this.words = new Int32Array(old.buffer, 0, lengthFor(this.capacity)).fill(0, old.length);
    } else {
      this.words = new Int32Array(lengthFor(this.capacity));
      this.words.set(old);
    }
    if (!this.validity) return;
    const validity = allValid(this.capacity);
    validity.set(this.validity);
    this.validity = validity;
  }

  /** Makes room for more bytes after `used`, so that a decoder can fill `data` itself. */
  reserveBytes(count: number): void {
    if (this.used + count <= this.data.length) return;
    const data = Buffer.allocUnsafeSlow(Math.max(this.used + count, this.data.length * 2, this.expectedBytes));
    this.data.copy(data, 0, 0, this.used);
    this.data = data;
    this.view = viewOf(data);
  }

  /** Adds a row in the fast form, and gives its place in `words`, which the call may replace. */
  slot(): number {
    if (this.rows === this.capacity) this.reserveRows(1);
    return this.rows++ * this.width;
  }

  /** Adds a row whose bytes or canonical text were written from `used` to `end`. */
  endValue(end: number): void {
    this.slot();
    this.used = end;
    if (this.width === 0) this.words[this.rows] = end;
    else this.spills.push(this.rows - 1, end);
  }

  /** Makes a run of reserved rows NULL, once the row before them is settled. */
  markNulls(from: number, to: number): void {
    const { words } = this;
    const validity = (this.validity ??= allValid(this.capacity));
    for (let row = from; row < to;) {
      const bits = Math.min(8 - (row & 7), to - row);
      validity[row >> 3]! &= ~(((1 << bits) - 1) << (row & 7));
      row += bits;
    }
    if (this.width === 0) for (let row = from, end = words[from]!; row < to; row++) words[row + 1] = end;
  }

  null(): void {
    this.slot();
    this.markNulls(this.rows - 1, this.rows);
  }

  unreadable(cause: string): void {
    (this.causes ??= new Map()).set(this.rows, cause);
    this.null();
  }

  int32(value: number): void {
    const at = this.slot();
    this.words[at] = value;
  }

  bigint(value: bigint): void {
    const at = this.slot();
    for (let i = 0; i < this.width; i++, value >>= 32n) this.words[at + i] = Number(BigInt.asIntN(32, value));
  }

  number(value: number): void {
    const { type } = this;
    if (type.kind === 'float') {
      const at = this.slot();
      setFloat(this.words, at, this.width, value);
    } else if (type.kind === 'integer' && Number.isSafeInteger(value) && Math.abs(value) < 2 ** (type.bits - 1)) {
      const at = this.slot();
      setSafeInteger(this.words, at, this.width, value);
    } else this.text(floatText(value, 64));
  }

  /** Adds the value only if the fast form takes its text. */
  parse(data: Buffer, start: number, end: number): boolean {
    if (!this.codec) return false;
    const at = this.slot();
    if (this.codec.parse(data, start, end, this.words, at)) return true;
    this.rows--;
    return false;
  }

  /** Adds bytes, or canonical text that does not fit the fast form, as they are. */
  raw(data: Uint8Array, start: number, end: number): void {
    this.reserveBytes(end - start);
    this.endValue(copyBytes(data, start, end, this.data, this.used));
  }

  /** A binary value, or the UTF-8 text of any other. Invalid bytes are kept. */
  bytes(data: Uint8Array, start = 0, end = data.length): void {
    if (this.verbatim) return this.raw(data, start, end);
    this.reserveBytes(end - start);
    const stop = copyBytes(data, start, end, this.data, this.used);
    if (this.parse(this.data, this.used, stop)) return;
    if (isAscii(this.data.subarray(this.used, stop))) this.text(this.data.toString('latin1', this.used, stop));
    else this.endValue(stop);
  }

  /** Canonical text, or a plain variant of it. Text that is no value of the type is kept. */
  text(text: string): void {
    if (this.type.kind === 'binary') return this.hex(text);
    if (this.codec && this.parseText(text)) return;
    const respelled = this.verbatim ? text : (canonicalText(this.type, text) ?? text);
    if (this.codec && respelled !== text && this.parseText(respelled)) return;
    const end = this.write(respelled);
    const broken = end - this.used !== respelled.length && !respelled.isWellFormed();
    if (broken) this.unreadable('the text holds half of a surrogate pair');
    else this.endValue(end);
  }

  /** Gives the vector, and starts the next. */
  finish(): Vector {
    const { rows, used } = this;
    this.reserveRows(Number(rows === 0));
    const values = { validity: this.validity?.subarray(0, (rows + 7) >> 3), unreadable: this.causes };
    let vector: Vector;
    if (this.width === 0) {
      vector = {
        form: 'bytes',
        offsets: this.words.subarray(0, rows + 1),
        data: this.data.subarray(0, used),
        ...values,
      };
    } else if (this.spills.length > 0) vector = { ...this.degrade(this.codec!), ...values };
    else vector = { form: 'fixed', words: this.words.subarray(0, rows * this.width), ...values };
    this.expectedRows = rows + (rows >> 4);
    this.expectedBytes = used + (used >> 4);
    this.rows = this.used = this.capacity = 0;
    this.words = NO_WORDS;
    this.data = NO_BYTES;
    this.view = NO_VIEW;
    this.validity = this.causes = undefined;
    this.spills = [];
    return vector;
  }

  private hex(text: string): void {
    const bytes = Buffer.from(text, 'hex');
    if (bytes.length * 2 === text.length) this.raw(bytes, 0, bytes.length);
    else this.unreadable('the value is not hexadecimal');
  }

  private parseText(text: string): boolean {
    const end = this.write(text);
    return this.parse(this.data, this.used, end);
  }

  /** Writes after `used` without moving it, and gives the end. */
  private write(text: string): number {
    this.reserveBytes(text.length > 65_536 ? Buffer.byteLength(text) : text.length * 3);
    const { data, used } = this;
    if (text.length > SHORT_BYTES / 2) return used + data.write(text, used);
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code > 0x7f) return used + data.write(text, used);
      data[used + i] = code;
    }
    return used + text.length;
  }

  private degrade(codec: Codec): BytesVector {
    const { rows, spills } = this;
    const offsets = new Int32Array(rows + 1);
    const data = Buffer.allocUnsafeSlow(this.used + (rows - spills.length / 2) * MAX_FORMATTED);
    for (let row = 0, spill = 0, end = 0; row < rows; row++) {
      if (spills[spill] === row) {
        end = copyBytes(this.data, spill === 0 ? 0 : spills[spill - 1]!, spills[spill + 1]!, data, end);
        spill += 2;
      } else if (!isMissing(this.validity, row)) end = codec.format(this.words, row * this.width, data, end);
      offsets[row + 1] = end;
    }
    return { form: 'bytes', offsets, data: data.subarray(0, offsets[rows]) };
  }
}
