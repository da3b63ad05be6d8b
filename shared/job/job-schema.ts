import * as z from 'zod';
import {
  choice,
  commaList,
  count,
  duration,
  exact,
  flag,
  list,
  mapOf,
  section,
  size,
  text,
  writtenForms,
} from './fields.ts';

const MAX_CHUNK_BYTES = 2 ** 30;
const MAX_UNITS = 100_000;

const about = <Schema extends z.ZodType>(schema: Schema, description: string): z.ZodOptional<Schema> =>
  schema.optional().describe(description);

const sqlItem = z.union([
  z.string(),
  section({
    sql: about(text(), 'One statement, sent as it is.'),
    ignoreError: about(flag(), 'Goes on if this fails.'),
    script: about(text(), 'Statements to split.'),
    file: about(text(), 'A script in a file, relative to the job file.'),
    delimiter: about(text(), 'What ends a statement of the script.'),
  }),
]);
const sql = list(sqlItem);
const remedies = commaList(choice(['round', 'truncate', 'strip-nul', 'replace-nul', 'null']));

const split = section({
  by: about(choice(['auto', 'partitions', 'range', 'hash', 'none']), 'How to cut the table into units.'),
  column: about(text(), 'The column of a range or hash split. Default: the primary key.'),
  units: about(count(1, MAX_UNITS), 'How many units to aim for.'),
  from: about(exact(), 'The lowest value of the split column that is copied.'),
  to: about(exact(), 'The highest value of the split column that is copied.'),
  partitions: about(commaList(text()), 'Copies only these partitions.'),
});

const addedColumn = section({
  value: about(z.union([z.string(), z.number(), z.boolean()], 'must be text, a number, true or false'), 'A constant.'),
  sql: about(text(), "An expression in the source's SQL."),
  from: about(choice(['run-id', 'run-time', 'table-name', 'file-name']), 'A fact about the run.'),
});

const columns = section({
  include: about(commaList(text()), 'Copies only these columns.'),
  exclude: about(commaList(text()), 'Leaves these columns out.'),
  rename: about(mapOf(text()), "From a column's name to its name in the target."),
  types: about(mapOf(text()), "From a column's name to a type of the target."),
  misfits: about(mapOf(remedies), "From a column's name to what may be done to its values that do not fit."),
  add: about(mapOf(addedColumn), "From a new column's name to where its value comes from."),
});

const tableOptions = {
  into: about(text(), "The target's name for the table; schema.* keeps the source's."),
  mode: about(choice(['create', 'append', 'replace', 'recreate', 'merge']), 'What to do if the target table exists.'),
  publish: about(choice(['at-end', 'in-place']), 'in-place empties or drops the old table before loading.'),
  allowEmpty: about(flag(), "Lets an empty source replace the target's rows."),
  key: about(commaList(text()).nullable(), 'The columns that identify a row. Default: the primary key.'),
  cursor: about(text().nullable(), 'A column that grows with each change, so that only new rows are read.'),
  lookBack: about(duration(0).nullable(), 'How late a transaction may commit, where the source cannot show open ones.'),
  newFiles: about(flag(), 'Reads only the files that no earlier run loaded.'),
  deletes: about(flag(), 'Removes target rows whose keys have left the source.'),
  where: about(text().nullable(), "A filter in the source's SQL."),
  split: about(split, 'How the table is cut into units.'),
  columns: about(columns, 'Which columns are copied, and as what.'),
  types: about(mapOf(text()), "From a source's declared type to a type of the target."),
  maxRejects: about(count(0), 'How many bad rows may be set aside.'),
  misfits: about(remedies, 'What may be done to a value that does not fit.'),
  suspend: about(commaList(choice(['triggers', 'indexes'])), 'What to turn off on an existing table while it loads.'),
  directPath: about(flag(), 'Loads Oracle by direct path.'),
  compression: about(choice(['snappy', 'zstd']), 'For Parquet output.'),
  before: about(sql, "SQL for the target, ahead of the table's first write."),
  after: about(sql, 'SQL for the target, once the table is published.'),
};

const tableEntry = section({
  from: about(text(), 'A table, or a pattern with *.'),
  query: about(text(), 'A query as the source. It needs into.'),
  enabled: about(flag(), 'false leaves the entry out.'),
  ...tableOptions,
});

const limits = section({
  sourceConnections: about(count(1), 'Connections that read rows, across all workers.'),
  targetConnections: about(count(1), 'Connections that write rows, across all workers.'),
  rowsPerSecond: about(count(1), 'The most rows read in a second.'),
  bytesPerSecond: about(size(), 'The most bytes read in a second.'),
  queryTimeout: about(duration(1), 'For reading one unit.'),
  writeTimeout: about(duration(1), 'For loading one chunk.'),
  deadline: about(duration(1), 'For the whole run.'),
  chunkSize: about(size(MAX_CHUNK_BYTES), 'The size of a chunk in memory.'),
  stagedSize: about(size(), 'Chunks ready to load, past which extraction pauses.'),
  attempts: about(count(1), 'Tries of one task.'),
  restarts: about(count(0), 'New snapshots that a run may take by itself.'),
  fetchRows: about(count(1), 'Rows per round trip from the source.'),
  batchRows: about(count(1), 'The most rows per statement, for a target that binds rows.'),
  transactionRows: about(count(1), 'Rows per transaction, which caps a chunk.'),
});

const trigger = section({
  cron: about(text(), 'A schedule.'),
  timeZone: about(text(), "The schedule's time zone. Default: UTC."),
  subject: about(text(), 'A NATS subject whose messages start a run.'),
  objects: about(text(), 'A bucket/prefix whose object notifications start a run.'),
  on: about(text(), 'The NATS subject of those notifications. Without it they come by HTTP.'),
  poll: about(duration(1), 'How often to look for a change in the source.'),
});

const notice = section({
  webhook: about(text(), 'A URL to call when a run ends.'),
  subject: about(text(), 'A NATS subject to publish on when a run ends.'),
});

/** What flags, job files and the API all fill. Defaults and the rules between keys are applied to its output. */
export const jobSchema = section({
  $schema: about(z.string(), 'For editors; Barge ignores it.'),
  name: about(text(), "The job's name."),
  source: text().describe("A connection's name, or on one machine a URL or a path."),
  target: text().describe("A connection's name, or on one machine a URL or a path."),
  tables: about(list(z.union([text(), tableEntry])), "What to copy. Default: all of the source's default schema."),
  exclude: about(list(text()), 'Tables or patterns to leave out.'),
  defaults: about(section(tableOptions), 'Options for every entry of tables.'),
  consistency: about(choice(['run', 'table', 'none']), 'What is read as of one instant.'),
  asOf: about(exact(), 'An instant that the source can name, such as an SCN.'),
  acceptRowSecurity: about(flag(), 'Copies the rows that row security lets through.'),
  names: about(choice(['auto', 'preserve', 'upper', 'lower', 'plain']), 'How names are cased in the target.'),
  only: about(choice(['schema', 'data']), 'Does half of the work.'),
  onTableError: about(choice(['fail', 'continue']), 'continue publishes the tables that worked.'),
  verify: about(flag(), 'Compares every value before publishing.'),
  before: about(sql, "SQL for the target, ahead of the run's first write."),
  after: about(sql, 'SQL for the target, once the run has published.'),
  limits: about(limits, 'Bounds on load, time and size.'),
  enabled: about(flag(), 'false stops triggers from starting the job.'),
  triggers: about(list(trigger), 'What starts a registered job.'),
  minInterval: about(duration(0), 'The least time between two triggered runs.'),
  notify: about(list(notice), 'Whom to tell when a run ends.'),
});

/** A job as people write it. A duration or size given as a number is in milliseconds or bytes. */
export type JobInput = z.input<typeof jobSchema>;
export type TableInput = z.input<typeof tableEntry>;
export type JobDraft = z.output<typeof jobSchema>;
export type TableDraft = z.output<typeof tableEntry>;
export type SqlDraft = z.output<typeof sql>;

export function jobJsonSchema(): Record<string, unknown> {
  const schema = z.toJSONSchema(jobSchema, {
    io: 'input',
    target: 'draft-7',
    override: ({ zodSchema, jsonSchema }) => {
      const { orItem, description, ...own } = jsonSchema;
      const forms = orItem ? { anyOf: [own, own.items] } : writtenForms.get(zodSchema);
      if (!forms) return;
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      Object.assign(jsonSchema, forms, description === undefined ? {} : { description });
    },
  });
  return { title: 'Barge job', ...schema };
}
