#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { withContinuation, withPolicy, withSelection } from './options.ts';
import { withoutTypedSecrets } from './typed-secrets.ts';

/** Each command is imported only when it is called, so that `--help` loads nothing else. It gives the exit status. */
function lazy<A extends unknown[]>(
  load: () => Promise<(...args: A) => Promise<number>>,
): (...args: A) => Promise<void> {
  return async (...args) => {
    process.exitCode = await (await load())(...args);
  };
}

const barge = new Command('barge')
  .description('Moves tables in bulk, exactly once.')
  .version(manifest.version)
  .exitOverride()
  .configureOutput({ outputError: (text, write) => write(withoutTypedSecrets(text)) })
  .showHelpAfterError('(add --help for the options)');

const JSON_OUTPUT = ['--json', 'print one JSON document on stdout'] as const;
const WORKERS = ['--workers <n>', 'worker threads (default: the cores)'] as const;
const DRY_RUN = ['--dry-run', 'print the plan, and write nothing'] as const;
const WAIT = ['--wait', 'show progress until the run ends'] as const;

function storedRun(name: string, description: string): Command {
  return barge
    .command(`${name} <run>`)
    .description(description)
    .option('--source <url>', 'the source with its password, for a run that was started with a URL')
    .option('--target <url>', 'the same for the target')
    .option(...JSON_OUTPUT);
}

barge.commandsGroup('Runs:');

withContinuation(withPolicy(withSelection(barge.command('copy <source> <target>'))))
  .description("copy tables on this machine; each side is a URL, a path or a connection's name")
  .option(...WORKERS)
  .option(...DRY_RUN)
  .option(...JSON_OUTPUT)
  .action(lazy(async () => (await import('./commands/run.ts')).copy));

withContinuation(withPolicy(barge.command('run <job>')))
  .description('run a job file on this machine')
  .option(...WORKERS)
  .option(...DRY_RUN)
  .option(...JSON_OUTPUT)
  .action(lazy(async () => (await import('./commands/run.ts')).run));

withContinuation(withPolicy(barge.command('submit <job>')))
  .description('hand a job file to a fleet')
  .option(...WAIT)
  .option(...DRY_RUN)
  .option(...JSON_OUTPUT)
  .action(lazy(async () => (await import('./commands/submit.ts')).submit));

barge
  .command('status [run]')
  .description('show a run, or list the latest')
  .option(...JSON_OUTPUT)
  .action(lazy(async () => (await import('./commands/status.ts')).status));

withPolicy(storedRun('resume', 'continue an unfinished run'))
  .option(...WORKERS)
  .option(...WAIT)
  .action(lazy(async () => (await import('./commands/stored-run.ts')).resume));

storedRun('cancel', 'stop a run, and discard what it has not published').action(
  lazy(async () => (await import('./commands/stored-run.ts')).cancel),
);

storedRun('verify', 'read the target back, and compare every value with what a run extracted')
  .option(...WORKERS)
  .action(lazy(async () => (await import('./commands/verify.ts')).verify));

barge
  .command('rejects <run>')
  .description("print a run's rejected rows as JSON Lines")
  .action(lazy(async () => (await import('./commands/stored-run.ts')).rejects));

barge
  .command('ui')
  .description("serve the dashboard and the API for this machine's runs")
  .option('--port <n>', '0 picks a free one (default: BARGE_PORT, or 8080)')
  .action(lazy(async () => (await import('./commands/ui.ts')).ui));

barge.commandsGroup('Setting up:');

const connections = barge.command('connections').description('list and try the connections');

connections
  .command('list', { isDefault: true })
  .description('show each name and its address, with secrets masked')
  .option(...JSON_OUTPUT)
  .action(lazy(async () => (await import('./commands/connections.ts')).list));

connections
  .command('test [connections...]')
  .description('connect to these, or to all')
  .option(...JSON_OUTPUT)
  .action(lazy(async () => (await import('./commands/connections.ts')).test));

connections
  .command('tables <connection>')
  .description('list the tables that a source can read')
  .option('--schema <name>', "a schema or a pattern (default: the connection's own)")
  .option(...JSON_OUTPUT)
  .action(lazy(async () => (await import('./commands/connections.ts')).tables));

barge
  .command('init <source> [target]')
  .description("write a commented job file that lists a source's tables")
  .option('--schema <name>', "a schema or a pattern (default: the connection's own)")
  .option('-o, --out <file>', 'the file to write, or - for stdout', 'job.yaml')
  .action(lazy(async () => (await import('./commands/init.ts')).init));

barge
  .command('import <file>')
  .description("turn a Sling, Bani, Data Factory or Fabric file into Barge's files")
  .option('-o, --out <folder>', 'where to write them', '.')
  .option('--keep-secrets', 'write passwords into the connections file, in place of references')
  .option(...JSON_OUTPUT)
  .action(lazy(async () => (await import('./commands/import.ts')).importCommand));

barge
  .command('doctor <connection>')
  .description("report a connection's version, privileges and ways of splitting")
  .option('--write', 'also take every type through a scratch table')
  .option(...JSON_OUTPUT)
  .action(lazy(async () => (await import('./commands/doctor.ts')).doctor));

const jobs = barge.command('jobs').description("register and list a fleet's triggered jobs");

jobs
  .command('list', { isDefault: true })
  .description('show each job and what starts it')
  .option(...JSON_OUTPUT)
  .action(lazy(async () => (await import('./commands/jobs.ts')).list));

jobs
  .command('register <job>')
  .description('add a job file, or replace the job of its name')
  .action(lazy(async () => (await import('./commands/jobs.ts')).register));

jobs
  .command('remove <name>')
  .description('remove a job; its runs stay')
  .action(lazy(async () => (await import('./commands/jobs.ts')).remove));

barge.commandsGroup("A fleet's services:");

barge
  .command('planner')
  .description('plan and drive the runs, and serve the API and the dashboard')
  .action(lazy(async () => (await import('./commands/planner.ts')).planner));

for (const [name, description] of [
  ['extractor', 'turn units into chunks'],
  ['loader', 'load chunks, and finish tables'],
] as const) {
  barge
    .command(name)
    .description(description)
    .option('--tasks <n>', 'tasks at a time', '1')
    .action(lazy(async () => (await import('./commands/workers.ts'))[name]));
}

// A reader that has seen enough, such as `head`, must not end a run.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

// npm only warns of an old Node, on which a run would fail half-way.
barge.hook('preAction', () => {
  const least = Number(manifest.engines.node.replace('>=', ''));
  if (Number.parseInt(process.versions.node, 10) >= least) return;
  barge
    .showHelpAfterError(false)
    .error(`error: Barge needs Node ${least} or later, and this is ${process.versions.node}.`);
});

try {
  await barge.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else process.exitCode = (await import('./output.ts')).reportError(error, process.argv.includes('--json'));
}
// A driver that was interrupted may leave a socket or a timer behind.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
