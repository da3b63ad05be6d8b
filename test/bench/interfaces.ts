import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { apiClient, startUi } from '../support/api.ts';
import { ROOT } from '../support/barge.ts';
import { tempFolder } from '../support/folder.ts';
import { compare, type Contender, timed, timedBarge, timedIn } from './measure.ts';
import { stageLineitem } from './stage.ts';

const JOB = { source: 'a', target: 'b' };
const PROGRAM = `
  import { runJob } from '${pathToFileURL(join(ROOT, 'dist/library.js'))}';
  const { error } = await runJob(${JSON.stringify(JOB)});
  if (error) throw new Error(error.message);`;

/** One copy through the command, the library and the API, then what looks at a run. */
export async function interfaces() {
  const { source, target, check } = await stageLineitem();
  const env = { BARGE_HOME: tempFolder(), BARGE_CONNECTION_A: source.url, BARGE_CONNECTION_B: target.url };
  const ui = await startUi({ env });
  const api = apiClient(ui.url);
  let runId;
  const command = (name, args): Contender => ({ name, run: () => timedBarge(args(), env) });
  const request = (name, work): Contender => ({ name, run: () => timedIn([ui.pid], work) });
  const copy = command('barge copy', () => ['copy', 'a', 'b']);
  await compare(
    'A copy through each interface',
    [
      copy,
      { name: 'The library', run: () => timed(process.execPath, ['--input-type=module', '-e', PROGRAM], env) },
      request('POST /api/runs, until the run is done', async () => {
        ({ runId } = await api.post('/runs', JOB));
        await api.reaches(runId, 'done', 3_600_000);
      }),
    ],
    check,
  );
  await compare('Looking at a run', [
    command('barge verify', () => ['verify', runId]),
    command('barge copy --dry-run', () => ['copy', 'a', 'b', '--mode', 'replace', '--dry-run']),
    command('barge status', () => ['status', runId]),
    request('GET /api/runs/{id}', () => api.get(`/runs/${runId}`)),
    request('GET /api/runs', () => api.get('/runs')),
  ]);
  await ui.kill('SIGTERM');
}
