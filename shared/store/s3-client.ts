import http from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { S3Client } from '@aws-sdk/client-s3';
import { usageError } from '../errors.ts';

/** How long a connection may stay silent. A large object may take any time, as long as it moves. */
const IDLE_TIMEOUT_MS = 30_000;
const CONNECT_TIMEOUT_MS = 5000;
const POOL = { keepAlive: true, maxSockets: 50 };

/** The SDK's own `connectionTimeout` also counts the time that a request waits for a busy pool. */
function withConnectTimeout(agent: http.Agent): http.Agent {
  const createConnection = agent.createConnection.bind(agent);
  agent.createConnection = (...args) => {
    const socket = createConnection(...args) as Socket;
    const giveUp = (): void => {
      if (socket.connecting) socket.destroy(new DOMException('No answer to the connection request', 'TimeoutError'));
    };
    // After the poll phase, so that a long synchronous call is not taken for a silent server.
    setTimeout(() => setImmediate(giveUp), CONNECT_TIMEOUT_MS).unref();
    return socket;
  };
  return agent;
}

/** The server of an S3-compatible store; undefined for Amazon's. */
export function s3Endpoint(env: NodeJS.ProcessEnv): string | undefined {
  const endpoint = env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL;
  if (!endpoint) return undefined;
  if (/^https?:\/\/[^@]+$/i.test(endpoint) && URL.canParse(endpoint)) return endpoint;
  throw usageError(
    'bad-s3-endpoint',
    'AWS_ENDPOINT_URL is not an http:// or https:// URL without a user and password',
    'Write it like http://localhost:9000, and put the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.',
  );
}

/** Without keys in `env`, the SDK looks for a profile or a role as usual. */
export function createS3Client(env: NodeJS.ProcessEnv): S3Client {
  const endpoint = s3Endpoint(env);
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  } = env;
  const ignore = (): void => {};
  return new S3Client({
    endpoint,
    forcePathStyle: endpoint !== undefined,
    region: env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1',
    followRegionRedirects: true,
    credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
    // The signature already covers a SHA-256 of each upload.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    // Waiting for 100 Continue costs each large upload a round trip and a connection of its own.
    expectContinueHeader: false,
    requestHandler: {
      socketTimeout: IDLE_TIMEOUT_MS,
      httpAgent: withConnectTimeout(new http.Agent(POOL)),
      httpsAgent: withConnectTimeout(new https.Agent(POOL)),
    },
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
  });
}
