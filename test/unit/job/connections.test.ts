import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { showConnection } from '../../../shared/job/address.ts';
import { loadConnections } from '../../../shared/job/connections.ts';
import { redactor, secretsOf } from '../../../shared/job/secrets.ts';
import { tempFolder } from '../../support/folder.ts';

async function load(files = {}, env = {}) {
  const folder = tempFolder();
  mkdirSync(join(folder, 'home'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text as string);
  return { folder, ...(await loadConnections({ BARGE_HOME: 'home', ...env }, folder)) };
}

function failure(work) {
  try {
    work();
  } catch (error) {
    expect(error.kind).toBe('usage');
    return `${error.message} ${error.hint}`;
  }
  throw new Error('It was accepted.');
}

const { resolve, folder } = await load();
const DESCRIPTOR = '(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=db)(PORT=1521))(CONNECT_DATA=(SID=X)))';
const hr = { user: 'hr', password: 'p@/s' };
const service = { host: 'db', port: '1521', service_name: 'pdb.corp' };

test.each([
  ['oracle://hr:p@/s@db/pdb.corp', { ...hr, ...service }],
  ['oracle://db:1522?sid=X', { host: 'db', port: '1522', sid: 'X' }],
  [
    'oracle://app[hr]:x@db/pdb.corp?protocol=TCPS',
    { user: 'app', proxy_client_name: 'hr', password: 'x', protocol: 'tcps', ...service },
  ],
  ['hr/p@/s@db:1521/pdb.corp', { ...hr, ...service }],
  ['hr/"p@/s"@//db/pdb.corp', { ...hr, ...service }],
  ['db:1521/pdb.corp', service],
  ['hr/p@/s@tcps://db/pdb.corp?wallet_location=/w', { ...hr, ...service, protocol: 'tcps', wallet_location: '/w' }],
  ['hr@db/pdb:pooled?retry_count=3', { user: 'hr', connect_string: 'db/pdb:pooled?retry_count=3' }],
  ['hr/p@/s@erp_high', { ...hr, connect_string: 'erp_high' }],
  ['/@erp', { auth_type: 'os', connect_string: 'erp' }],
  [DESCRIPTOR, { connect_string: DESCRIPTOR }],
  [`hr/p@/s@${DESCRIPTOR}`, { ...hr, connect_string: DESCRIPTOR }],
  ['jdbc:oracle:thin:@db:1521:X', { host: 'db', port: '1521', sid: 'X' }],
  ['jdbc:oracle:thin:hr/p@/s@//db:1521/pdb.corp', { ...hr, ...service }],
  ['jdbc:oracle:thin:@erp?TNS_ADMIN=/tns', { connect_string: 'erp', config_dir: '/tns' }],
  ['host=db;port=1521;servicename=pdb.corp;user id=hr;password=p@/s', { ...hr, ...service }],
  ['Data Source=db/pdb.corp; User Id=hr; Password="a;""b";', { user: 'hr', password: 'a;"b', ...service }],
])('%s is an Oracle address', (address, settings) => {
  expect(resolve(address)).toEqual({ name: expect.any(String), engine: 'oracle', settings });
  const { password: _password, ...rest } = settings as Record<string, string>;
  expect(resolve(resolve(address).name)).toEqual({ ...resolve(address), settings: rest });
});

test.each([
  [
    'postgresql://u@[::1]:5433/my%20db?sslmode=Require',
    'postgres',
    { user: 'u', host: '::1', port: '5433', database: 'my db', sslmode: 'require' },
  ],
  [
    'postgres:///d?host=/run/pg&sslrootcert=ca.pem',
    'postgres',
    { host: '/run/pg', database: 'd', sslrootcert: join(folder, 'ca.pem') },
  ],
  [
    'postgres://u%40srv@h/d?ssh_tunnel=me@jump',
    'postgres',
    { user: 'u@srv', host: 'h', database: 'd', ssh_tunnel: 'me@jump:22' },
  ],
  [
    'jdbc:mariadb://h/d?user=u&ssl-mode=VERIFY_IDENTITY',
    'mysql',
    { host: 'h', database: 'd', user: 'u', sslmode: 'verify-full' },
  ],
  ['s3://lake/a b/?region=eu-west-1', 'lake', { location: 's3://lake/a b', region: 'eu-west-1' }],
  ['./out', 'lake', { location: join(folder, 'out') }],
  ['data/day=1/*.parquet', 'lake', { location: join(folder, 'data/day=1/*.parquet') }],
  ['/data/a@b/50%', 'lake', { location: '/data/a@b/50%' }],
  ['a.parquet', 'lake', { location: join(folder, 'a.parquet') }],
  ['file:///data/a%20b', 'lake', { location: '/data/a b' }],
])('%s resolves, and so does its name', (address, engine, settings) => {
  expect(resolve(address)).toEqual({ name: expect.any(String), engine, settings });
  expect(resolve(resolve(address).name)).toEqual(resolve(address));
});

test('a password works encoded or not, and is in no name', async () => {
  const symbols = fc.string({ unit: fc.constantFrom(...'$@%#/:?&x7é '), maxLength: 12 }).map((text) => `Z${text}Z`);
  await fc.assert(
    fc.property(symbols, (password) => {
      const forms = [encodeURIComponent(password), ...(/%77/.test(password) ? [] : [password])];
      for (const form of forms) {
        const connection = resolve(`postgres://u:${form}@h:5432/d?sslmode=require`);
        expect(connection.settings.password).toBe(password);
        expect(connection.name).toBe('postgres://u@h:5432/d?sslmode=require');
        expect(showConnection(connection)).toBe('postgres://u:***@h:5432/d?sslmode=require');
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each([
  ['postgres://u:hunter2@h/d?sslmod=require', 'Did you mean sslmode'],
  ['postgres://u:hunter2@h:99999/d', 'port must be'],
  ['postgres://u:hunter2@h/d/e', 'malformed'],
  ['postgres://u:hunter2/d', 'malformed'],
  ['postgres://u:a@b?hunter2=c@h/d', 'unknown parameter'],
  ['postgres://h/d?password=a&hunter2=b', 'unknown parameter'],
  ['postgres:/u:hunter2@h/d', 'malformed'],
  ['u:hunter2@h/d', 'malformed'],
  ['postgres//u:hunter2@h/d', 'after its scheme'],
  ['mssql://u:hunter2@h/d', 'no connector for mssql'],
  ['host=h password=hunter2/x', 'no URL, path or name'],
  ['host=h;password=a;hunter2=b', 'follows the password'],
  ['oracle://u:hunter2@h', 'service name or SID'],
  ['oracle://u:hunter2@h/s?sid=X', 'not both'],
  ['oracle://u:hunter2@h/s?sqlldr_path=/x', 'directPath'],
  ['oracle://u:hunter2@h/s?os_user=x', 'auth_type: os'],
  ['oracle://u:hunter2@?connect_string=db/s:pooled&protocol=tcps', 'does not use it'],
  ['s3://key:hunter2@bucket/x', 'AWS_'],
  ['out', 'write ./out'],
])('%s is refused without its password', (address, expected) => {
  expect(failure(() => resolve(address))).toContain(expected);
  expect(failure(() => resolve(address))).not.toContain('hunter2');
});

describe('defined connections', () => {
  test('come from variables, then the folder, then the home, in any letter case', async () => {
    const connections = await load(
      {
        'connections.yaml': '\uFEFFconnections:\r\n  ERP: ./file\r\n  My-Lake: ./lake\r\n',
        'home/connections.yaml': 'my_lake: ./other\nspare: ./spare',
      },
      { BARGE_CONNECTION_ERP: 'mysql://h/d' },
    );
    expect(connections.names()).toEqual(['erp', 'my-lake', 'spare']);
    expect(connections.resolve('Erp')).toMatchObject({ name: 'erp', engine: 'mysql' });
    expect(connections.resolve('MY_LAKE').settings.location).toBe(join(connections.folder, 'lake'));
    expect(connections.resolve('spare').settings.location).toBe(join(connections.folder, 'home/spare'));
    expect(failure(() => connections.resolve('spar'))).toContain('Did you mean spare?');
  });

  test("take Sling's keys, and keep a numeric password", async () => {
    const connections = await load({
      'connections.yaml': `a: { type: Oracle, host: db, port: "1522", sid: X, user: hr, password: 00123, prefetch_rows: 500, auth_type: OS }
b: { type: oracle, host: db, tns: "${DESCRIPTOR}", ssh_tunnel: "ssh://me:p@w@jump:2222" }
c: { type: oracle, jdbc_str: "jdbc:oracle:thin:hr/x@db:1521:X", password: 1e5 }`,
    });
    const [a, b, c] = connections.all().map(({ settings }) => settings);
    expect(a).toEqual({
      host: 'db',
      port: '1522',
      sid: 'X',
      user: 'hr',
      password: '00123',
      prefetch_rows: '500',
      auth_type: 'os',
    });
    expect(b).toEqual({ connect_string: DESCRIPTOR, ssh_tunnel: 'me@jump:2222', ssh_password: 'p@w' });
    expect(c).toMatchObject({ sid: 'X', password: '1e5' });
    expect(secretsOf(connections.resolve('b'))).toEqual(['p@w']);
  });

  test('expand references once', async () => {
    const { resolve } = await load(
      {
        '.env':
          'export PW=a#%41$b # note\r\nHOST=from-file\r\nBARGE_CONNECTION_C="postgres://u:${env:PW}@${env:HOST}/d"\r\n',
        secret: '${env:HOST}\n',
        'connections.yaml': 'a:\n  url: postgres://h/d\n  password: ${file:secret}',
      },
      { HOST: 'h:5' },
    );
    expect(resolve('a').settings.password).toBe('${env:HOST}');
    expect(resolve('c').settings).toMatchObject({ password: 'a#%41$b', host: 'h', port: '5' });
  });

  test('fail one by one', async () => {
    const connections = await load({
      'connections.yaml':
        'good: ./x\nunset: ${env:NOPE}\ntypo: { type: postgres, pasword: hunter2 }\nblank:\n  url: mysql://h\n  password: #hunter2',
    });
    expect(connections.all().map(({ name }) => name)).toEqual(['good']);
    expect(failure(() => connections.resolve('unset'))).toMatch(/line 2.*NOPE is not set/);
    expect(failure(() => connections.resolve('typo'))).toContain('Did you mean password?');
    expect(failure(() => connections.resolve('blank'))).toContain('single quotes');
    expect(JSON.stringify(connections.problems())).not.toContain('hunter2');
  });

  test.each(['!hunter2', '*hunter2', '@hunter2', '"\\hunter2"', 'hunter2: x'])(
    'a file broken by %s shows only the line',
    async (password) => {
      const connections = await load(
        { 'connections.yaml': `a:\n  password: ${password}\n` },
        { BARGE_CONNECTION_B: './b' },
      );
      expect(failure(() => connections.resolve('a'))).toContain('line 2');
      expect(JSON.stringify(connections.problems())).not.toContain('unter2');
      expect(connections.resolve('b').engine).toBe('lake');
    },
  );

  test('lend their password to the same address', async () => {
    const { resolve } = await load({}, { BARGE_CONNECTION_A: 'postgres://u:secret@h/d' });
    expect(resolve('postgres://u@h/d').settings.password).toBe('secret');
    expect(resolve('postgres://u@other/d').settings.password).toBeUndefined();
    expect(resolve('postgres://u:own@h/d').settings.password).toBe('own');
  });
});

test.each([
  ['p$a@ss%', 'bad p$a@ss% or p%24a%40ss%25', 'bad *** or ***'],
  ['hunter2', 'login hunter2 failed', 'login *** failed'],
  ['postgres', 'postgres://postgres:postgres@h/postgres', 'postgres://postgres:***@h/postgres'],
  ['hr', 'hr.jobs of hr/hr@db, password=hr; password for hr', 'hr.jobs of hr/***@db, password=***; password for hr'],
  ['1', 'row 1 of t1, {"password":"1"}', 'row 1 of t1, {"password":"***"}'],
])('the password %s is masked without garbling', (password, text, expected) => {
  expect(redactor([{ name: 'a', engine: 'postgres', settings: { password } }])(text)).toBe(expected);
  expect(redactor([])(text)).toBe(text);
});
