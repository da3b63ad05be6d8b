import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderError } from '../../shared/store/folder-errors.ts';
import { createFolderStore } from '../../shared/store/folder-store.ts';
import { openStore } from '../../shared/store/open-store.ts';
import { ROOT } from '../support/barge.ts';
import { afterFile } from '../support/cleanup.ts';
import { tempFolder } from '../support/folder.ts';
import { tcpProxy } from '../support/proxy.ts';
import { s3Location } from '../support/s3.ts';

const BODY = Buffer.from('body');

describe('a folder', () => {
  test('is private to its user unless told otherwise', async () => {
    const folder = tempFolder();
    const modeOf = (path: string) => statSync(join(folder, path)).mode & 0o777;
    await createFolderStore(join(folder, 'own')).create('a/b', BODY);
    expect(['own', 'own/a', 'own/a/b'].map(modeOf)).toEqual([0o700, 0o700, 0o600]);
    await createFolderStore(folder, { private: false }).put('shared', BODY);
    writeFileSync(join(folder, 'plain'), BODY);
    expect(modeOf('shared')).toBe(modeOf('plain'));
  });

  test('hides drafts, and sweeps those that were abandoned', async () => {
    const folder = tempFolder();
    for (const name of ['.barge-draft-old', '.barge-draft-new']) writeFileSync(join(folder, name), BODY);
    utimesSync(join(folder, '.barge-draft-old'), 0, 0);
    const store = createFolderStore(folder);
    expect(await store.list('')).toEqual([]);
    await store.check();
    expect(readdirSync(folder)).toEqual(['.barge-draft-new']);
  });

  test('does not take a file in the way for an existing key', async () => {
    const store = createFolderStore(tempFolder());
    await store.put('file', BODY);
    await expect(store.create('file/key', BODY)).rejects.toMatchObject({ kind: 'fatal', code: 'store-failed' });
    expect(readdirSync(store.location)).toEqual(['file']);
  });

  test('names a full disk', () => {
    const error = folderError(Object.assign(new Error('no space left on device'), { code: 'ENOSPC' }), '/data');
    expect(error).toMatchObject({ kind: 'fatal', code: 'store-full', message: 'The disk that holds /data is full' });
  });
});

describe('S3', () => {
  async function storeAnswering(answer: RequestListener) {
    const server = createServer((request, response) => request.resume().on('end', () => answer(request, response)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    afterFile(() => server.close());
    const AWS_ENDPOINT_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return openStore('s3://bucket', { AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID: 'a', AWS_SECRET_ACCESS_KEY: 'b' });
  }

  test('names a missing bucket, also when reading', async () => {
    const store = await openStore('s3://missing/x', (await s3Location()).env);
    for (const call of [() => store.check(), () => store.get('k'), () => store.list('')]) {
      await expect(call()).rejects.toMatchObject({ kind: 'fatal', code: 'unknown-bucket' });
    }
  });

  test.each(['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'])('reports a wrong %s without showing it', async (name) => {
    const { url, env } = await s3Location();
    const error = await (await openStore(url, { ...env, [name]: 'hunter2hunter2' })).check().catch((error) => error);
    expect(error).toMatchObject({ kind: 'fatal', code: 'store-credentials' });
    expect(error.message).not.toContain('hunter2');
  });

  test('asks for a retry while it is down, and has its objects afterwards', async () => {
    const { url, env, server } = await s3Location();
    const store = await openStore(url, env);
    await store.create('k', BODY);
    await server.halt();
    for (const call of [() => store.get('k'), () => store.create('j', BODY)]) {
      await expect(call()).rejects.toMatchObject({ kind: 'retry', message: expect.stringContaining(server.endpoint) });
    }
    await server.restart();
    expect(Buffer.from((await store.get('k'))!)).toEqual(BODY);
  });

  test('says that the key exists when the reply to its own create was lost', async () => {
    const { url, env, server } = await s3Location();
    const proxy = await tcpProxy(server.endpoint);
    const store = await openStore(url, { ...env, AWS_ENDPOINT_URL: proxy.url });
    void proxy.cutAfter('manifest');
    expect(await store.create('manifest', BODY)).toBe(false);
    expect(Buffer.from((await store.get('manifest'))!)).toEqual(BODY);
  });

  test('never returns half a download', async () => {
    const store = await storeAnswering((_request, response) => {
      response.writeHead(200, { 'content-length': 100 }).write('half', () => response.destroy());
    });
    await expect(store.get('k')).rejects.toMatchObject({ kind: 'retry' });
  });

  test('is refused if it ignores If-None-Match', async () => {
    const store = await storeAnswering((request, response) =>
      response.end(request.method === 'POST' ? '<DeleteResult/>' : ''),
    );
    await expect(store.check()).rejects.toMatchObject({ kind: 'fatal', code: 'store-unconditional' });
  });

  test.each([
    [507, 'XMinioStorageFull', 'fatal', 'store-full'],
    [403, 'AccessDenied', 'fatal', 'store-denied'],
    [503, 'SlowDown', 'retry', 'store-unreachable'],
    [409, 'ConditionalRequestConflict', 'retry', 'store-unreachable'],
  ])('classifies %i %s', async (status, name, kind, code) => {
    const store = await storeAnswering((_request, response) =>
      response.writeHead(status).end(`<Error><Code>${name}</Code></Error>`),
    );
    await expect(store.create('k', BODY)).rejects.toMatchObject({ kind, code });
  });

  test('reports a key that a batch did not delete', async () => {
    const result = '<DeleteResult><Error><Key>k</Key><Code>AccessDenied</Code></Error></DeleteResult>';
    const store = await storeAnswering((_request, response) => response.end(result));
    await expect(store.delete(['k'])).rejects.toMatchObject({ code: 'store-denied' });
  });

  test('prints nothing, and lets the process end', async () => {
    const { url, env } = await s3Location();
    const script = `import('./shared/store/open-store.ts').then((m) => m.openStore('${url}', process.env)).then((s) => s.check())`;
    const command = ['-c', '"$@" 2>&1', 'sh', process.execPath, '-e', script];
    expect(execFileSync('/bin/sh', command, { cwd: ROOT, env, encoding: 'utf8' })).toBe('');
  });
});

test.each([
  ['', {}],
  ['gs://bucket', {}],
  ['s3://', {}],
  ['s3://key:hunter2@bucket', {}],
  ['s3://bucket', { AWS_ENDPOINT_URL: 'localhost:9000' }],
  ['s3://bucket', { AWS_ENDPOINT_URL: 'http://key:hunter2@localhost' }],
])('refuses the location %j with %j', async (location, env) => {
  await expect(openStore(location, env)).rejects.toMatchObject({
    kind: 'usage',
    message: expect.not.stringContaining('hunter2'),
  });
});
