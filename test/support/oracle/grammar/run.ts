// Runs vitest with the given arguments, then checks what the tests sent to the stand-in against an outside grammar.
import { execFile, spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { FOLDER_VARIABLE } from './record.ts';
import { oneOfEachShape } from './shapes.ts';

/** A test that hands Barge bad SQL puts this comment in it. */
const INVALID_ON_PURPOSE = '/* invalid on purpose */';

async function refusalsAmong(statements: string[]): Promise<string[]> {
  if (statements.length === 0) return [];
  const script = fileURLToPath(new URL('check.ts', import.meta.url));
  const checking = promisify(execFile)(process.execPath, ['--max-old-space-size=4096', script]);
  checking.child.stdin!.end(JSON.stringify(statements));
  return JSON.parse((await checking).stdout) as string[];
}

const folder = mkdtempSync(join(tmpdir(), 'barge-statements-'));
const env = { ...process.env, [FOLDER_VARIABLE]: folder };
const tests = spawnSync(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)], {
  env,
  stdio: 'inherit',
});
const lines = readdirSync(folder).flatMap((file) => readFileSync(join(folder, file), 'utf8').trimEnd().split('\n'));
rmSync(folder, { recursive: true });

const statements = lines.map((line) => JSON.parse(line) as string).filter((sql) => !sql.includes(INVALID_ON_PURPOSE));
const shapes = oneOfEachShape(statements);
const count = new Set(statements).size;
console.log(`Checking ${count} Oracle statements, in ${shapes.length} shapes, against an outside grammar`);
// The grammar is slow until it has seen the like of a statement, so each of two processes gets one kind.
const kinds = [true, false].map((query) => shapes.filter((sql) => sql.startsWith('SELECT') === query));
const refusals = (await Promise.all(kinds.map(refusalsAmong))).flat();
for (const refusal of refusals) console.error(`\nRefused at ${refusal}`);
console.log(
  `${refusals.length} refused${refusals.length > 0 ? `. Mark SQL that a test means to be bad with ${INVALID_ON_PURPOSE}` : ''}`,
);
process.exitCode = tests.status === 0 && refusals.length === 0 ? 0 : 1;
