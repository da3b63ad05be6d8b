import oracledb from 'oracledb';
import { type Codec, codecOf } from '../../../chunk/codec/codec.ts';
import { intervalNanos, readInterval, SECOND_NANOS } from '../../../chunk/codec/interval.ts';
import type { Reader } from '../../../chunk/reader.ts';
import { textsOf } from '../../../chunk/texts.ts';
import type { Vector } from '../../../chunk/vector.ts';
import type { TypeOf } from '../../../schema/column-type.ts';

// Dates and timestamps travel as text, because the driver's Date cuts them to milliseconds and shifts them.

export type Timestamp = TypeOf<'timestamp'>;

const DATE_MASK = 'SYYYY-MM-DD HH24:MI:SS';
const MIDNIGHT = Buffer.from(' 00:00:00');

function isDate({ digits, zone }: Timestamp): boolean {
  return digits === 0 && zone === 'none';
}

export function timestampMask(digits: number, zoned: boolean): string {
  return DATE_MASK + (digits > 0 ? `.FF${digits}` : '') + (zoned ? 'TZH:TZM' : '');
}

/** The SQL that reads a value from `text`, which is a bind or a literal in the form that `masked` gives. */
export function momentSql(text: string, type: Timestamp): string {
  if (type.zone !== 'none') return `TO_TIMESTAMP_TZ(${text}, '${timestampMask(9, true)}')`;
  return isDate(type) ? `TO_DATE(${text}, '${DATE_MASK}')` : `TO_TIMESTAMP(${text}, '${timestampMask(9, false)}')`;
}

/** The S of SYYYY is a blank, or a minus for BC. */
export function fromMasked(text: string): string {
  if (text.charCodeAt(0) === 45) return `${text.slice(1)} BC`;
  return text.charCodeAt(0) === 32 ? text.slice(1) : text;
}

function toMasked(canonical: string): string {
  return canonical.endsWith(' BC') ? `-${canonical.slice(0, -3)}` : canonical;
}

/** With no fraction before it, Oracle would take the offset's sign for the point. */
function toMaskedZoned(canonical: string): string {
  const text = toMasked(canonical);
  return text.includes('.') ? text : text.replace(/(?=[+-]\d\d:\d\d$)/, '.0');
}

export function masked({ zone }: Timestamp): (canonical: string) => string {
  return zone === 'none' ? toMasked : toMaskedZoned;
}

function withoutMidnight(codec: Codec): Codec {
  const format: Codec['format'] = (words, at, out, position) => {
    const end = codec.format(words, at, out, position);
    const time = end - MIDNIGHT.length;
    for (let i = MIDNIGHT.length - 1; i >= 0; i--) if (out[time + i] !== MIDNIGHT[i]) return end;
    return time;
  };
  return { ...codec, format };
}

/** A column's texts for `masked`. TO_DATE takes a missing time for midnight, and a short bind costs the driver less. */
export function momentTexts(vector: Vector, type: Timestamp, rows: number): Reader<string> {
  return textsOf(vector, type, rows, isDate(type) ? withoutMidnight(codecOf(type)!) : undefined);
}

export function fromMonths({ years = 0, months = 0 }: oracledb.IntervalYM): string {
  return `P${years * 12 + months}M0DT0S`;
}

export function fromDays({ days = 0, hours = 0, minutes = 0, seconds = 0, fseconds = 0 }: oracledb.IntervalDS): string {
  const whole = hours * 3600 + minutes * 60 + seconds;
  const sign = whole < 0 || fseconds < 0 ? '-' : '';
  return `P0M${days}DT${sign}${Math.abs(whole)}.${String(Math.abs(fseconds)).padStart(9, '0')}S`;
}

/** Undefined past nine digits of years, Oracle's limit. */
export function toMonths(canonical: string): oracledb.IntervalYM | undefined {
  const total = Number(readInterval(canonical)?.months);
  const years = Math.trunc(total / 12);
  return Math.abs(years) < 1e9 ? Object.assign(new oracledb.IntervalYM(), { years, months: total % 12 }) : undefined;
}

/** Oracle keeps one sign for all fields, and under 24 hours beside the days. Undefined past nine digits of days. */
export function toDays(canonical: string): oracledb.IntervalDS | undefined {
  const interval = readInterval(canonical);
  if (!interval) return undefined;
  const nanos = intervalNanos(interval);
  const whole = Number(nanos / SECOND_NANOS);
  const days = Math.trunc(whole / 86_400);
  if (Math.abs(days) >= 1e9) return undefined;
  const [hours, minutes] = [Math.trunc(whole / 3600) % 24, Math.trunc(whole / 60) % 60];
  const fseconds = Number(nanos % SECOND_NANOS);
  return Object.assign(new oracledb.IntervalDS(), { days, hours, minutes, seconds: whole % 60, fseconds });
}
