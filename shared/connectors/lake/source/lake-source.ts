import pMap from 'p-map';
import type { Batch } from '../../../chunk/batch.ts';
import { BargeError, type Failure, failureOf, usageError } from '../../../errors.ts';
import type { Connection } from '../../../job/connection.ts';
import type { SplitOptions } from '../../../job/job.ts';
import { sameJson } from '../../../json.ts';
import type { Sequence } from '../../../schema/table.ts';
import type { SessionOptions } from '../../connector.ts';
import type {
  BatchLimits,
  Listed,
  ReadRequest,
  Snapshot,
  SnapshotRequest,
  Source,
  SourceTable,
  Unit,
} from '../../source.ts';
import { openFiles, showKey, splitLocation } from '../location.ts';
import { type InspectedFile, shortHash } from './contents.ts';
import type { Lake, Piece, Reading } from './model.ts';
import { parseAsOf, type Pin, type Pinned, pinTable, versionOf } from './pinned.ts';
import { findPlaces, noFiles, type Place } from './tables.ts';
import { splitFiles } from './units.ts';

/** Each table's pin, by its name. The files themselves are listed in the units. */
type Pins = [table: string, pin: Pin][];

interface TableDetail {
  /** Stands for the read, in any session. */
  id: string;
  reading: Reading;
}

const TABLES_AT_ONCE = { concurrency: 4 };

/** Keeps what is wrong with one table from hiding what is wrong with the next. */
function asProblems(error: unknown): { problems: Failure[] } {
  if (!(error instanceof BargeError) || error.kind === 'retry') throw error;
  return { problems: [failureOf(error)] };
}

class LakeSource implements Source {
  readonly folding = 'none';
  readonly defaultSchema = undefined;
  private readonly lake: Lake;
  private readonly path: string[];
  private readonly queryTimeout: number;
  private readonly closing = new AbortController();
  private reads: readonly ReadRequest[] = [];
  private pinned = new Map<string | undefined, Pinned | { problems: Failure[] }>();
  private readonly described = new Map<string, { files: InspectedFile[]; by: SplitOptions['by'] }>();

  constructor(store: Lake['store'], path: string[], queryTimeout: number) {
    this.queryTimeout = queryTimeout;
    this.lake = { store, signal: this.closing.signal };
    this.path = path;
  }

  async list(): Promise<Listed[]> {
    const places = await findPlaces(this.lake.store, this.path);
    if (places.length === 0) throw noFiles(this.lake.store, this.path);
    return places.map(({ name }) => ({ name: { name } }));
  }

  async begin(request: SnapshotRequest): Promise<Snapshot> {
    await this.pin(request, (place) => parseAsOf(request.asOf, place));
    const [only, other] = this.pinned.values();
    const label = only && !other && 'log' in only ? `Delta version ${only.pin.at}` : undefined;
    return { label, detail: this.pins() };
  }

  async rejoin(snapshot: Snapshot, request: SnapshotRequest): Promise<boolean> {
    const then = new Map(snapshot.detail as Pins);
    await this.pin(request, ({ name }) => then.get(name)?.at);
    return [...this.pinned].every(([name, now]) => 'pin' in now && sameJson(now.pin, then.get(name!)));
  }

  async describe(): Promise<(SourceTable | { problems: Failure[] })[]> {
    const { describeTable } = await import('./describe.ts');
    const describeOne = async (read: ReadRequest): Promise<SourceTable | { problems: Failure[] }> => {
      if (read.query !== undefined) {
        throw usageError(
          'query-on-files',
          'Files cannot be the source of a query.',
          'Use where, and choose or add columns.',
        );
      }
      const pinned = this.pinned.get(read.table?.name)!;
      if ('problems' in pinned) return pinned;
      const { lake, end } = this.timed();
      const { table, reading, files } = await describeTable(lake, pinned, read).finally(end);
      const detail: TableDetail = { id: shortHash(JSON.stringify([read, pinned.pin])), reading };
      this.described.set(detail.id, { files, by: read.options.split.by });
      return { ...table, detail };
    };
    return pMap(this.reads, (read) => describeOne(read).catch(asProblems), TABLES_AT_ONCE);
  }

  sequences(): Promise<Sequence[]> {
    return Promise.resolve([]);
  }

  split(table: SourceTable, units: number): Promise<Unit[]> {
    const { files, by } = this.described.get((table.detail as TableDetail).id)!;
    return Promise.resolve(splitFiles(files, by, units));
  }

  unchanged({ schema }: SourceTable, then: Snapshot): Promise<boolean> {
    const before = (then.detail as Pins).find(([table]) => table === schema.name.name)?.[1];
    const now = this.pinned.get(schema.name.name);
    return Promise.resolve(now !== undefined && 'pin' in now && sameJson(before, now.pin));
  }

  hold(): Promise<void> {
    return Promise.resolve();
  }

  async version(reads: readonly ReadRequest[]): Promise<string> {
    const names = new Set(reads.map(({ table }) => table?.name));
    const places = (await findPlaces(this.lake.store, this.path)).filter(({ name }) => names.has(name));
    return shortHash((await pMap(places, (place) => versionOf(this.lake, place), TABLES_AT_ONCE)).join());
  }

  async *read(table: SourceTable, unit: Unit, _snapshot: Snapshot, limits: BatchLimits): AsyncIterable<Batch> {
    const { readPieces } = await import('./scan.ts');
    const { lake, end } = this.timed();
    try {
      yield* readPieces(lake, (table.detail as TableDetail).reading, unit.detail as Piece[], limits);
    } finally {
      end();
    }
  }

  close(): Promise<void> {
    this.closing.abort(new BargeError({ kind: 'retry', code: 'closed', message: 'The source was closed.' }));
    this.lake.store.close();
    return Promise.resolve();
  }

  /** Until `end`, work on this lake is interrupted by `close` or by the job's query timeout. */
  private timed(): { lake: Lake; end: () => void } {
    const timeout = new AbortController();
    const hint = 'Raise limits.queryTimeout.';
    const expire = (): void =>
      timeout.abort(
        new BargeError({ kind: 'retry', code: 'timeout', message: 'Reading the files took too long.', hint }),
      );
    const timer = setTimeout(expire, this.queryTimeout);
    return {
      lake: { ...this.lake, signal: AbortSignal.any([timeout.signal, this.closing.signal]) },
      end: () => clearTimeout(timer),
    };
  }

  private pins(): Pins {
    return [...this.pinned.values()].flatMap((one): Pins => ('pin' in one ? [[one.place.name, one.pin]] : []));
  }

  private async pin({ reads }: SnapshotRequest, at: (place: Place) => number | undefined): Promise<void> {
    const { store } = this.lake;
    const places = new Map((await findPlaces(store, this.path)).map((place) => [place.name, place]));
    const pinOne = async (name: string | undefined): Promise<Pinned> => {
      const place = places.get(name ?? '');
      if (place) return pinTable(this.lake, place, at(place));
      const message = `${showKey(store, this.path.join('/'))} has no table ${name}.`;
      throw usageError('unknown-table', message, 'A table is a subfolder that holds Parquet files.');
    };
    const names = [...new Set(reads.map(({ table }) => table?.name))];
    this.reads = reads;
    this.pinned = new Map(
      await pMap(names, async (name) => [name, await pinOne(name).catch(asProblems)] as const, TABLES_AT_ONCE),
    );
  }
}

export async function openLakeSource(connection: Connection, { limits }: SessionOptions): Promise<Source> {
  const { top, path } = splitLocation(connection.settings.location ?? '');
  return new LakeSource(await openFiles(connection, top), path, limits.queryTimeout);
}
