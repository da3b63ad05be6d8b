// Installs the packages if they are missing, then builds. Plain JavaScript, so that an old Node gets a clear message.
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';

function fail(message) {
  console.error(message);
  process.exit(1);
}

function npm(...args) {
  const { status } = spawnSync('npm', args, { stdio: 'inherit' });
  if (status !== 0) fail(`\`npm ${args.join(' ')}\` failed.`);
}

function readJson(path) {
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
}

function isInstalled([path, { version, optional }]) {
  return path === '' || optional || readJson(`${path}/package.json`)?.version === version;
}

if (Number.parseInt(process.versions.node, 10) < 26) {
  fail(`Barge needs Node 26 or later, and this is ${process.version}.`);
}

if (!Object.entries(readJson('package-lock.json').packages).every(isInstalled)) {
  if (lstatSync('node_modules', { throwIfNoEntry: false })?.isSymbolicLink()) {
    fail('node_modules does not match package-lock.json, and is a link. Run `npm ci` where it points, or remove it.');
  }
  npm('ci', '--include=dev', '--ignore-scripts');
}
npm('run', '--silent', 'build');
