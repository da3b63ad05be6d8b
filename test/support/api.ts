import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders, request, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { type BargeOptions, startBarge } from './barge.ts';
import { afterFile } from './cleanup.ts';
import { until } from './until.ts';

/** A client that may set any header, which `fetch` may not. An object is sent as JSON. */
export function apiClient(url: string, token?: string) {
  async function send(method: string, path: string, body?: object | string, headers: Record<string, string> = {}) {
    const own = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
    };
    const sent = request(url + path, { method, headers: { ...own, ...headers }, agent: false });
    const [response] = await once(sent.end(typeof body === 'object' ? JSON.stringify(body) : body), 'response');
    const content = await text(response);
    const json = response.headers['content-type']?.startsWith('application/json') ? JSON.parse(content) : undefined;
    return { status: response.statusCode, headers: response.headers, text: content, json };
  }
  async function ok(method: string, path: string, body?: object) {
    const reply = await send(method, `/api${path}`, body);
    expect(reply.status, reply.text).toBeLessThan(300);
    return reply.json;
  }
  const get = (path: string) => ok('GET', path);
  const runsOf = async (job: string) => (await get('/runs?limit=500')).runs.filter((run) => run.job === job).reverse();
  return {
    send,
    get,
    post: (path: string, body?: object) => ok('POST', path, body),
    /** The oldest first. */
    runsOf,
    reaches: (runId: string, status: string, timeoutMs?: number) =>
      until(() => get(`/runs/${runId}`).then((run) => run.status === status && run), { everyMs: 100, timeoutMs }),
    /** Waits until the job has had this many runs and nothing is left to do, and gives their statuses. */
    settled: (job: string, least: number) =>
      until(
        async () => {
          const { waiting } = await get(`/jobs/${job}`);
          const runs = await runsOf(job);
          return !waiting && runs.length >= least && runs.every((run) => run.endedAt) && runs.map((run) => run.status);
        },
        { everyMs: 200 },
      ),
  };
}

export async function startUi(options: BargeOptions = {}) {
  const ui = startBarge(['ui', '--port', '0'], options);
  await until(() => ui.stdout() || !ui.running());
  const url = /http:\/\/[\d.:]+/.exec(ui.stdout())?.[0];
  if (!url) throw new Error(`barge ui did not start: ${ui.stderr()}`);
  return { ...ui, url };
}

/** Takes calls on loopback, and answers each with the next of `statuses`, or 200. With a certificate, over HTTPS. */
export async function webhookServer(statuses: number[] = [], tls?: { cert: string; key: string }) {
  const calls: { path: string; headers: IncomingHttpHeaders; body: any }[] = [];
  const answer: RequestListener = async (call, reply) => {
    calls.push({ path: call.url!, headers: call.headers, body: JSON.parse(await text(call)) });
    reply.writeHead(statuses.shift() ?? 200, { location: '/moved' }).end();
  };
  const server = tls
    ? createSecureServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) }, answer)
    : createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterFile(() => void server.close());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `${tls ? 'https' : 'http'}://${host}`, calls, statuses };
}
