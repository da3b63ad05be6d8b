import { createHash } from 'node:crypto';
import pMap from 'p-map';
import type { Failure } from '../../../errors.ts';
import type { Column } from '../../../schema/table.ts';
import { AT_ONCE } from '../location.ts';
import { columnsWiderThan, type Footer, type GroupSize, groupSizes, readFooter } from './footer.ts';
import type { DataFile, Field, Lake } from './model.ts';

export interface LakeColumn extends Field, Pick<Column, 'nullable' | 'comment'> {
  length?: number;
  /** Why it cannot be read, which matters only if it is wanted. */
  problem?: Failure;
}

/** What a table offers a read. Only `inspect` opens files, so those that a filter rules out stay closed. */
export interface Contents {
  files: DataFile[];
  partitionColumns: LakeColumn[];
  notes: string[];
  comment?: string;
  /** All the table's columns, given the files that are read. */
  columns(files: readonly InspectedFile[]): Promise<LakeColumn[]>;
  /** For `newFiles`: the cursor once these files are loaded. */
  cursorAfter(files: readonly InspectedFile[]): string;
}

/** What planning keeps of a footer. */
export interface InspectedFile {
  file: DataFile;
  /** Shared by files that have the same columns. */
  shape: Shape;
  groups: GroupSize[];
  /** Columns whose size alone shows that they hold long values. */
  wide: string[];
  /** Tells a file that was only touched from one that was rewritten. */
  content: string;
}

export type Shape = Pick<Footer, 'columns' | 'spark'>;

/** Leaves room for page headers, which may repeat a value as their minimum and maximum. */
const SURELY_LONG_BYTES = 16_000;

export async function inspect({ store, signal }: Lake, files: readonly DataFile[]): Promise<InspectedFile[]> {
  const shapes = new Map<string, Shape>();
  const inspectOne = async (file: DataFile): Promise<InspectedFile> => {
    const footer = await readFooter(store, file);
    const { columns, spark, metadata } = footer;
    const signature = JSON.stringify([spark, metadata.schema]);
    return {
      file,
      shape: shapes.getOrInsert(signature, { columns, spark }),
      groups: groupSizes(footer),
      wide: columnsWiderThan(footer, SURELY_LONG_BYTES),
      content: shortHash(footer.bytes, 8),
    };
  };
  return pMap(files, inspectOne, { ...AT_ONCE, signal });
}

/** Six bits a character. */
export function shortHash(data: string | Uint8Array, length = 16): string {
  return createHash('sha256').update(data).digest('base64url').slice(0, length);
}
