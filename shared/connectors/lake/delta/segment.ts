import type { StoredObject } from '../../../store/store.ts';

export interface Commit {
  version: number;
  file: StoredObject;
}

/** The files of a log that make up one version. */
export interface Segment {
  /** All parts of the newest whole checkpoint up to that version, if there is one. */
  checkpoint: StoredObject[];
  /** The commits after it. */
  commits: Commit[];
}

const COMMIT = /\/(\d{20})\.json$/;
const CHECKPOINT = /\/(\d{20})\.checkpoint(?:\.\d{10}\.(\d{10})|\.([\da-f-]{36}))?\.(?:parquet|json)$/;

/** The commits after one version and up to another, or undefined if the log has lost any. */
export function commitsBetween(log: readonly StoredObject[], after: number, upTo: number): Commit[] | undefined {
  const commits = log
    .map((file) => ({ version: Number(COMMIT.exec(file.key)?.[1]), file }))
    .filter(({ version }) => version > after && version <= upTo);
  return commits.length === upTo - after ? commits.sort((a, b) => a.version - b.version) : undefined;
}

/** Newest first. One whose writer stopped halfway is left out. */
function wholeCheckpoints(log: readonly StoredObject[]): { version: number; files: StoredObject[] }[] {
  const found = new Map<string, { version: number; parts: number; files: StoredObject[] }>();
  for (const file of log) {
    const [, version, parts, uuid] = CHECKPOINT.exec(file.key) ?? [];
    if (version === undefined || file.size === 0) continue;
    const id = `${version} ${parts} ${uuid}`;
    found.getOrInsert(id, { version: Number(version), parts: Number(parts ?? 1), files: [] }).files.push(file);
  }
  return [...found.values()].filter(({ parts, files }) => files.length === parts).sort((a, b) => b.version - a.version);
}

/** -1 for a log with nothing in it. */
export function newestVersion(log: readonly StoredObject[]): number {
  const checkpointed = wholeCheckpoints(log)[0]?.version ?? -1;
  return log.reduce((newest, { key }) => Math.max(newest, Number(COMMIT.exec(key)?.[1] ?? -1)), checkpointed);
}

/** Undefined if the log does not have all that the version needs. */
export function segmentOf(log: readonly StoredObject[], version: number): Segment | undefined {
  const checkpoint = wholeCheckpoints(log).find((candidate) => candidate.version <= version);
  const commits = version < 0 ? undefined : commitsBetween(log, checkpoint?.version ?? -1, version);
  return commits && { checkpoint: checkpoint?.files ?? [], commits };
}
