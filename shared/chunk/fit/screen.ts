import type { ColumnType, TypeOf, ValueLimits } from '../../schema/column-type.ts';
import { isDigit, MINUS, POINT, ZERO } from '../codec/ascii.ts';
import { DAY_SECONDS, Moment, scanMoment, secondsOf } from '../codec/calendar.ts';
import { codecOf, isTextual } from '../codec/codec.ts';
import { decimalParts } from '../codec/decimal-text.ts';
import { intervalNanos, readInterval } from '../codec/interval.ts';
import { nanoStep, readMoment } from '../codec/moment.ts';
import { getFloat } from '../codec/scalar.ts';
import { approximate } from '../codec/wide.ts';
import { hasZone } from '../conversion.ts';
import { textReader } from '../reader.ts';
import { type BytesVector, type FixedVector, isNull, type Vector } from '../vector.ts';
import { unitsInOne } from './carry.ts';
import type { Fitting, Suspects } from './fitting.ts';
import { screenSizes, screenText } from './screen-text.ts';
import { JULIAN_GAP } from './settle-time.ts';

/** How many digits before the point keep a number of either sign within its bounds. */
function safeWholeDigits({ min, max }: ValueLimits): number {
  const digits = (bound: string | undefined, negative: boolean): number => {
    if (bound === undefined) return Infinity;
    const parts = decimalParts(bound);
    return parts.negative === negative ? parts.whole.length - 1 : -1;
  };
  return Math.min(digits(min, true), digits(max, false));
}

function digitsEnd(data: Buffer, at: number, end: number): number {
  while (at < end && isDigit(data[at]!)) at++;
  return at;
}

function screenNumerals(vector: BytesVector, type: TypeOf<'decimal'>, limits: ValueLimits, suspects: Suspects): void {
  const { offsets, data } = vector;
  const scale = type.precision === undefined ? undefined : (type.scale ?? 0);
  const mostWhole = Math.min(safeWholeDigits(limits), (type.precision ?? Infinity) - (scale ?? 0));
  const mostDigits = (limits.maxDigits ?? Infinity) - (limits.pairedDigits ? 1 : 0);
  for (let row = 0; row < suspects.rows; row++) {
    const end = offsets[row + 1]!;
    const negative = data[offsets[row]!] === MINUS;
    const start = offsets[row]! + Number(negative);
    const point = digitsEnd(data, start, end);
    const fraction = point < end && data[point] === POINT ? digitsEnd(data, point + 1, end) - point - 1 : 0;
    const whole = point - start;
    const canonical =
      whole > 0 &&
      end === (fraction > 0 ? point + 1 + fraction : point) &&
      (data[start] !== ZERO || (whole === 1 && (!negative || data[end - 1] !== ZERO)));
    const fits = whole <= mostWhole && whole + fraction <= mostDigits && fraction <= (scale ?? fraction);
    // An empty value is nearly always a NULL.
    if (!(canonical && fits) && (end > offsets[row]! || !isNull(vector, row))) suspects.add(row);
  }
}

/** A bound in the units of the fast form, to the precision of a double. */
function roughly(type: ColumnType, bound: string): number {
  if (type.kind !== 'date' && type.kind !== 'time' && type.kind !== 'timestamp')
    return Number(bound) * unitsInOne(type);
  const moment = readMoment(type, bound);
  if (!moment) return Number.NaN;
  if (type.kind === 'date') return secondsOf(moment) / DAY_SECONDS;
  return secondsOf(moment) * unitsInOne(type) + (moment.nano * unitsInOne(type)) / 1e9;
}

/** Moves a bound by more than `roughly` and `approximate` can be off. */
function inward(bound: number, direction: 1 | -1): number {
  return Math.abs(bound) < 2 ** 45 ? bound : bound + direction * Math.abs(bound) * 2 ** -45;
}

function screenRange({ words }: FixedVector, type: ColumnType, limits: ValueLimits, suspects: Suspects): void {
  const float = type.kind === 'float';
  const julian = limits.julian && (type.kind === 'date' || type.kind === 'timestamp');
  const special = float && (limits.noNaN || limits.noInfinity || limits.noNegativeZero);
  if (limits.min === undefined && limits.max === undefined && !julian && !special) return;
  const low = limits.min === undefined ? -Number.MAX_VALUE : inward(roughly(type, limits.min), 1);
  const high = limits.max === undefined ? Number.MAX_VALUE : inward(roughly(type, limits.max), -1);
  const gapStart = julian ? inward(roughly(type, JULIAN_GAP.from), -1) : Infinity;
  const gapEnd = julian ? inward(roughly(type, JULIAN_GAP.to), 1) : Infinity;
  const { width } = codecOf(type)!;
  for (let row = 0; row < suspects.rows; row++) {
    const value = float ? getFloat(words, row * width, width) : approximate(words, row * width, width);
    if (!(value >= low && value <= high) || (value >= gapStart && value < gapEnd)) suspects.add(row);
    else if (limits.noNegativeZero && Object.is(value, -0)) suspects.add(row);
  }
}

function screenOffsets(vector: BytesVector, type: TypeOf<'timestamp'>, limits: ValueLimits, suspects: Suspects): void {
  const seconds = (bound: string): number => roughly(type, bound) / unitsInOne(type);
  const calendarStart = seconds(JULIAN_GAP.to) + DAY_SECONDS;
  const low = Math.max(limits.min === undefined ? -Infinity : seconds(limits.min) + 1, calendarStart);
  const high = limits.max === undefined ? Infinity : seconds(limits.max) - 1;
  const step = nanoStep(type.digits);
  const moment = new Moment();
  for (let row = 0; row < suspects.rows; row++) {
    if (isNull(vector, row)) continue;
    const sound = scanMoment(vector.data, vector.offsets[row]!, vector.offsets[row + 1]!, moment) && moment.zoned;
    const second = secondsOf(moment);
    if (!(sound && moment.nano % step === 0 && second > low && second < high)) suspects.add(row);
  }
}

function screenIntervals(vector: BytesVector, type: TypeOf<'interval'>, limits: ValueLimits, suspects: Suspects): void {
  const bounded = limits.min !== undefined || limits.max !== undefined;
  const months = type.fields === 'time' ? '0' : String.raw`-?\d+`;
  const fraction = type.digits > 0 ? String.raw`(?:\.\d{1,${type.digits}})?` : '';
  const time = type.fields === 'months' ? '0DT0' : String.raw`-?\d+DT-?\d+${fraction}`;
  const fits = new RegExp(`^P${months}M${time}S$`);
  const [low, high] = [limits.min, limits.max]
    .map((bound) => readInterval(bound ?? ''))
    .map((bound) => bound && intervalNanos(bound));
  const inBounds = (text: string): boolean => {
    const interval = readInterval(text);
    const nanos = interval && intervalNanos(interval);
    return nanos !== undefined && nanos >= (low ?? nanos) && nanos <= (high ?? nanos);
  };
  const read = textReader(vector, type);
  for (let row = 0; row < suspects.rows; row++) {
    const text = read(row);
    if (text !== null && (!fits.test(text) || (bounded && !inBounds(text)))) suspects.add(row);
  }
}

/** Marks every row of a carried vector that might not fit. Marking a good row, or a NULL, only costs time. */
export function screen(vector: Vector, fitting: Fitting, suspects: Suspects): void {
  const { type, limits = {} } = fitting.column;
  if (vector.form === 'fixed') screenRange(vector, type, limits, suspects);
  else if (isTextual(type)) screenText(vector, fitting, suspects);
  else if (type.kind === 'binary') screenSizes(vector, type, limits, suspects);
  else if (type.kind === 'decimal') screenNumerals(vector, type, limits, suspects);
  else if (type.kind === 'interval' && fitting.from.kind === 'interval')
    screenIntervals(vector, type, limits, suspects);
  else if (type.kind === 'timestamp' && hasZone(fitting.from)) screenOffsets(vector, type, limits, suspects);
  else suspects.addAll();
}
