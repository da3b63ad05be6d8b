import type { ColumnType } from '../schema/column-type.ts';
import type { Batch } from './batch.ts';
import { BACKSLASH, writeAscii, writeHex } from './codec/ascii.ts';
import { type Codec, codecOf, MAX_FORMATTED } from './codec/codec.ts';
import { ColumnBuilder } from './column-builder.ts';
import { mapped, type Reader, textReader } from './reader.ts';
import { type BytesVector, copyValue, isMissing, type Vector, viewOf } from './vector.ts';

/** How an engine differs from canonical text. */
export interface Dialect {
  booleans: readonly [no: string, yes: string];
  /** Escaped bytes, hexadecimal digits, or those after `\x`. */
  binary: 'raw' | 'hex' | 'bytea';
  /** Instants are written in UTC without `+00:00`. */
  bareInstants?: boolean;
  /** For types that need another spelling. This costs a string or two a value. */
  spell?: (vector: Vector, type: ColumnType) => Reader<string> | undefined;
}

const TAB = 0x09;
const NEWLINE = 0x0a;
const PIECE_BYTES = 128 << 10;

/** For each byte that needs one, the letter after its backslash. */
const ESCAPES = new Uint8Array(256);
for (const [byte, letter] of Object.entries({ '\0': '0', '\t': 't', '\n': 'n', '\r': 'r', '\\': '\\' })) {
  ESCAPES[byte.charCodeAt(0)] = letter.charCodeAt(0);
}
const ESCAPED = [...ESCAPES.keys()].filter((byte) => ESCAPES[byte] !== 0);

/** Every field has the same shape, which keeps the loop over them quick. */
interface Field {
  validity: Uint8Array | undefined;
  codec: Codec | undefined;
  /** The fast form, or without a codec the offsets in `data`. */
  words: Int32Array;
  data: Buffer | undefined;
  /** The same bytes, if they are written as they are. */
  verbatim: DataView | undefined;
  /** For hexadecimal digits, what precedes them. */
  hexPrefix: string | undefined;
}

function respelled(read: Reader<string>, rows: number): BytesVector {
  const builder = new ColumnBuilder({ kind: 'text' }, rows);
  for (let row = 0; row < rows; row++) {
    const text = read(row);
    if (text === null) builder.null();
    else builder.text(text);
  }
  return builder.finish() as BytesVector;
}

function fieldOf(given: Vector, rows: number, type: ColumnType, dialect: Dialect): Field {
  const bare = dialect.bareInstants && type.kind === 'timestamp' && type.zone === 'instant';
  const unzoned =
    bare && given.form === 'bytes' ? mapped(textReader(given, type), (text) => text.replace('+00:00', '')) : undefined;
  const spell = dialect.spell?.(given, type) ?? unzoned;
  const vector = spell ? respelled(spell, rows) : given;
  const { validity } = vector;
  if (vector.form === 'bytes') {
    const hex = type.kind === 'binary' && !spell && dialect.binary !== 'raw';
    const hexPrefix = hex ? (dialect.binary === 'bytea' ? String.raw`\\x` : '') : undefined;
    const { offsets, data } = vector;
    const verbatim = hex || ESCAPED.some((byte) => data.includes(byte)) ? undefined : viewOf(data);
    return { validity, codec: undefined, words: offsets, data, verbatim, hexPrefix };
  }
  const codec = { ...codecOf(bare ? { ...type, zone: 'none' } : type)! };
  if (type.kind === 'boolean') {
    codec.format = (words, at, out, position) => writeAscii(out, position, dialect.booleans[words[at] === 0 ? 0 : 1]);
  }
  return { validity, codec, words: vector.words, data: undefined, verbatim: undefined, hexPrefix: undefined };
}

/** Writes at most two bytes for each that it is given. */
function writeBytes(data: Buffer, start: number, end: number, hex: boolean, out: Buffer, at: number): number {
  if (hex) {
    for (let i = start; i < end; i++) at = writeHex(out, at, data[i]!);
    return at;
  }
  for (let i = start; i < end; i++) {
    const byte = data[i]!;
    const letter = ESCAPES[byte]!;
    if (letter !== 0) out[at++] = BACKSLASH;
    out[at++] = letter === 0 ? byte : letter;
  }
  return at;
}

/** Fills pieces of a bounded size, however long a value is. */
class Writer {
  private readonly fields: Field[];
  private readonly rows: number;
  row = 0;
  private column = 0;
  /** How much of the present value the pieces before hold. */
  private written = 0;

  constructor(fields: Field[], rows: number) {
    this.fields = fields;
    this.rows = rows;
  }

  next(): Buffer {
    const { fields, rows } = this;
    const out = Buffer.allocUnsafe(PIECE_BYTES + 2 * MAX_FORMATTED);
    const view = viewOf(out);
    let { row, column } = this;
    let at = 0;
    while (row < rows && at < PIECE_BYTES) {
      const { validity, codec, words, data, verbatim, hexPrefix } = fields[column]!;
      if (isMissing(validity, row)) at = writeAscii(out, at, '\\N');
      else if (codec) at = codec.format(words, row * codec.width, out, at);
      else {
        const start = words[row]! + this.written;
        const end = Math.min(words[row + 1]!, start + ((PIECE_BYTES - at) >> 1) + 1);
        if (hexPrefix && this.written === 0) at = writeAscii(out, at, hexPrefix);
        if (verbatim) copyValue(verbatim, start, end - start, view, at);
        at = verbatim ? at + end - start : writeBytes(data!, start, end, hexPrefix !== undefined, out, at);
        this.written = end === words[row + 1] ? 0 : end - words[row]!;
        if (this.written > 0) continue;
      }
      out[at++] = ++column < fields.length ? TAB : NEWLINE;
      if (column < fields.length) continue;
      column = 0;
      row++;
    }
    this.row = row;
    this.column = column;
    return out.subarray(0, at);
  }
}

/** A batch as lines of tab-separated values, with backslash escapes and `\N` for NULL. A piece can end anywhere. */
export function* encodeDelimited(batch: Batch, types: readonly ColumnType[], dialect: Dialect): Generator<Buffer> {
  const fields = batch.vectors.map((vector, i) => fieldOf(vector, batch.rows, types[i]!, dialect));
  const writer = new Writer(fields, batch.rows);
  while (writer.row < batch.rows) yield writer.next();
}
