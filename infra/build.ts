// Builds without checking types, which `npm run typecheck` does.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, type RolldownOutput } from 'rolldown';
import manifest from '../package.json' with { type: 'json' };

const DASHBOARD = 'services/api/dashboard';
/**
 * Every run loads these, and uses only a small part of their many files. @nats-io/kv is bundled too, as a development
 * dependency: installed, it would bring an older client of its own, whose errors `instanceof` does not recognize.
 */
const BUNDLED = ['apache-arrow', 'zod'];

function licences({ output }: RolldownOutput): string {
  const modules = output.flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []));
  const folders = new Set(modules.flatMap((path) => /.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(path) ?? []));
  const files = [...folders].flatMap((folder) =>
    readdirSync(folder).flatMap((name) => (/^(?:LICENSE|NOTICE)/.test(name) ? join(folder, name) : [])),
  );
  return files.map((path) => `== ${path.replace(/.*node_modules./, '')}\n\n${readFileSync(path, 'utf8')}`).join('\n');
}

rmSync('dist', { recursive: true, force: true });
const installed = Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name));
// Each thread of a run pays for every file that it loads. A bundler that turns `const` into `var` slows the codecs.
const bundle = await build({
  input: { barge: 'services/cli/main.ts', library: 'services/local/library.ts', thread: 'services/local/thread.ts' },
  platform: 'node',
  external: (id) => installed.some((name) => `${id}/`.startsWith(`${name}/`)),
  output: { dir: 'dist', comments: false },
});
chmodSync('dist/barge.js', 0o755);
writeFileSync('dist/third-party-licences.txt', licences(bundle));
await build({ input: join(DASHBOARD, 'main.ts'), output: { dir: 'dist/dashboard' } });
cpSync(join(DASHBOARD, 'static'), 'dist/dashboard', { recursive: true });
execFileSync('node_modules/.bin/tsc', ['--noCheck', '--emitDeclarationOnly'], { stdio: ['ignore', 2, 2] });
