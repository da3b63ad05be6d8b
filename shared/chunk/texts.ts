import type { ColumnType } from '../schema/column-type.ts';
import { type Codec, codecOf, MAX_FORMATTED } from './codec/codec.ts';
import { type Reader, textReader } from './reader.ts';
import { isMissing, type Vector } from './vector.ts';

const BLOCK_ROWS = 256;
const spelled = Buffer.allocUnsafeSlow(BLOCK_ROWS * MAX_FORMATTED);

/** Like `textReader`, and quicker for rows that are read in order: a block of them is cut from one string. */
export function textsOf(vector: Vector, type: ColumnType, rows: number, codec: Codec = codecOf(type)!): Reader<string> {
  if (vector.form === 'bytes') return textReader(vector, type);
  const { words, validity } = vector;
  const offsets = new Int32Array(BLOCK_ROWS + 1);
  let first = -BLOCK_ROWS;
  let block = '';
  const spellFrom = (from: number): void => {
    let end = 0;
    for (let row = from, to = Math.min(rows, from + BLOCK_ROWS); row < to; row++) {
      if (!isMissing(validity, row)) end = codec.format(words, row * codec.width, spelled, end);
      offsets[row - from + 1] = end;
    }
    first = from;
    block = spelled.toString('latin1', 0, end);
  };
  return (row) => {
    if (isMissing(validity, row)) return null;
    if (row < first || row >= first + BLOCK_ROWS) spellFrom(row);
    return block.slice(offsets[row - first], offsets[row - first + 1]);
  };
}
