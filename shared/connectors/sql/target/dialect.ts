import type { Detail } from '../../../json.ts';
import type { ColumnType, ValueLimits } from '../../../schema/column-type.ts';
import type { Column, ForeignKey, Index, Key, Sequence, TableName, TableSchema } from '../../../schema/table.ts';
import type { Naming } from '../../../schema/target-name.ts';
import type { Vocabulary } from '../../../schema/translate.ts';

export interface Declared {
  declared: string;
  type: ColumnType;
}

/** A table to create. Names and SQL text are the target's; `native` parts are there only from a like engine. */
export interface NewTable {
  /** The name that it has once published. */
  name: TableName;
  /** What the source calls it. */
  source: TableName;
  columns: Column[];
  /** Only for a `clustered` engine. */
  primaryKey?: string[];
  /** The key by which a work table is joined to an existing one, for an engine that needs an index to do that. */
  joinKey?: string[];
  comment?: string;
  native?: Detail;
}

export interface RowRequest {
  columns: Column[];
  /** The type that each column was declared for. Undefined where the job gave its type, which then stays. */
  wanted: (ColumnType | undefined)[];
  /** The columns of each primary, unique, foreign and merge key. */
  keys: string[][];
}

export interface Adapted {
  native: Detail;
  keys: { name: string; definition: string }[];
  leftOut: { what: string; definition: string }[];
}

export interface NewKey extends Key {
  name: string;
  primary: boolean;
  /** From `adapt`: all that follows the constraint's name. */
  definition?: string;
}

/** `only` leaves out the rows of tables that inherit from it. */
export interface Rows extends TableName {
  only?: boolean;
}

/** Rows of a work table that go into the user's table. Both have these columns. */
export interface Transfer {
  from: TableName;
  into: Rows;
  columns: string[];
  /** For a merge: the key, and the other columns that an update may set. */
  key: string[];
  updated: string[];
}

/**
 * An engine's SQL as data and pure functions. `standardSql` gives most of it. A function that gives a list gives an
 * empty one where the engine has nothing to do.
 */
export interface Dialect extends StandardSql {
  /** As in `TableSchema.engine`. */
  engine: string;
  naming: Omit<Naming, 'policy'>;
  /** Column names that differ only by case are the same column. */
  caseBlind?: boolean;
  /** The names of foreign keys need only be unique in their table. */
  localForeignKeyNames?: boolean;
  /** Whether DDL can be rolled back. If not, the engine has `lock`. */
  transactionalDdl: boolean;
  /** A savepoint stays, with a lock of its own, when another takes its name. */
  savepointsNest?: boolean;
  /** Rows are stored by their primary key, so `createTable` adds it: later, that would write the table again. */
  clustered?: boolean;
  /** A foreign key needs the same type at both ends. */
  keysShareTypes?: boolean;
  /** A sequence that feeds one column and no other becomes that column's identity. */
  prefersIdentity?: boolean;
  /** How many tables, partitions and indexes one transaction may lock. */
  maxLocks: number;
  /**
   * How a Link is suspended: by DDL inside the publishing transaction; by DDL that commits; or by a session setting
   * that turns off every foreign key, in which case all Links have the same `off` and `on`.
   */
  keySuspension: 'transaction' | 'ddl' | 'session';
  /** What an administrator must run before a grant on a table of the schema is of any use. */
  openSchema?(schema: string, grantee: string): string[];
  /** ` FROM dual`, or empty. */
  dual: string;
  /** The server's clock in whole seconds since 1970. */
  clock: string;
  /** For Barge's own tables, which hold only ASCII and compare it exactly. `integer` has 64 bits. */
  ownTypes: { text(length: number): string; integer: string; tableSuffix: string };
  vocabulary: Vocabulary;
  /**
   * The type of a new column. From a `like` engine it is the declared one if this server has it. `keyWidth` is the
   * number of columns in the widest key that it is part of, or 0. A column of a key never becomes a LOB.
   */
  declare(column: Column, use: { like: boolean; keyWidth: number }): Declared;
  /** Changes the types of a new table's columns so that its rows and keys stay within the engine's limits. */
  fitRow?(request: RowRequest): Column[];
  /** An index that serves the same queries, where this one is past a limit. */
  fitIndex?(index: Index, table: NewTable): Index;
  /** What a column of this type, new or existing, cannot hold. */
  limits(column: Column): ValueLimits;
  /** Why this server cannot have the object, if it cannot. The object is then listed and left out. */
  cannot: {
    /** Asked for keys too. */
    index(index: Index, table: NewTable): string | undefined;
    /** `without` is the nearest key that it can have, if there is one. */
    foreignKey(key: ForeignKey): { why: string; without?: ForeignKey } | undefined;
    identity(column: Column, table: NewTable): string | undefined;
    /** `changed` are the columns that the actions of foreign keys set. */
    check?(expression: string, table: NewTable, changed: readonly string[]): string | undefined;
    /** Why an existing table's column cannot be filled from a work table. */
    transfer?(column: Column): string | undefined;
    deferrable?: string;
    /** Defaults that draw from a sequence. */
    sequenceDefault?: string;
  };
  /**
   * A like engine's `native` part for the new table, and the keys that are more than their columns. `rewrite` gives SQL
   * text under the target's column names, or nothing if it needs what the target will not have.
   */
  adapt?(source: TableSchema, rewrite: (sql: string) => string | undefined): Adapted;
  /** The sequence that a like engine's column draws from, if it owns it. `drawFrom` then creates it. */
  ownSequence?(column: Column): Sequence | undefined;
  /** Safe to repeat. Creates what like-engine tables need first, such as enums. */
  prepare?(tables: readonly NewTable[]): string[];
  /**
   * Creates the table as `as`, with types, NOT NULL, defaults, generated columns and comments, but no keys or checks.
   * Identity columns must take the values given. Whatever else it names, such as partitions, starts with `as.name`.
   */
  createTable(table: NewTable, as: TableName): string[];
  /** Gives final names to whatever else `createTable` named, once the table has its own. */
  renameParts?(table: NewTable, as: TableName): string[];
  /** The names that `renameParts` gives. */
  partNames?(table: NewTable): string[];
  /**
   * Safe to repeat. For an engine that cannot `awaitReaders`: makes a filled work table fail the reads of older
   * snapshots, which would see only some of its rows once it is swapped in.
   */
  rebuild?(table: TableName): string;
  /** Exchanges an existing table for another in one statement, where the engine can. */
  swapTables?(live: TableName, old: TableName, fresh: TableName): string;
  /** Updates the rows that have a match, inserts the others. The key is never NULL, and never twice in `from`. */
  merge(transfer: Transfer): string[];
  /**
   * Safe to repeat. Makes a published table's identity or sequence-fed column give `next` or a later value, never
   * going back. If the run `made` the table, this also completes the identity as the column describes it.
   */
  advance(table: TableName, column: Column, next: string, made: boolean): string[];
  /** Safe to repeat. Creates the sequence unless it is there, in which case it only ever moves forward. */
  createSequence(sequence: Sequence): string[];
  /** Makes `column.sequence` the column's default. From a like engine, `column.default` is the source's. */
  drawFrom(table: TableName, column: Column): string[];
  analyze(table: TableName): string[];
}

export interface StandardSql {
  quote(name: string): string;
  qualify(table: TableName): string;
  /** Like `qualify`, where rows are read, changed or deleted. */
  rowsOf(table: Rows): string;
  literal(text: string): string;
  createSchema(name: string): string[];
  addKey(table: TableName, key: NewKey): string;
  /** The name is left out on work tables that are never published. */
  addCheck(table: TableName, check: { name?: string; expression: string; validated: boolean }): string;
  /** A `special` index comes only from a like engine. Its `definition` has the target's column names. */
  createIndex(table: TableName, index: Index): string;
  addForeignKey(table: TableName, key: ForeignKey): string;
  dropForeignKey(table: TableName, name: string): string;
  /** Left out if names of this kind are the table's own, so that a work table can have them from the start. */
  rename: Partial<Record<'key' | 'index' | 'check', (table: TableName, from: string, to: string) => string[]>>;
  /** Within its schema. */
  renameTable(table: TableName, to: string): string;
  /** For good, and never cascading. With transactional DDL, a missing table is no error. */
  dropTable(table: TableName): string;
  truncate(tables: readonly Rows[]): string[];
  /** Keeps the given values of identity columns. */
  insertAll(transfer: Transfer): string;
}
