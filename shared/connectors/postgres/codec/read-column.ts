import { DAY_SECONDS, Moment, setDays } from '../../../chunk/codec/calendar.ts';
import { intervalText } from '../../../chunk/codec/interval.ts';
import { momentText } from '../../../chunk/codec/moment.ts';
import { type Scaling, scalingOf } from '../../../chunk/codec/number.ts';
import { WORD } from '../../../chunk/codec/wide.ts';
import type { ColumnBuilder } from '../../../chunk/column-builder.ts';
import { copyValue } from '../../../chunk/vector.ts';
import { type BargeError, fatalError } from '../../../errors.ts';
import type { ColumnType, TypeOf } from '../../../schema/column-type.ts';
import { readNumeral, readScaled } from './numeric.ts';
import { EPOCH_DAYS, EPOCH_MICROS } from './wire.ts';

/** The values of one column in some rows, NULLs left out: the entries of `fields` from `from` up to `to`. */
export interface Block {
  view: DataView;
  /** Two numbers for each value: its row in the builder, and where the view has its length and then the value. */
  fields: Int32Array;
  from: number;
  to: number;
}

/**
 * Fills rows that the builder has room for, whose count is set afterwards. Hot types have a loop of their own, so that
 * nothing is called through a variable for each value.
 */
export type ColumnReader = (block: Block, builder: ColumnBuilder) => void;

const INT32_MAX = 2 ** 31 - 1;
const INT32_MIN = -(2 ** 31);

function typeChanged(length: number, builder: ColumnBuilder): BargeError {
  return fatalError(
    'type-changed',
    `A column that was planned as ${builder.type.kind} gave a value of ${length} bytes.`,
    'Restart the run if the table was altered.',
  );
}

/** For a value that is added through the builder's own calls. */
function atRow(builder: ColumnBuilder, row: number): ColumnBuilder {
  builder.rows = row;
  return builder;
}

function readInt32({ view, fields, from, to }: Block, builder: ColumnBuilder): void {
  const { words } = builder;
  const date = builder.type.kind === 'date';
  for (let i = from; i < to; i += 2) {
    const row = fields[i]!;
    const at = fields[i + 1]!;
    const length = view.getInt32(at);
    if (length !== 4) throw typeChanged(length, builder);
    const value = view.getInt32(at + 4);
    if (!date) words[row] = value;
    else if (value !== INT32_MAX && value !== INT32_MIN) words[row] = value + EPOCH_DAYS;
    else atRow(builder, row).text(value < 0 ? '-infinity' : 'infinity');
  }
}

/** The last years before 294276 are out of the fast form's reach. */
function lateTimestamp(micros: bigint, type: TypeOf<'timestamp'>): string {
  if (micros === 2n ** 63n - 1n || micros < 0n) return micros < 0n ? '-infinity' : 'infinity';
  const seconds = Number(micros / 1_000_000n);
  const moment = new Moment();
  setDays(moment, Math.floor(seconds / DAY_SECONDS) + EPOCH_DAYS);
  moment.second = seconds % DAY_SECONDS;
  moment.nano = Number(micros % 1_000_000n) * 1000;
  return momentText(type, moment);
}

function readInt64({ view, fields, from, to }: Block, builder: ColumnBuilder): void {
  const { words } = builder;
  const timestamp = builder.type.kind === 'timestamp' ? builder.type : undefined;
  const shiftHigh = timestamp ? Math.floor(EPOCH_MICROS / WORD) : 0;
  const shiftLow = timestamp ? EPOCH_MICROS >>> 0 : 0;
  for (let i = from; i < to; i += 2) {
    const row = fields[i]!;
    const at = fields[i + 1]!;
    const length = view.getInt32(at);
    if (length !== 8) throw typeChanged(length, builder);
    const high = view.getInt32(at + 4);
    const low = view.getUint32(at + 8) + shiftLow;
    words[row * 2] = low;
    words[row * 2 + 1] = high + shiftHigh + Number(low >= WORD);
    if (timestamp && (high >= INT32_MAX - shiftHigh || high === INT32_MIN)) {
      atRow(builder, row).text(lateTimestamp(view.getBigInt64(at + 4), timestamp));
    }
  }
}

function totalLength({ view, fields, from, to }: Block): number {
  let total = 0;
  for (let i = from; i < to; i += 2) total += view.getInt32(fields[i + 1]!);
  return total;
}

function readBytes(block: Block, builder: ColumnBuilder): void {
  const { view, fields, from, to } = block;
  builder.reserveBytes(totalLength(block));
  const { words: offsets, view: into } = builder;
  let { used } = builder;
  for (let i = from; i < to; i += 2) {
    const row = fields[i]!;
    const at = fields[i + 1]!;
    const length = view.getInt32(at);
    copyValue(view, at + 4, length, into, used);
    used += length;
    offsets[row + 1] = used;
  }
  builder.used = used;
}

function readNumerics({ view, fields, from, to }: Block, builder: ColumnBuilder, form: Scaling | undefined): void {
  const { words, width } = builder;
  for (let i = from; i < to; i += 2) {
    const row = fields[i]!;
    const at = fields[i + 1]! + 4;
    const length = view.getInt32(at - 4);
    if (length < 8 || length !== 8 + view.getUint16(at) * 2) throw typeChanged(length, builder);
    if (!form || !readScaled(view, at, form, words, row * width)) readNumeral(view, at, atRow(builder, row));
  }
}

function readEach(size: number, read: (view: DataView, at: number, builder: ColumnBuilder) => void): ColumnReader {
  return ({ view, fields, from, to }, builder) => {
    for (let i = from; i < to; i += 2) {
      const length = view.getInt32(fields[i + 1]!);
      if (length !== size) throw typeChanged(length, builder);
      read(view, fields[i + 1]! + 4, atRow(builder, fields[i]!));
    }
  };
}

const readBoolean = readEach(1, (view, at, builder) => builder.int32(view.getUint8(at)));
const readInt16 = readEach(2, (view, at, builder) => builder.int32(view.getInt16(at)));

const readUuid = readEach(16, (view, at, builder) => {
  const slot = builder.slot();
  for (let i = 0; i < 4; i++) builder.words[slot + i] = view.getInt32(at + i * 4, true);
});

const readInterval = readEach(16, (view, at, builder) => {
  const [micros, days, months] = [view.getBigInt64(at), view.getInt32(at + 8), view.getInt32(at + 12)];
  // Since version 17, the extreme of all three fields is an infinity.
  const endless =
    months === days && micros === (days === INT32_MAX ? 2n ** 63n - 1n : days === INT32_MIN && -(2n ** 63n));
  if (endless) return builder.text(days < 0 ? '-infinity' : 'infinity');
  const text = intervalText({ months: BigInt(months), days: BigInt(days), nanos: micros * 1000n });
  builder.reserveBytes(text.length);
  builder.endValue(builder.used + builder.data.write(text, builder.used, 'latin1'));
});

/** Reads what `selectExpression` selects. A float is read as the integer with its bits. */
export function columnReader(type: ColumnType): ColumnReader {
  switch (type.kind) {
    case 'boolean':
      return readBoolean;
    case 'integer':
    case 'float':
      return { 16: readInt16, 32: readInt32, 64: readInt64 }[type.bits];
    case 'decimal': {
      const form = scalingOf(type);
      return (block, builder) => readNumerics(block, builder, form);
    }
    case 'date':
      return readInt32;
    case 'time':
    case 'timestamp':
      return readInt64;
    case 'interval':
      return readInterval;
    case 'uuid':
      return readUuid;
    default:
      return readBytes;
  }
}
