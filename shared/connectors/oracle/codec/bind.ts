import oracledb from 'oracledb';
import type { TargetColumn } from '../../../chunk/fit.ts';
import { significance } from '../../../chunk/codec/decimal-text.ts';
import { bytesReader, longestValue, mapped, numberReader, type Reader } from '../../../chunk/reader.ts';
import { textsOf } from '../../../chunk/texts.ts';
import type { Vector } from '../../../chunk/vector.ts';
import { parseDeclared } from '../declared.ts';
import { isUnicode, type Server } from '../server.ts';
import { masked, momentSql, momentTexts, toDays, toMonths } from './datetime.ts';
import { splitGeometry } from './geometry.ts';
import { formatOf, parseVector } from './vector.ts';

/** One way to write a column's value in a statement. */
export interface Form {
  /** Each `?` is a bind. */
  sql: string;
  types: oracledb.DbType[];
  /** What each bind of text or bytes takes at most. */
  maxSize?: number;
}

/** A value that Oracle would not store as it is. */
export class Unfit {
  readonly cause: string;

  constructor(cause: string) {
    this.cause = cause;
  }
}

/** How one column of a batch is written. */
export interface Binder {
  /** Gives the bind's value, an array of them if the form has several, or `Unfit`. */
  read: Reader<unknown>;
  forms: Form[];
  /** Which form a value takes, if there are several. */
  formOf?(value: unknown): number;
  /** Oracle wants the binds that may be long after all others. */
  last?: boolean;
}

const { DB_TYPE_VARCHAR: VARCHAR, DB_TYPE_NVARCHAR: NVARCHAR, DB_TYPE_RAW: RAW, DB_TYPE_CLOB: CLOB } = oracledb;
const NULL: Form = { sql: 'NULL', types: [] };
const SCALAR_TEXT = 200;
/** Oracle's functions take no longer string, and it may grow in the database's character set. */
const SHORT_TEXT = 2000;
/** Long to the driver, whichever limit the server told it. */
const LONG_BIND = 32_768;

function single(read: Reader<unknown>, type: oracledb.DbType, maxSize?: number, sql = '?'): Binder {
  return { read, forms: [{ sql, types: [type], maxSize }] };
}

/** A NUMBER has twenty pairs of digits, counted from the point. It would round more, and take the tiniest for zero. */
export function checkNumber(text: string): string | Unfit {
  if (text.length < 40) return text;
  const { digits, exponent } = significance(text);
  if (digits === 0) return '0';
  if (exponent > 126 || exponent < -129) return new Unfit(`${text} is out of range for NUMBER`);
  if (digits + Math.abs(exponent % 2) > 40) return new Unfit(`${text} has more digits than NUMBER keeps`);
  return text.includes('.') ? text.replace(/\.?0+$/, '') : text;
}

/** National text goes through the database's own character set where that neither changes nor outgrows it. */
function textForm(vector: Vector, base: string, server: Server): Form {
  const longest = Math.max(1, longestValue(vector));
  const passes = isUnicode(server) && (base === 'NCLOB' || longest <= server.maxString);
  if (!base.startsWith('N') || passes) return { sql: '?', types: [VARCHAR], maxSize: longest };
  // The driver declares a national bind four times as long as it is, but orders long binds by the plain size.
  const maxSize = longest * 4 > server.maxString ? Math.max(longest, LONG_BIND) : longest;
  return { sql: '?', types: [NVARCHAR], maxSize };
}

/** Bound as a plain string or bytes, a LOB costs no round trip. But an empty bind is NULL. */
function lob(read: Reader<string | Buffer>, form: Form, empty: string): Binder {
  const formOf = (value: string | Buffer | null): number => Number(value?.length === 0);
  return { read, forms: [form, { sql: empty, types: [] }], formOf, last: true };
}

/** A document that the server parses. A long one goes as a temporary LOB, since no function takes a long bind. */
function parsed(read: Reader<string | unknown[] | Unfit>, sql: string, others: oracledb.DbType[] = []): Binder {
  const forms = [VARCHAR, CLOB].map((type) => ({ sql, types: [type, ...others], maxSize: SHORT_TEXT }));
  const formOf = (value: string | [string] | null): number =>
    value === null ? 2 : Number(Buffer.byteLength(typeof value === 'string' ? value : value[0]) > SHORT_TEXT);
  return { read, forms: [...forms, NULL], formOf, last: true };
}

function fileOf(text: string): string[] | Unfit {
  const parts = /^([^/]+)\/(.+)$/s.exec(text)?.slice(1);
  return parts && Buffer.byteLength(text) <= SHORT_TEXT ? parts : new Unfit('a BFILE is written DIRECTORY/file');
}

export function binderOf({ declared, type }: TargetColumn, vector: Vector, rows: number, server: Server): Binder {
  const { base } = parseDeclared(declared);
  if (type.kind === 'float') {
    return single(
      numberReader(vector, type),
      type.bits === 32 ? oracledb.DB_TYPE_BINARY_FLOAT : oracledb.DB_TYPE_BINARY_DOUBLE,
    );
  }
  if (base === 'RAW' || base === 'LONG RAW' || base === 'BLOB') {
    const read = bytesReader(vector, type);
    const raw: Form = { sql: '?', types: [RAW], maxSize: Math.max(1, longestValue(vector)) };
    return base === 'BLOB' ? lob(read, raw, 'EMPTY_BLOB()') : { read, forms: [raw], last: base !== 'RAW' };
  }
  if (type.kind === 'timestamp') {
    return single(mapped(momentTexts(vector, type, rows), masked(type)), VARCHAR, SCALAR_TEXT, momentSql('?', type));
  }
  const text = textsOf(vector, type, rows);
  const or = <T>(change: (text: string) => T | undefined, cause: string): Reader<T | Unfit> =>
    mapped(text, (value) => change(value) ?? new Unfit(cause));
  switch (base) {
    case 'NUMBER':
    case 'FLOAT':
      // The driver binds only doubles and integers as numbers.
      return single(vector.form === 'fixed' ? text : mapped(text, checkNumber), VARCHAR, SCALAR_TEXT, 'TO_NUMBER(?)');
    case 'BOOLEAN':
      return single(
        mapped(text, (value) => value === 'true'),
        oracledb.DB_TYPE_BOOLEAN,
      );
    case 'CLOB':
    case 'NCLOB':
      return lob(text, textForm(vector, base, server), 'EMPTY_CLOB()');
    case 'INTERVAL YEAR TO MONTH':
      return single(or(toMonths, `the interval is too long for ${declared}`), oracledb.DB_TYPE_INTERVAL_YM);
    case 'INTERVAL DAY TO SECOND':
      return single(or(toDays, `the interval is too long for ${declared}`), oracledb.DB_TYPE_INTERVAL_DS);
    case 'XMLTYPE':
      return parsed(
        or((value) => value || undefined, 'an empty text is not XML'),
        'XMLTYPE(?)',
      );
    case 'JSON':
      return parsed(text, '?');
    case 'SDO_GEOMETRY': {
      const read = or(splitGeometry, 'Oracle reads only two dimensions and 15 digits from the text of a geometry');
      return parsed(read, 'SDO_GEOMETRY(?, TO_NUMBER(?))', [VARCHAR]);
    }
    case 'BFILE': {
      const form = { sql: 'BFILENAME(?, ?)', types: [VARCHAR, VARCHAR], maxSize: SHORT_TEXT };
      return { read: mapped(text, fileOf), forms: [form, NULL], formOf: (value) => Number(value === null) };
    }
    case 'VECTOR': {
      const format = formatOf(declared);
      const read = or(
        (value) => parseVector(value, format),
        `the value is not a vector that ${declared} holds exactly`,
      );
      return { ...single(read, oracledb.DB_TYPE_VECTOR), last: true };
    }
    default:
      return { read: text, forms: [textForm(vector, base, server)], last: base === 'LONG' };
  }
}
