import { spawn } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { killAtExit } from '../../infra/servers/watchdog.ts';
import { afterFile } from './cleanup.ts';
import { tempFolder } from './folder.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(ROOT, 'dist/barge.js');

const CLEAN_ENV = {
  PATH: process.env.PATH,
  AWS_EC2_METADATA_DISABLED: 'true',
  NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
};

export interface BargeOptions {
  env?: Record<string, string | undefined>;
  /** BARGE_HOME. Pass an earlier result's to see its runs; the default is a new folder. */
  home?: string;
  /** The default is an empty folder. */
  cwd?: string;
  input?: string;
}

export interface BargeResult {
  /** Null if a signal ended the process. */
  status: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
  home: string;
}

export type BargeProcess = ReturnType<typeof startBarge>;

let buildChecked = false;

function requireFreshBuild() {
  if (buildChecked) return;
  const builtAt = statSync(CLI, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const newer = ['services', 'shared']
    .flatMap((top) =>
      readdirSync(join(ROOT, top), { recursive: true, encoding: 'utf8' }).map((path) => join(top, path)),
    )
    .find((path) => path.endsWith('.ts') && statSync(join(ROOT, path)).mtimeMs > builtAt);
  if (newer) throw new Error(`${newer} is newer than the build. Run \`npm run build\` first.`);
  buildChecked = true;
}

/** Starts the built CLI with none of this machine's settings. It is killed after the test file at the latest. */
export function startBarge(args: string[], { env, home = tempFolder(), cwd = tempFolder(), input }: BargeOptions = {}) {
  requireFreshBuild();
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd,
    env: { ...CLEAN_ENV, HOME: home, BARGE_HOME: home, ...env },
  });
  child.once('exit', killAtExit(child.pid!, 'SIGKILL'));
  child.stdin.on('error', () => {}).end(input);
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  const exited = new Promise<BargeResult>((resolve) => {
    child.once('close', (status, signal) => resolve({ status, signal, stdout, stderr, home }));
  });
  /** Sends a signal that ends the process, and waits for the end. */
  function kill(signal: NodeJS.Signals = 'SIGKILL') {
    child.kill(signal);
    return exited;
  }
  afterFile(kill);
  return {
    pid: child.pid!,
    home,
    exited,
    kill,
    signal: (name: NodeJS.Signals) => void child.kill(name),
    running: () => child.exitCode === null && child.signalCode === null,
    stdout: () => stdout,
    stderr: () => stderr,
  };
}

/** Runs the built CLI to its end. */
export function barge(args: string[], options?: BargeOptions) {
  return startBarge(args, options).exited;
}
