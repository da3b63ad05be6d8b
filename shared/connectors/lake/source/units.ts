import type { SplitOptions } from '../../../job/job.ts';
import type { Unit } from '../../source.ts';
import type { InspectedFile } from './contents.ts';
import type { Piece } from './model.ts';
import { baseName } from './tables.ts';

/** Opening a file costs about as much as reading this many bytes. */
const FILE_COST = 256 << 10;

export function wholePieces(files: readonly InspectedFile[]): Piece[] {
  return files.map(({ file, groups }) => ({ file, from: 0, to: groups.length }));
}

function unitOf(pieces: Piece[]): Unit {
  const [first] = pieces;
  if (!first) return { label: 'no files', detail: pieces };
  const name = baseName(first.file.key);
  const label =
    pieces.length > 1
      ? `${name} and ${pieces.length - 1} more`
      : `${name}, row groups ${first.from + 1} to ${first.to}`;
  return { label, detail: pieces };
}

/** Cuts the row of all row groups into about `wanted` runs of equal size. */
function byRowGroups(files: readonly InspectedFile[], wanted: number): Piece[][] {
  const groups = files.flatMap(({ file, groups: sizes }) =>
    sizes.map(({ bytes }, index) => ({ file, index, cost: bytes + (index === 0 ? FILE_COST : 0) })),
  );
  const total = groups.reduce((sum, { cost }) => sum + cost, 0);
  const units = new Map<number, Piece[]>();
  let passed = 0;
  for (const { file, index, cost } of groups) {
    const number = groups.length <= wanted ? units.size : Math.floor(((passed + cost / 2) / total) * wanted);
    passed += cost;
    const pieces = units.getOrInsert(number, []);
    const last = pieces.at(-1);
    if (last?.file === file) last.to = index + 1;
    else pieces.push({ file, from: index, to: index + 1 });
  }
  return [...units.values()];
}

function byPartitions(files: readonly InspectedFile[]): Piece[][] {
  return [...Map.groupBy(wholePieces(files), ({ file }) => JSON.stringify(file.partition)).values()];
}

export function splitFiles(files: readonly InspectedFile[], by: SplitOptions['by'], wanted: number): Unit[] {
  const units = by === 'partitions' ? byPartitions(files) : byRowGroups(files, by === 'none' ? 1 : wanted);
  return (units.length > 0 ? units : [[]]).map(unitOf);
}
