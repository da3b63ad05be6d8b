import { fingerprint } from '../../../run/ids.ts';
import { showName } from '../../../schema/name-pattern.ts';
import type { Filled, Phase, Step } from '../../target.ts';
import { wouldEmpty } from './data-checks.ts';
import { batches } from './database.ts';
import type { Dialect } from './dialect.ts';
import { SEQUENCES_AT_ONCE } from './piece-kinds.ts';
import { type Piece, pieceKey } from './pieces.ts';
import { keyNames, locksOf, publishLocks, swaps, type WriteDetail, writeOf } from './write.ts';

export type StepDetail = { pieces: Piece[] } | { publish: Pick<Filled, 'loaded' | 'cursor'>[] };

/** Below this, a step costs more than its work, so tables share one. */
const SMALL_ROWS = 10_000;
const SHARED_LOCKS = 250;

function describe(tables: readonly Filled[]): string {
  const more = tables.length > 1 ? ` and ${tables.length - 1} more` : '';
  return showName(tables[0]!.table.name) + more;
}

function piecesOf({ id, loaded }: Filled, kind: Piece['kind'], count: number | boolean): Piece[] {
  return Array.from({ length: Number(count) }, (_, at) => ({ kind, generation: id, at, loaded }));
}

function stepOf(tables: readonly Filled[], pieces: Piece[]): Step[] {
  if (pieces.length === 0) return [];
  const label = `${[...new Set(pieces.map(({ kind }) => kind))].join(', ')}: ${describe(tables)}`;
  const generations = [...new Set(pieces.map(({ generation }) => generation))];
  return [{ id: fingerprint(pieces.map(pieceKey)), label, generations, detail: { pieces } satisfies StepDetail }];
}

function groupsOf(tables: readonly Filled[]): Filled[][] {
  return [...Map.groupBy(tables, ({ table }) => table.group).values()];
}

/** Each large table alone, and the small ones in batches. */
function bySize(tables: readonly Filled[], plan: WriteDetail): { large: Filled[]; small: Filled[][] } {
  const isSmall = ({ loaded, table }: Filled): boolean => loaded < SMALL_ROWS && (table.sole || !table.exists);
  const small = batches(tables.filter(isSmall), plan.batching ? SHARED_LOCKS : 0, locksOf);
  return { large: tables.filter((table) => !isSmall(table)), small };
}

function startSteps(tables: readonly Filled[]): Step[][] {
  const needed = ({ table }: Filled): boolean => writeOf(table).clears || writeOf(table).suspend.off.length > 0;
  const step = (group: Filled[]): Step[] =>
    stepOf(
      group,
      group.flatMap((table) => piecesOf(table, 'start', needed(table))),
    );
  return [groupsOf(tables.filter(({ table }) => table.direct)).flatMap(step)];
}

/** Statistics would wait for an index's lock. A new table with none gathers them while it is counted. */
function statisticsPhase({ table, loaded }: Filled): Phase | undefined {
  const { way, objects, analyze } = writeOf(table);
  if (!analyze || loaded === 0) return undefined;
  return way === 'make' && objects.indexes.length === 0 ? 'build' : 'finish';
}

/** Adding a constraint locks the whole table, so those come first. The rest only reads it. */
function buildPieces(sql: Dialect, filled: Filled): [Piece[], Piece[]] {
  const { table } = filled;
  const { way, mode, objects, suspend } = writeOf(table);
  const made = way === 'make';
  const key = keyNames(table).sort().join();
  const keyed = made && objects.keys.some(({ columns }) => columns.toSorted().join() === key);
  return [
    [
      ...piecesOf(filled, 'rebuild', sql.rebuild !== undefined && swaps(table)),
      ...piecesOf(filled, 'constraints', made && objects.keys.length + objects.checks.length > 0),
      ...piecesOf(filled, 'restore', way === 'direct' && suspend.on.length > 0),
      ...piecesOf(filled, 'empty', filled.loaded === 0 && wouldEmpty(table) && !table.direct),
    ],
    [
      ...piecesOf(filled, 'index', made ? objects.indexes.length : 0),
      // Rows that publishing inserts are counted then.
      ...piecesOf(filled, 'count', way === 'direct' ? table.sole : way !== 'stage' || mode === 'merge'),
      ...piecesOf(filled, 'merge key', mode === 'merge' && way !== 'keys' && !keyed && filled.loaded > 1),
      ...piecesOf(
        filled,
        'work statistics',
        made ? statisticsPhase(filled) === 'build' : mode === 'merge' && way !== 'direct',
      ),
    ],
  ];
}

function buildSteps(sql: Dialect, tables: readonly Filled[], plan: WriteDetail): Step[][] {
  const { large, small } = bySize(tables, plan);
  const stage = (at: 0 | 1): Step[] =>
    large.flatMap((table) => buildPieces(sql, table)[at].flatMap((piece) => stepOf([table], [piece])));
  const allOf = (table: Filled): Piece[] => buildPieces(sql, table).flat();
  return [[...stage(0), ...small.flatMap((some) => stepOf(some, some.flatMap(allOf)))], stage(1)];
}

function publishSteps(sql: Dialect, tables: readonly Filled[], plan: WriteDetail): Step[][] {
  const step = (some: Filled[]): Step => ({
    id: fingerprint(['publish', some.map(({ id }) => id)]),
    label: `publish: ${describe(some)}`,
    generations: some.map(({ id }) => id),
    detail: { publish: some.map(({ loaded, cursor }) => ({ loaded, cursor })) } satisfies StepDetail,
  });
  if (!plan.together) return [groupsOf(tables).map(step)];
  const weigh = (group: Filled[]): number => group.reduce((sum, { table }) => sum + publishLocks(sql, table), 0);
  return batches(groupsOf(tables), sql.maxLocks, weigh).map((groups) => [step(groups.flat())]);
}

/** Each step runs after the earlier ones that touch what it touches, so that none waits for another's locks. */
function inStages(steps: readonly [Step[], touches: string[]][]): Step[][] {
  const stages: Step[][] = [];
  const freeAt = new Map<string, number>();
  for (const [[step], touches] of steps) {
    if (!step) continue;
    const stage = touches.reduce((latest, name) => Math.max(latest, freeAt.get(name) ?? 0), 0);
    (stages[stage] ??= []).push(step);
    for (const name of touches) freeAt.set(name, stage + 1);
  }
  return stages;
}

function finishSteps(all: readonly Filled[], plan: WriteDetail): Step[][] {
  const tables = all.filter(({ table }) => writeOf(table).way !== 'keys');
  if (tables.length === 0) return [];
  const published = new Set(tables.map(({ table }) => showName(table.name)));
  const { large, small } = bySize(tables, plan);
  const units = [...large.map((table) => [table]), ...small];
  const namesOf = (some: readonly Filled[]): string[] => some.map(({ table }) => showName(table.name));
  const sequences = piecesOf(tables[0]!, 'sequences', Math.ceil(plan.sequences.length / SEQUENCES_AT_ONCE));
  const own = (some: Filled[]): [Step[], string[]] => {
    const pieces = some.flatMap((filled) => {
      const { counters } = writeOf(filled.table);
      return [
        ...piecesOf(filled, 'counters', counters.length > 0),
        ...piecesOf(filled, 'statistics', statisticsPhase(filled) === 'finish'),
      ];
    });
    const drawn = some.flatMap(({ table }) => writeOf(table).counters.flatMap(({ column }) => column.sequence ?? []));
    return [stepOf(some, pieces), [...namesOf(some), ...drawn.map(showName)]];
  };
  const foreign = (some: Filled[]): [Step[], string[]] => {
    const keys = some.flatMap((filled) => {
      const { foreignKeys } = writeOf(filled.table);
      return piecesOf(filled, 'foreign key', foreignKeys.length).map((piece, at) => ({
        piece,
        parent: showName(foreignKeys[at]!.parent),
      }));
    });
    const ready = keys.filter(({ parent }) => published.has(parent));
    return [
      stepOf(
        some,
        ready.map(({ piece }) => piece),
      ),
      [...namesOf(some), ...ready.map(({ parent }) => parent)],
    ];
  };
  return [
    sequences.flatMap((piece) => stepOf([tables[0]!], [piece])),
    ...inStages([...units.map(own), ...units.map(foreign)]),
  ];
}

export function stepsOf(sql: Dialect, phase: Phase, tables: readonly Filled[], plan: WriteDetail): Step[][] {
  const stages = {
    start: () => startSteps(tables),
    build: () => buildSteps(sql, tables, plan),
    publish: () => publishSteps(sql, tables, plan),
    finish: () => finishSteps(tables, plan),
  }[phase]();
  return stages.filter((stage) => stage.length > 0);
}
