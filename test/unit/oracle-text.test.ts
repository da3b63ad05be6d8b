import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkNumber, Unfit } from '../../shared/connectors/oracle/codec/bind.ts';
import { geometryText, splitGeometry } from '../../shared/connectors/oracle/codec/geometry.ts';
import { parseVector, vectorText } from '../../shared/connectors/oracle/codec/vector.ts';
import { attributesOf } from '../../shared/connectors/oracle/connect.ts';
import { classify } from '../../shared/connectors/oracle/errors.ts';
import { lowestOffset } from '../../shared/connectors/oracle/source/activity.ts';
import { cutExtents } from '../../shared/connectors/oracle/source/rowid.ts';
import { restartOf } from '../../shared/connectors/oracle/target/counters.ts';

describe('connecting', () => {
  const login = { host: 'db', port: '1521', user: 'app', password: 'p$@%' };

  test('names a service or a SID in a descriptor', () => {
    const address = '(DESCRIPTION=(ADDRESS=(PROTOCOL=tcp)(HOST=db)(PORT=1521))';
    expect(attributesOf({ ...login, service_name: 'x' }).connectString).toBe(
      `${address}(CONNECT_DATA=(SERVICE_NAME=x)))`,
    );
    expect(attributesOf({ ...login, sid: 'ORCL' }).connectString).toBe(`${address}(CONNECT_DATA=(SID=ORCL)))`);
    expect(() => attributesOf({ ...login, sid: 'a)(b' })).toThrow(/bracket/);
    expect(() => attributesOf(login)).toThrow(/neither a service nor a SID/);
  });

  test('turns TLS on for a wallet, and finds an alias beside it', () => {
    const wallet = { ...login, wallet_location: '/w', wallet_password: 'w' };
    expect(attributesOf({ ...wallet, sid: 'A' }).connectString).toContain('(PROTOCOL=tcps)');
    expect(attributesOf({ ...wallet, sid: 'A', client_library: '/c' }).connectString).toContain(
      'MY_WALLET_DIRECTORY="/w"',
    );
    expect(attributesOf({ ...wallet, connect_string: 'dw_high' })).toMatchObject({
      connectString: 'dw_high',
      configDir: '/w',
      walletLocation: '/w',
      walletPassword: 'w',
    });
  });

  test('logs in as a proxy, or as the operating system user', () => {
    expect(attributesOf({ ...login, sid: 'A', proxy_client_name: 'hr' }).user).toBe('app[hr]');
    const external = attributesOf({ connect_string: 'dw', auth_type: 'os', proxy_client_name: 'hr' });
    expect([external.externalAuth, external.user, external.password]).toEqual([true, '[hr]', undefined]);
  });

  test.each(['NJS-138', 'NJS-533', 'NJS-116'])('points to Thick mode after %s', (code) => {
    expect(classify(Object.assign(new Error(`${code}: no`), { code }))).toMatchObject({
      kind: 'usage',
      hint: expect.stringContaining('client_library'),
    });
  });
});

describe('ROWID cuts', () => {
  const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
  const valueOf = (text: string) => text.split('').reduce((sum, digit) => sum * 64 + DIGITS.indexOf(digit), 0);

  test('spell object, file and block, also in a bigfile tablespace', () => {
    expect(cutExtents(73196, [{ file: 4, block: 147, blocks: 8 }], 2)).toEqual(['AAAR3sAAEAAAACXAAA']);
    expect(cutExtents(73196, [{ file: 1024, block: 4 * 2 ** 22 + 147, blocks: 8 }], 2)).toEqual(['AAAR3sAAEAAAACXAAA']);
  });

  test('rise, and share the blocks evenly', async () => {
    const places = fc.uniqueArray(fc.nat(2000), { minLength: 1, maxLength: 30 });
    const property = fc.property(
      places,
      fc.integer({ min: 1, max: 64 }),
      fc.integer({ min: 2, max: 70 }),
      (slots, blocks, parts) => {
        const extents = slots.map((slot) => ({ file: 1 + (slot % 70), block: slot * 64, blocks }));
        const cuts = cutExtents(9, extents, parts).map(
          (rowid) => valueOf(rowid.slice(6, 9)) * 2 ** 22 + valueOf(rowid.slice(9, 15)),
        );
        const all = extents.flatMap(({ file, block }) =>
          Array.from({ length: blocks }, (_, at) => file * 2 ** 22 + block + at),
        );
        const sizes = [0, ...cuts].map(
          (low, at) => all.filter((block) => block >= low && block < (cuts[at] ?? Infinity)).length,
        );
        expect(sizes).toHaveLength(Math.min(parts, all.length));
        expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
      },
    );
    await fc.assert(property, { seed: 3 });
  });
});

describe('values', () => {
  test('a NUMBER takes twenty pairs of digits within its range', () => {
    const fits = [
      '9'.repeat(40),
      `0.${'9'.repeat(40)}`,
      `9.${'9'.repeat(38)}`,
      `1${'0'.repeat(125)}`,
      `0.${'0'.repeat(129)}1`,
    ];
    expect(fits.map(checkNumber)).toEqual(fits);
    for (const text of [
      `9.${'9'.repeat(39)}`,
      `0.0${'9'.repeat(40)}`,
      `1${'0'.repeat(126)}`,
      `0.${'0'.repeat(130)}1`,
    ]) {
      expect(checkNumber(text)).toBeInstanceOf(Unfit);
    }
  });

  test('a vector keeps its numbers and its format', async () => {
    const singles = fc.float32Array({ minLength: 1, noNaN: true, noDefaultInfinity: true });
    const property = fc.property(singles, (values) => {
      const vector = values.map((value) => value + 0);
      expect(parseVector(vectorText(vector, 'FLOAT32'), 'FLOAT32')).toEqual(vector);
    });
    await fc.assert(property, { seed: 5 });
    for (const text of ['FLOAT64[0.1,2]', 'INT8[-1,2]', '[8,[1,5],[0.5,2]]']) {
      expect(vectorText(parseVector(text, 'FLOAT32')!, 'FLOAT32')).toBe(text);
    }
    for (const text of ['[0.123456789012]', '[1,,2]', 'INT8[300]', 'x'])
      expect(parseVector(text, 'FLOAT32')).toBeUndefined();
  });

  const list = (tag: string, numbers: string) =>
    `<${tag}>\n${numbers.replaceAll(/\S+/g, '<NUMBER>$&</NUMBER>')}</${tag}>`;
  const shape = (gtype: number, info: string, ordinates: string) =>
    geometryText(
      `<SDO_GTYPE>${gtype}</SDO_GTYPE><SDO_SRID/>${list('SDO_ELEM_INFO', info)}${list('SDO_ORDINATES', ordinates)}`,
    );

  test('a geometry becomes text with all its digits', () => {
    const point = '<SDO_POINT><X>-.12345678901234567891</X><Y>2</Y><Z/></SDO_POINT>';
    expect(geometryText(`<SDO_GTYPE>2001</SDO_GTYPE><SDO_SRID>4326</SDO_SRID>${point}`)).toEqual({
      text: 'SRID=4326;POINT (-0.12345678901234567891 2)',
    });
    expect(shape(2003, '1 1003 3 5 2003 1', '0 0 9 9 1 1 1 2 2 2 1 1')).toEqual({
      text: 'POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0), (1 1, 1 2, 2 2, 1 1))',
    });
    expect(shape(2005, '1 1 2', '1 2 3 4')).toEqual({ text: 'MULTIPOINT ((1 2), (3 4))' });
    expect(shape(2004, '1 1 1 3 2 1', '1 2 0 0 1 1')).toEqual({
      text: 'GEOMETRYCOLLECTION (POINT (1 2), LINESTRING (0 0, 1 1))',
    });
  });

  test('a geometry that would lose something is refused', () => {
    const lossy = [
      shape(3002, '1 2 1', '0 0 0 1 1 1'),
      shape(2002, '1 2 2', '0 0 1 1 2 0'),
      shape(2001, '1 1 1 3 1 0', '1 2 1 0'),
    ];
    expect(lossy.map((result) => 'lost' in result)).toEqual([true, true, true]);
    expect(splitGeometry('SRID=8307;POINT (1.5 -2)')).toEqual(['POINT (1.5 -2)', '8307']);
    expect(['POINT (1 2 3)', 'POINT (0.1234567890123456 2)'].map(splitGeometry)).toEqual([undefined, undefined]);
  });
});

test('a sequence only ever moves forward, past what it may have cached', () => {
  const row = {
    LAST_NUMBER: '41',
    INCREMENT_BY: '1',
    CACHE_SIZE: '20',
    MIN_VALUE: '1',
    MAX_VALUE: '99',
    CYCLE_FLAG: 'N',
  };
  expect(['21', '30', '91'].map((next) => restartOf(row, next))).toEqual([undefined, 41n, 91n]);
  const falling = { ...row, LAST_NUMBER: '-41', INCREMENT_BY: '-1' };
  expect(['-21', '-30', '-91'].map((next) => restartOf(falling, next))).toEqual([undefined, -41n, -91n]);
});

test("the server's offset is lowered only in the hour before clocks may go back", () => {
  const offsets = ['2023-11-05T05:30Z', '2023-07-05T05:30Z'].map((at) => lowestOffset(-4 * 3600, Date.parse(at)));
  expect(offsets).toEqual([-5 * 3600, -4 * 3600]);
});
