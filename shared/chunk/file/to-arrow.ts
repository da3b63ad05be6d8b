import * as arrow from 'apache-arrow';
import type { ColumnType } from '../../schema/column-type.ts';
import type { Batch } from '../batch.ts';
import { codecOf } from '../codec/codec.ts';
import { ticksPerSecond } from '../codec/moment.ts';
import { scalingOf } from '../codec/number.ts';
import { ColumnBuilder } from '../column-builder.ts';
import { isAllUtf8, spansOf } from '../reader.ts';
import { allValid, type FixedVector, isNull, setMissing, type Vector } from '../vector.ts';

/** The metadata key for unreadable values: a list of column positions, each with its rows and causes. */
export const UNREADABLE = 'barge.unreadable';
export type Unreadable = [position: number, causes: [row: number, cause: string][]][];

function logicalType(type: ColumnType): arrow.DataType | undefined {
  const unit =
    'digits' in type && ticksPerSecond(type) === 1e9 ? arrow.TimeUnit.NANOSECOND : arrow.TimeUnit.MICROSECOND;
  switch (type.kind) {
    case 'decimal': {
      const { digits, scale, width } = scalingOf(type)!;
      return new arrow.Decimal(scale, Math.max(digits, scale), width * 32);
    }
    case 'float':
      return type.bits === 32 ? new arrow.Float32() : new arrow.Float64();
    case 'date':
      return new arrow.DateDay();
    case 'time':
      return new arrow.Time(unit, 64);
    case 'timestamp':
      return new arrow.Timestamp(unit, type.zone === 'none' ? null : 'UTC');
    default:
      return undefined;
  }
}

function storageType(type: ColumnType): arrow.DataType {
  if (type.kind === 'boolean') return new arrow.Bool();
  if (type.kind === 'integer' && type.bits === 16) return new arrow.Int16();
  const { width } = codecOf(type)!;
  if (width === 4) return new arrow.FixedSizeBinary(16);
  return width === 2 ? new arrow.Int64() : new arrow.Int32();
}

function storedValues({ words }: FixedVector, type: ColumnType): ArrayBufferView {
  if (type.kind === 'integer' && type.bits === 16) return new Int16Array(words);
  if (type.kind !== 'boolean') return words;
  const bits = allValid(words.length);
  for (let row = 0; row < words.length; row++) if (words[row] === 0) setMissing(bits, row);
  return bits;
}

/** Spark cannot read Parquet's own UUID type. */
function spelledOut(vector: Vector, rows: number, type: ColumnType): Vector {
  const builder = new ColumnBuilder({ kind: 'text' }, rows);
  const spans = spansOf(vector, type);
  for (let row = 0; row < rows; row++) {
    if (isNull(vector, row)) builder.null();
    else builder.raw(spans.data, 0, spans.read(row));
  }
  return builder.finish();
}

function dataOf(vector: Vector, length: number, type: ColumnType, styled: boolean): arrow.Data {
  const nullCount = vector.validity ? -1 : 0;
  if (vector.form === 'bytes') {
    const text = styled && type.kind !== 'binary' && isAllUtf8(vector);
    const buffers = [vector.offsets, vector.data, vector.validity] as never;
    return new arrow.Data(text ? new arrow.Utf8() : new arrow.Binary(), 0, length, nullCount, buffers);
  }
  if (styled && type.kind === 'uuid') return dataOf(spelledOut(vector, length, type), length, type, styled);
  const stored = (styled ? logicalType(type) : undefined) ?? storageType(type);
  const { buffer, byteOffset, byteLength } = storedValues(vector, type);
  const values = new stored.ArrayType(buffer, byteOffset, byteLength / stored.ArrayType.BYTES_PER_ELEMENT) as unknown;
  return new arrow.Data(stored, 0, length, nullCount, [undefined, values, vector.validity] as never);
}

function metadataOf({ vectors }: Batch): Map<string, string> {
  const flagged: Unreadable = vectors.flatMap(({ unreadable }, i) => (unreadable ? [[i, [...unreadable]]] : []));
  return new Map(flagged.length > 0 ? [[UNREADABLE, JSON.stringify(flagged)]] : []);
}

/** The pieces of an Arrow IPC stream, which share the batch's memory. */
export async function toArrow(
  batch: Batch,
  columns: readonly { name: string; type: ColumnType }[],
  styled: boolean,
): Promise<Uint8Array[]> {
  const children = batch.vectors.map((vector, i) => dataOf(vector, batch.rows, columns[i]!.type, styled));
  const fields = children.map(({ type }, i) => new arrow.Field(columns[i]!.name, type, true));
  const struct = arrow.makeData({ type: new arrow.Struct(fields), length: batch.rows, children });
  const writer = arrow.RecordBatchStreamWriter.writeAll([
    new arrow.RecordBatch(new arrow.Schema(fields, metadataOf(batch)), struct),
  ]);
  // The writer's own toUint8Array merges neighbours that share memory, and so drops a column that is given twice.
  return Array.fromAsync(writer);
}
