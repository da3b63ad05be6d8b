import oracledb from 'oracledb';
import { BargeError, fatalError, messageOf, usageError } from '../../errors.ts';
import type { Connection } from '../../job/connection.ts';
import type { SessionOptions } from '../connector.ts';
import type { Bind, Row, SqlSession } from '../sql/session.ts';
import { attributesOf, wantsTls } from './connect.ts';
import { about, classify, isDenied, unanswered } from './errors.ts';
import { quote, storedName } from './names.ts';

/** The job's own filters and queries run under these too, so they read ISO dates and a point in numbers. */
const PIN_SETTINGS = `ALTER SESSION SET NLS_LANGUAGE = 'AMERICAN' NLS_TERRITORY = 'AMERICA' NLS_CALENDAR = 'GREGORIAN'
NLS_NUMERIC_CHARACTERS = '.,' NLS_SORT = 'BINARY' NLS_COMP = 'BINARY' NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS'
NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF' NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM'
TIME_ZONE = '+00:00'`;

const COMPILE_ERRORS = 'NJS-700';
/** Thick mode closes a connection whose break goes unanswered. */
const BREAK_UNANSWERED = /DPI-1080.*ORA-0?3156/;

/** How long the server gets to answer a break. With `CLOSE_MS`, it is less than a load allows past its timeout. */
const GRACE_MS = 2500;
const CLOSE_MS = 2000;
const LONGEST_TIMER_MS = 2 ** 31 - 1 - GRACE_MS;

/** Left to itself, the driver rounds every NUMBER to a double. */
export function numbersAsText({ dbType }: oracledb.Metadata<unknown>): oracledb.FetchTypeResponse | undefined {
  return dbType === oracledb.DB_TYPE_NUMBER ? { type: oracledb.DB_TYPE_VARCHAR } : undefined;
}

/** How a run's sessions are found in V$SESSION. A module has at most 48 bytes. */
export function moduleOf(runId: string): string {
  return `barge ${runId.slice(-42)}`;
}

function lost(message: string): BargeError {
  return new BargeError({ kind: 'retry', code: 'connection-lost', message });
}

/** One connection. Every error that leaves it is classified. */
export class OracleSession implements SqlSession {
  readonly #driver: oracledb.Connection;
  /** Rejects the call in progress. */
  #abandon: ((error: BargeError) => void) | undefined;
  #closing: Promise<void> | undefined;
  #inTransaction = false;
  #overdue = false;
  #roundTripMs = Infinity;

  constructor(driver: oracledb.Connection) {
    this.#driver = driver;
  }

  /** Such as 19.0 or 12.2. */
  get version(): number {
    return Number(this.#driver.oracleServerVersionString.split('.', 2).join('.'));
  }

  /** A call ran out of time and could not be broken off, so the connection was dropped. */
  get overdue(): boolean {
    return this.#overdue;
  }

  /** The quickest statement so far. */
  get roundTripMs(): number {
    return this.#roundTripMs;
  }

  /** Both travel with the next call. No timeout is 0. */
  attend(action: string, timeoutMs: number): void {
    if (this.#closing) return;
    this.#driver.action = action;
    this.#driver.callTimeout = Math.min(Math.ceil(timeoutMs), LONGEST_TIMER_MS);
  }

  /** The driver's timeout only asks the server to stop, which one that waits for a row lock may never notice. */
  async call<T>(work: (driver: oracledb.Connection) => Promise<T>): Promise<T> {
    if (this.#closing || this.#overdue) throw lost('The connection to Oracle is closed.');
    const { callTimeout } = this.#driver;
    const giveUp = (): void => {
      this.#overdue = true;
      this.#hangUp();
    };
    const watchdog = callTimeout ? setTimeout(giveUp, callTimeout + GRACE_MS) : undefined;
    try {
      return await new Promise<T>((resolve, reject) => {
        this.#abandon = reject;
        work(this.#driver).then(resolve, reject);
      });
    } catch (error) {
      this.#overdue ||= BREAK_UNANSWERED.test(messageOf(error));
      throw this.#overdue ? unanswered() : classify(error);
    } finally {
      this.#abandon = undefined;
      clearTimeout(watchdog);
    }
  }

  /** For results of text and numbers. */
  async query<R extends Row = Row>(sql: string, binds: readonly Bind[] = []): Promise<R[]> {
    const options = { fetchTypeHandler: numbersAsText, fetchArraySize: 1000, prefetchRows: 100 };
    const { rows } = await this.call((driver) => driver.execute<R>(sql, [...binds], options));
    return rows ?? [];
  }

  async value(sql: string, binds: readonly Bind[] = []): Promise<string | undefined> {
    return (await this.query(sql, binds))[0]?.[0] ?? undefined;
  }

  async execute(sql: string, binds: readonly Bind[] = []): Promise<number> {
    const options = { autoCommit: !this.#inTransaction };
    const started = performance.now();
    const { rowsAffected, warning } = await this.call((driver) => driver.execute(sql, [...binds], options));
    this.#roundTripMs = Math.min(this.#roundTripMs, performance.now() - started);
    if (warning?.code === COMPILE_ERRORS) throw fatalError('oracle-error', warning.message, 'See USER_ERRORS.');
    return rowsAffected ?? 0;
  }

  /** Runs a block that sets its first bind to a small number. */
  async evaluate(block: string, binds: readonly Bind[] = []): Promise<number> {
    const result = { dir: oracledb.BIND_OUT, type: oracledb.DB_TYPE_NUMBER };
    const { outBinds } = await this.call((driver) => driver.execute<[number]>(block, [result, ...binds]));
    return outBinds![0];
  }

  /** Oracle starts a transaction with its first change. */
  async begin(): Promise<void> {
    this.#inTransaction = true;
  }

  commit(): Promise<void> {
    this.#inTransaction = false;
    return this.call((driver) => driver.commit());
  }

  /** A session that could not roll back is ended, or its next statement would commit what is left. */
  async rollback(): Promise<void> {
    this.#inTransaction = false;
    await this.call((driver) => driver.rollback()).catch(() => this.close());
  }

  close(): Promise<void> {
    this.#closing ??= this.#end();
    return this.#closing;
  }

  async #end(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const overdue = new Promise<void>((resolve) => (timer = setTimeout(resolve, CLOSE_MS)));
    const politely = async (): Promise<void> => {
      if (this.#abandon) await this.#driver.break();
      await this.#driver.close();
    };
    // The server rolls back and cleans up after a connection that failed to say goodbye.
    await Promise.race([politely().catch(() => undefined), overdue]);
    clearTimeout(timer);
    this.#hangUp();
  }

  /** The driver has no public way to drop a Thin connection that is waiting for a reply. */
  #hangUp(): void {
    const { _impl } = this.#driver as { _impl?: { nscon?: { forceDisconnect(): void } } };
    _impl?.nscon?.forceDisconnect();
    this.#abandon?.(lost('Oracle stopped answering.'));
  }
}

/** Gives nothing where the account lacks the privilege. */
export async function ifAllowed<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isDenied(error)) return undefined;
    throw error;
  }
}

async function logIn({ settings }: Connection): Promise<oracledb.Connection> {
  if (settings.client_library !== undefined && oracledb.thin) {
    oracledb.initOracleClient({
      libDir: settings.client_library,
      configDir: settings.config_dir ?? settings.wallet_location,
    });
  }
  return oracledb.getConnection(attributesOf(settings));
}

async function prepare(session: OracleSession, { settings }: Connection): Promise<void> {
  await session.execute(PIN_SETTINGS);
  if (settings.schema)
    await session.execute(`ALTER SESSION SET CURRENT_SCHEMA = ${quote(storedName(settings.schema))}`);
  if (settings.connect_string === undefined || !wantsTls(settings)) return;
  if ((await session.value(`SELECT SYS_CONTEXT('USERENV', 'NETWORK_PROTOCOL') FROM DUAL`)) === 'tcps') return;
  throw usageError('tls-failed', 'TLS was asked for, but connect_string does not use it.', 'Make its protocol TCPS.');
}

export async function openSession(connection: Connection, options: SessionOptions): Promise<OracleSession> {
  let session: OracleSession | undefined;
  try {
    const driver = await logIn(connection);
    driver.module = moduleOf(options.runId);
    driver.clientId = options.holder;
    session = new OracleSession(driver);
    session.attend('', options.limits.queryTimeout);
    await prepare(session, connection);
    return session;
  } catch (error) {
    await session?.close();
    throw about(connection.name, error);
  }
}
