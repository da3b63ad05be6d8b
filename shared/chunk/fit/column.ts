import type { RowProblem } from '../batch.ts';
import { ColumnBuilder } from '../column-builder.ts';
import type { ChangeKind } from '../fit.ts';
import { bytesReader, textReader } from '../reader.ts';
import { isNull, type Vector } from '../vector.ts';
import { carry } from './carry.ts';
import { type Attempt, type Fitting, type Misfit, Suspects } from './fitting.ts';
import { pad } from './pad.ts';
import { screen } from './screen.ts';
import { settle } from './settle.ts';

export interface FittedColumn {
  /** Has every row. What it holds for a bad one means nothing. */
  vector: Vector;
  problems: RowProblem[];
  changes: { row: number; kind: ChangeKind }[];
}

function copyRow(builder: ColumnBuilder, vector: Vector, row: number): void {
  if (isNull(vector, row)) return builder.null();
  if (vector.form === 'bytes') return builder.raw(vector.data, vector.offsets[row]!, vector.offsets[row + 1]!);
  const at = builder.slot();
  for (let i = 0; i < builder.width; i++) builder.words[at + i] = vector.words[row * builder.width + i]!;
}

function isMisfit(outcome: string | Buffer | null | Misfit): outcome is Misfit {
  return outcome !== null && typeof outcome === 'object' && 'cause' in outcome;
}

/** Decides each marked row from the source's own value, and keeps the others as they were carried. */
function settleMarked(source: Vector, carried: Vector, marks: Uint8Array, fitting: Fitting): FittedColumn {
  const { from, column, remedies } = fitting;
  const builder = new ColumnBuilder(column.type, marks.length);
  if (carried.form === 'bytes') builder.reserveBytes(carried.data.length);
  const value = { bytes: bytesReader(source, from), text: textReader(source, from), fixed: source.form === 'fixed' };
  const fitted: FittedColumn = { vector: carried, problems: [], changes: [] };
  let same = carried === source;
  for (let row = 0; row < marks.length; row++) {
    const unreadable = source.unreadable?.get(row);
    if (marks[row] === 0 || (unreadable === undefined && isNull(source, row))) {
      copyRow(builder, carried, row);
      continue;
    }
    const attempt: Attempt = { from, column, remedies, changes: [] };
    let outcome = unreadable === undefined ? settle(value, row, attempt) : { cause: unreadable };
    if (isMisfit(outcome)) {
      const nulled = remedies.includes('null') && column.nullable;
      if (!nulled) fitted.problems.push({ row, column: column.name, cause: outcome.cause });
      attempt.changes = nulled ? ['nulled'] : [];
      outcome = null;
    }
    for (const kind of new Set(attempt.changes)) fitted.changes.push({ row, kind });
    same &&= typeof outcome === 'string' && outcome === value.text(row);
    if (outcome === null) builder.null();
    else if (typeof outcome === 'string') builder.text(outcome);
    else builder.raw(outcome, 0, outcome.length);
  }
  return same ? fitted : { ...fitted, vector: builder.finish() };
}

/** Bulk steps take the values that plainly fit, and mark the rest to be settled one by one. */
export function fitColumn(source: Vector, rows: number, fitting: Fitting): FittedColumn {
  const { name, nullable } = fitting.column;
  const suspects = new Suspects(rows);
  for (const row of source.unreadable?.keys() ?? []) suspects.add(row);
  const carried = carry(source, fitting, suspects);
  screen(carried, fitting, suspects);
  const fitted: FittedColumn = suspects.marks
    ? settleMarked(source, carried, suspects.marks, fitting)
    : { vector: carried, problems: [], changes: [] };
  for (let row = 0; !nullable && source.validity && row < rows; row++) {
    if (isNull(source, row)) fitted.problems.push({ row, column: name, cause: 'NULL in a NOT NULL column' });
  }
  return { ...fitted, vector: pad(fitted.vector, fitting.column) };
}
