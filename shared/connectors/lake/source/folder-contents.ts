import { usageError } from '../../../errors.ts';
import type { FileStore } from '../../../store/store.ts';
import type { ReadRequest } from '../../source.ts';
import { showKey } from '../location.ts';
import { type Contents, inspect, type InspectedFile, type LakeColumn, type Shape } from './contents.ts';
import { dataFileOf, type Listing } from './listing.ts';
import type { DataFile, Lake } from './model.ts';
import { LoadedFiles } from './new-files.ts';
import { noFiles, type Place } from './tables.ts';
import { fileTypeOf, partitionTypeOf, widen } from './types.ts';

function partitionColumnsOf(files: readonly DataFile[]): LakeColumn[] {
  const pairs = files.flatMap(({ partition }) => Object.entries(partition));
  return [...Map.groupBy(pairs, ([name]) => name)].map(([name, own]) => ({
    name,
    sql: partitionTypeOf(own.flatMap(([, value]) => value ?? [])),
    from: 'partition',
    nullable: true,
  }));
}

interface Merged {
  column: LakeColumn;
  /** The first file that has it. */
  key: string;
  shapes: Set<Shape>;
}

/** Matches columns by name. Case is forgiven unless one file has both spellings. */
function mergeColumns(store: FileStore, examples: ReadonlyMap<Shape, string>): Merged[] {
  const merged = new Map<string, Merged>();
  for (const [shape, key] of examples) {
    const names = new Set(shape.columns.map(({ element }) => element.name));
    if (names.size < shape.columns.length) {
      throw usageError('bad-parquet', `${showKey(store, key)} has two columns of one name.`, 'Rename one of them.');
    }
    const respelled = new Map(
      [...merged].flatMap(([name, entry]) => (names.has(name) ? [] : [[name.toLowerCase(), entry]])),
    );
    for (const tree of shape.columns) {
      const { name, repetition_type: repetition } = tree.element;
      const sql = fileTypeOf(tree, shape.spark);
      const known = merged.get(name) ?? respelled.get(name.toLowerCase());
      const entry: Merged = known ?? { column: { name, sql, from: 'file', nullable: false }, key, shapes: new Set() };
      const { column } = entry;
      const widened = widen(column.sql, sql);
      if (!widened) {
        const message = `${name} is ${sql} in ${showKey(store, key)}, but ${column.sql} in ${showKey(store, entry.key)}.`;
        column.problem ??= usageError(
          'files-differ',
          message,
          'Exclude the column, or copy these files apart with globs.',
        );
      }
      column.sql = widened ?? column.sql;
      column.nullable ||= repetition !== 'REQUIRED';
      entry.shapes.add(shape);
      merged.set(column.name, entry);
    }
  }
  return [...merged.values()];
}

/** Columns may have been added over time. Where no file has them all, the files are more likely of different tables. */
function fileColumns(store: FileStore, files: readonly InspectedFile[]): LakeColumn[] {
  const examples = new Map<Shape, string>();
  for (const { shape, file } of files) examples.getOrInsert(shape, file.key);
  const merged = mergeColumns(store, examples);
  const [widest, widestKey] = [...examples].reduce((a, b) => (b[0].columns.length > a[0].columns.length ? b : a));
  return merged.map(({ column, key, shapes }) => {
    const message = `${showKey(store, key)} has the column ${column.name}, which ${showKey(store, widestKey)} lacks, and no file has all the columns.`;
    const hint =
      'Exclude the column. If the files are different tables, copy each by its name, or put each in its own subfolder.';
    const problem = column.problem ?? (shapes.has(widest) ? undefined : usageError('files-differ', message, hint));
    return { ...column, nullable: column.nullable || shapes.size < examples.size, problem };
  });
}

export async function folderContents(
  lake: Lake,
  place: Place,
  { objects, ignored }: Listing,
  read: ReadRequest,
): Promise<Contents> {
  if (objects.length === 0)
    throw noFiles(lake.store, [...place.root, ...place.partition, ...Object.values(place.only ?? {})]);
  const all = objects.map((object) => dataFileOf(place, object));
  const loaded = new LoadedFiles(place, read.options.newFiles ? read.cursor : undefined);
  const partitionColumns = partitionColumnsOf(all);
  const more = ignored.length > 3 ? ` and ${ignored.length - 3} more` : '';
  return {
    files: await loaded.unseen(lake, all, read.options.mode),
    partitionColumns,
    notes:
      ignored.length > 0
        ? [`Passed over, since not named like Parquet files: ${ignored.slice(0, 3).join(', ')}${more}.`]
        : [],
    async columns(files) {
      const newest = objects.reduce((a, b) => (b.modifiedAt >= a.modifiedAt ? b : a));
      const stored = fileColumns(
        lake.store,
        files.length > 0 ? files : await inspect(lake, [dataFileOf(place, newest)]),
      );
      const names = new Set(stored.map(({ name }) => name.toLowerCase()));
      return [...stored, ...partitionColumns.filter(({ name }) => !names.has(name.toLowerCase()))];
    },
    cursorAfter: (files) => loaded.cursorAfter(files),
  };
}
