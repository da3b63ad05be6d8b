import type { Remedy } from '../job/job.ts';
import type { ColumnType, ValueLimits } from '../schema/column-type.ts';
import type { ColumnOrigin } from '../schema/mapping.ts';
import type { Batch, RowProblem } from './batch.ts';
import { batchOf } from './builder.ts';
import { type FittedColumn, fitColumn } from './fit/column.ts';
import { layoutOf } from './file/layout.ts';
import { takeRows } from './rows.ts';

export interface TargetColumn {
  name: string;
  type: ColumnType;
  nullable: boolean;
  /** The type in the target's own words. */
  declared: string;
  limits?: ValueLimits;
  origin: ColumnOrigin;
  /** The source column's name. */
  source?: string;
  /** False where the target respells values in a way that digests cannot follow. */
  provable: boolean;
}

const CHANGE_KINDS = ['rounded', 'truncated', 'nulsStripped', 'nulsReplaced', 'nulled', 'emptyToNull'] as const;

export type ChangeKind = (typeof CHANGE_KINDS)[number];

/** How many values were changed in each way. A kind with none is left out. */
export type Changes = Partial<Record<ChangeKind, number>>;

export function addChanges(a: Changes, b: Changes): Changes {
  const sum: Changes = {};
  for (const kind of CHANGE_KINDS) if (a[kind] || b[kind]) sum[kind] = (a[kind] ?? 0) + (b[kind] ?? 0);
  return sum;
}

export interface Fitted {
  /** The good rows, in the target's columns and types. */
  batch: Batch;
  /** Each kept row's position in the input. Left out when all are kept. */
  rows?: Uint32Array;
  /** One for each bad row, in their order. */
  problems: RowProblem[];
  /** In the kept rows. */
  changes: Changes;
  /** A styled file of the input holds exactly this batch, in the target's types. */
  untouched: boolean;
}

function fitConstant(constant: string, rows: number, column: TargetColumn, remedies: readonly Remedy[]): FittedColumn {
  const numeric = column.type.kind === 'integer' || column.type.kind === 'decimal';
  const from: ColumnType = { kind: numeric && /^(?:true|false)$/.test(constant) ? 'boolean' : 'text' };
  const one = fitColumn(batchOf([from], [[constant]]).vectors[0]!, 1, { from, column, remedies });
  const everyRow = <T>(first: T): (T & { row: number })[] =>
    Array.from({ length: rows }, (_, row) => ({ ...first, row }));
  return {
    vector: takeRows({ rows: 1, vectors: [one.vector] }, new Uint32Array(rows)).vectors[0]!,
    problems: one.problems.flatMap(everyRow),
    changes: one.changes.flatMap(everyRow),
  };
}

function keptRows(rows: number, problems: readonly RowProblem[]): Uint32Array {
  const kept = new Uint32Array(rows - problems.length);
  for (let row = 0, bad = 0; row < rows; row++) {
    if (problems[bad]?.row === row) bad++;
    else kept[row - bad] = row;
  }
  return kept;
}

/** Makes a batch of the source's into one that the target holds exactly. `remedies` has a list for each of `columns`. */
export function fitBatch(
  batch: Batch,
  sourceTypes: readonly ColumnType[],
  columns: readonly TargetColumn[],
  remedies: readonly (readonly Remedy[])[],
): Fitted {
  const fitted = columns.map((column, position) => {
    const { origin } = column;
    const allowed = remedies[position] ?? [];
    if ('constant' in origin) return fitConstant(origin.constant, batch.rows, column, allowed);
    return fitColumn(batch.vectors[origin.index]!, batch.rows, {
      from: sourceTypes[origin.index]!,
      column,
      remedies: allowed,
    });
  });
  const bad = new Map<number, RowProblem>();
  for (const column of fitted) for (const problem of column.problems) bad.getOrInsert(problem.row, problem);
  const changes: Changes = {};
  for (const column of fitted) {
    for (const { row, kind } of column.changes) if (!bad.has(row)) changes[kind] = (changes[kind] ?? 0) + 1;
  }
  const whole = { rows: batch.rows, vectors: fitted.map(({ vector }) => vector) };
  const problems = [...bad.values()].sort((a, b) => a.row - b.row);
  if (problems.length > 0) {
    const rows = keptRows(batch.rows, problems);
    return { batch: takeRows(whole, rows), rows, problems, changes, untouched: false };
  }
  const untouched =
    columns.length === batch.vectors.length &&
    columns.every(
      ({ type }, i) => whole.vectors[i] === batch.vectors[i] && layoutOf(type) === layoutOf(sourceTypes[i]!),
    );
  return { batch: whole, problems, changes, untouched };
}
