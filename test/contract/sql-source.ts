import * as fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import type { Source } from '../../shared/connectors/source.ts';
import { fold } from '../../shared/schema/name-pattern.ts';
import type { TableName } from '../../shared/schema/table.ts';
import { idsOf, plan, readOf, readUnits, requestOf, sourceAt, span } from '../support/source.ts';

export type Kind = 'integer' | 'decimal' | 'text' | 'date' | 'timestamp';

export interface TableSpec {
  /** Columns by their unquoted names. A decimal has no declared precision, and a timestamp has 6 digits and no zone. */
  columns: Record<string, Kind>;
  /** Canonical text, or numbers. */
  rows: (string | number | null)[][];
  primaryKey?: string[];
  /** Range partitions `<table>_p0`, `<table>_p1` ... on the first column, parted at these values. */
  partitionAt?: number[];
}

export interface SqlSourceFixture {
  /** Its default schema holds the tables. */
  url: string;
  createTable(name: string, spec: TableSpec): Promise<void>;
  /** Runs one statement of plain SQL and commits. */
  execute(sql: string): Promise<unknown>;
  /** A FROM item for the partition of this table that `?DfTabularPartitionName` names. */
  partitionItem(table: string): string;
}

/** What every SQL source must do. */
export function sqlSourceContract(engine: string, setUp: () => Promise<SqlSourceFixture>) {
  let fixture: SqlSourceFixture;
  let planner: Source;
  let extractor: Source;
  let tables = 0;
  let numbers: TableName;
  let parted: TableName;

  async function table(spec: TableSpec): Promise<TableName> {
    const name = `t${++tables}`;
    await fixture.createTable(name, spec);
    return { schema: planner.defaultSchema, name: fold(name, planner.folding) };
  }

  async function copy(name: TableName | undefined, entry: object = {}, units = 1, cursor?: string) {
    const planned = await plan(planner, readOf(name, entry, cursor), units);
    const rows = await readUnits(extractor, planned);
    const labels = planned.units.map(({ label }) => label.toLowerCase());
    const names = planned.table.schema.columns.map((column) => column.name.toLowerCase());
    return { ...planned, rows, labels, names, ids: idsOf(rows), sizes: rows.map(({ length }) => length) };
  }

  const day = (n: number) => new Date(Date.UTC(2024, 0, n)).toISOString().slice(0, 10);

  describe(`${engine} as a source`, () => {
    beforeAll(async () => {
      fixture = await setUp();
      planner = await sourceAt(fixture.url);
      extractor = await sourceAt(fixture.url, { holder: 'worker1' });
      const columns = { id: 'integer', part: 'decimal', word: 'text', dated: 'date' } as const;
      const rows = span(1, 100).map((id) => [id, `${id}.5`, `w${id}`, day(id)]);
      numbers = await table({ columns, rows, primaryKey: ['id'] });
      parted = await table({ columns, rows, partitionAt: [31, 61] });
    });

    test('lists and describes a table, and reads its values', async () => {
      const listed = await planner.list([{ text: numbers.schema!.toLowerCase(), quoted: false }]);
      expect(listed.find(({ name }) => name.name === numbers.name)).toEqual({ name: numbers });
      const { table, rows, names } = await copy(numbers, { where: 'id = 7' });
      expect(names).toEqual(['id', 'part', 'word', 'dated']);
      expect(table.schema.primaryKey?.columns).toEqual([fold('id', planner.folding)]);
      expect(rows).toEqual([[['7', '7.5', 'w7', expect.stringMatching(/^2024-01-07/)]]]);
    });

    test('reports the problems of every read together, and keeps its snapshot', async () => {
      const reads = [
        readOf({ ...numbers, name: 'missing' }),
        readOf(numbers, { where: 'nothing = 1' }),
        readOf(numbers, { columns: { exclude: ['wrod'] } }),
        readOf(numbers, { split: { column: 'id', from: 'one' } }),
        readOf(numbers, { split: { partitions: ['p9'] } }),
        readOf(numbers, { where: 'id = 1) OR (id = 2' }),
        readOf(undefined, { query: `SELECT id FROM ${numbers.name}; DELETE FROM ${numbers.name}` }),
        readOf(numbers, { mode: 'merge', cursor: 'word' }),
        readOf(numbers),
      ];
      await planner.begin(requestOf(reads));
      const codes = (await planner.describe()).map((result) =>
        'problems' in result ? result.problems[0]!.code : 'ok',
      );
      const named = ['unknown-column', 'bad-bound', 'unknown-partition', 'bad-sql', 'bad-sql', 'bad-cursor', 'ok'];
      expect(codes).toEqual(['unknown-table', expect.not.stringMatching(/^ok$/), ...named]);
      await planner.hold();
    });

    test('reads at one instant, however the table changes afterwards', async () => {
      const name = await table({ columns: { id: 'integer' }, rows: span(1, 50).map((id) => [id]), primaryKey: ['id'] });
      const planned = await plan(planner, readOf(name, { split: { by: 'range' } }), 3);
      await fixture.execute(`UPDATE ${name.name} SET id = id + 100 WHERE id < 20`);
      await fixture.execute(`DELETE FROM ${name.name} WHERE id = 30`);
      expect(idsOf(await readUnits(extractor, planned))).toEqual(span(1, 50));
    });

    test('cuts explicit bounds evenly, and copies only what lies between them', async () => {
      const { rows, ids } = await copy(numbers, { split: { column: 'id', from: 1, to: 80 } }, 4);
      expect(rows.map((unit) => idsOf([unit]))).toEqual([span(1, 20), span(21, 40), span(41, 60), span(61, 80)]);
      expect(ids).toEqual(span(1, 80));
      const dated = await copy(numbers, { split: { column: 'dated', from: day(1), to: day(40) } }, 4);
      expect(dated.rows.map((unit) => idsOf([unit]))).toEqual([span(1, 10), span(11, 20), span(21, 30), span(31, 40)]);
      expect((await copy(numbers, { split: { column: 'part', from: 1, to: 80 } }, 4)).ids).toEqual(span(1, 79));
    });

    test('takes one bound alone', async () => {
      const above = await copy(numbers, { split: { from: 61 } }, 4);
      expect([above.ids, above.sizes]).toEqual([span(61, 100), [10, 10, 10, 10]]);
      expect((await copy(numbers, { split: { to: 9 } }, 2)).ids).toEqual(span(1, 9));
      expect((await copy(numbers, { split: { by: 'hash', from: 5, to: 9 } }, 2)).ids).toEqual(span(5, 9));
    });

    test('gives NULL keys a unit of their own', async () => {
      const rows = span(1, 200).map((id) => [id, id % 10 === 0 ? null : id]);
      const name = await table({ columns: { id: 'integer', k: 'integer' }, rows });
      const { ids, sizes, labels } = await copy(name, { split: { column: 'k' } }, 4);
      expect([ids, sizes, labels.at(-1)]).toEqual([span(1, 200), [45, 45, 45, 45, 20], 'k is null']);
    });

    test('balances a composite key with a single tenant, and a key with an outlier', async () => {
      const rows = span(1, 400).map((n) => [n, 'acme', n === 400 ? 10 ** 12 : n]);
      const columns = { id: 'integer', tenant: 'text', n: 'decimal' } as const;
      const name = await table({ columns, rows, primaryKey: ['tenant', 'n'] });
      for (const split of [{ by: 'range' }, { column: 'n' }]) {
        const { ids, sizes } = await copy(name, { split }, 4);
        expect([ids, sizes]).toEqual([span(1, 400), [100, 100, 100, 100]]);
      }
    });

    test('succeeds with nothing to copy, and with more units than rows', async () => {
      const empty = await table({ columns: { id: 'integer' }, rows: [], primaryKey: ['id'] });
      const few = await table({ columns: { id: 'integer' }, rows: [[1], [2], [3]], primaryKey: ['id'] });
      for (const by of ['auto', 'range', 'hash', 'partitions']) {
        const nothing = await copy(empty, { split: { by } }, 16);
        expect([nothing.units.length > 0, nothing.ids]).toEqual([true, []]);
        expect((await copy(few, { split: { by }, where: 'id > 3' }, 4)).ids).toEqual([]);
        expect((await copy(few, { split: { by } }, 16)).ids).toEqual([1, 2, 3]);
      }
    });

    test('splits by partitions, found or named', async () => {
      expect((await copy(parted, { split: { by: 'partitions' } })).sizes).toEqual([30, 30, 40]);
      const partitions = [`${parted.name}_p0`, `${parted.name}_P2`, `${parted.name}_p0`];
      expect((await copy(parted, { split: { partitions } })).ids).toEqual([...span(1, 30), ...span(61, 100)]);
      const hashed = await copy(parted, { split: { by: 'hash', partitions: partitions.slice(1, 2) } }, 3);
      expect(hashed.ids).toEqual(span(61, 100));
    });

    test('chooses columns, and adds expressions', async () => {
      const columns = {
        include: ['word', 'ID', 'part'],
        exclude: ['p*'],
        add: { twice: { sql: 'id * 2 -- doubled' } },
      };
      const { names, rows } = await copy(
        numbers,
        { columns, where: 'id = 4 OR id = 0;', split: { column: 'dated' } },
        2,
      );
      expect([names, rows.flat()]).toEqual([['word', 'id', 'twice'], [['w4', '4', '8']]]);
    });

    test('reads a query with a semicolon and comments at its end, and splits it by a column', async () => {
      const query = `/* ; */ SELECT id, ');' AS mark FROM ${numbers.name} WHERE id <= 40; -- that's all\n;`;
      expect((await copy(undefined, { query }, 4)).sizes).toEqual([40]);
      const ranged = await copy(undefined, { query, where: 'id > 10', split: { column: 'id' } }, 3);
      expect([ranged.ids, ranged.rows[0]![0]![1]]).toEqual([span(11, 40), ');']);
      await expect(copy(undefined, { query, split: { by: 'hash' } })).rejects.toMatchObject({ code: 'bad-split' });
    });

    test.each(['Df', 'Adf'])('fills the ?%s placeholders of a range, whose ends are included', async (prefix) => {
      const [column, low, up] = ['ColumnName', 'Lowbound', 'Upbound'].map((end) => `?${prefix}RangePartition${end}`);
      const select = (list: string) =>
        `SELECT ${list} FROM ${numbers.name} WHERE ${column} <= ${up} AND ${column} >= ${low}`;
      const whole = await copy(undefined, { query: select('*'), split: { column: 'id', from: 1, to: 80 } }, 4);
      expect([whole.ids, whole.sizes]).toEqual([span(1, 80), [20, 20, 20, 20]]);
      const fractions = { column: 'part', from: 1, to: 80 };
      expect((await copy(undefined, { query: select('*'), split: fractions }, 4)).ids).toEqual(span(1, 79));
      const unseen = await copy(undefined, { query: select('id'), split: fractions }, 4);
      expect([unseen.ids, unseen.table.notes]).toEqual([span(1, 79), [expect.stringContaining('must select')]]);
      for (const name of ['id', 'part', 'dated']) {
        const unbounded = await copy(undefined, { query: select('*'), split: { column: name } }, 4);
        expect([unbounded.ids, unbounded.sizes]).toEqual([span(1, 100), [25, 25, 25, 25]]);
      }
    });

    test('fills the placeholder of a partition', async () => {
      const query = `SELECT id FROM ${fixture.partitionItem(parted.name)} WHERE id <> 1 -- ?DfRangePartitionUpbound`;
      expect((await copy(parted, { query })).sizes).toEqual([29, 30, 40]);
      const partitions = [fold(`${parted.name}_p1`, planner.folding)];
      expect((await copy(undefined, { query, split: { partitions } })).ids).toEqual(span(31, 60));
    });

    test('merges from an exact cursor, and reads ties and NULLs again', async () => {
      const stamp = '2024-05-01 12:00:00.000444';
      const rows = [
        [1, '2024-01-01 00:00:00'],
        [2, stamp],
        [3, null],
      ];
      const name = await table({ columns: { id: 'integer', changed: 'timestamp' }, rows });
      const entry = { mode: 'merge', key: 'id', cursor: 'changed', lookBack: 0 };
      const first = await copy(name, entry);
      expect([first.ids, first.table.nextCursor]).toEqual([[1, 2, 3], stamp]);
      await fixture.execute(`INSERT INTO ${name.name} SELECT 4, changed FROM ${name.name} WHERE id = 2`);
      const second = await copy(name, entry, 2, stamp);
      expect([second.ids, second.table.nextCursor]).toEqual([[2, 3, 4], stamp]);
    });

    test('appends each row once, and refuses a NULL or a row that arrives below the cursor', async () => {
      const name = await table({ columns: { id: 'integer' }, rows: [[10], [20]], primaryKey: ['id'] });
      const entry = { mode: 'append', cursor: 'id', lookBack: 0 };
      const first = await copy(name, entry);
      const idle = await copy(name, entry, 1, first.table.nextCursor);
      expect([first.ids, idle.ids, idle.table.nextCursor]).toEqual([[10, 20], [], first.table.nextCursor]);
      await fixture.execute(`INSERT INTO ${name.name} VALUES (21)`);
      const third = await copy(name, entry, 1, idle.table.nextCursor);
      expect(third.ids).toEqual([21]);
      await fixture.execute(`INSERT INTO ${name.name} VALUES (15)`);
      await expect(copy(name, entry, 1, third.table.nextCursor)).rejects.toMatchObject({ code: 'late-rows' });
      const mended = await copy(name, { ...entry, mode: 'merge' }, 1, third.table.nextCursor);
      expect(mended.ids).toContain(15);
      await expect(copy(name, entry, 1, mended.table.nextCursor)).rejects.toMatchObject({ code: 'unsafe-cursor' });
      const gaps = await table({ columns: { id: 'integer', seen: 'timestamp' }, rows: [[1, null]] });
      for (const cursor of ['seen', 'id']) {
        await expect(copy(gaps, { ...entry, cursor })).rejects.toMatchObject({ code: 'unsafe-cursor' });
      }
    });

    test('has a version that changes with the rows, and only then', async () => {
      const name = await table({ columns: { id: 'integer', n: 'integer' }, rows: [[1, 5]] });
      const [all, byCursor] = [[readOf(name)], [readOf(name, { mode: 'merge', key: 'id', cursor: 'n' })]];
      const versions = async () => [await planner.version(all), await planner.version(byCursor)];
      const first = await versions();
      expect(await versions()).toEqual(first);
      await fixture.execute(`INSERT INTO ${name.name} VALUES (2, 5)`);
      const second = await versions();
      await fixture.execute(`UPDATE ${name.name} SET n = 6 WHERE id = 1`);
      expect(new Set([...first, ...second, ...(await versions())]).size).toBe(6);
    });

    test('puts each row in exactly one unit, however it is split', async () => {
      const nullable = <T>(values: fc.Arbitrary<T>) => fc.option(values, { freq: 6 });
      const row = fc.tuple(
        fc.integer({ min: -2, max: 2 }),
        nullable(fc.oneof(fc.integer({ min: -5, max: 5 }), fc.integer())),
        nullable(fc.integer({ min: -999, max: 999 }).map((n) => String(n / 8))),
        nullable(fc.string({ unit: fc.constantFrom(...'aAbü \'\\%"-'), minLength: 1, maxLength: 3 })),
        nullable(fc.integer({ min: 1, max: 9 }).map((n) => `${day(n)} 02:30:00.00078${n}`)),
      );
      const columns = { id: 'integer', g: 'integer', n: 'integer', d: 'decimal', s: 'text', t: 'timestamp' } as const;
      const splits = [
        ...['auto', 'partitions', 'hash', 'none'].map((by) => ({ by })),
        ...['n', 'd', 's', 't'].flatMap((column) => [{ column }, { by: 'hash', column }]),
      ];
      const shape = fc.record({
        values: fc.array(row, { maxLength: 150, size: 'max' }),
        keyed: fc.boolean(),
        partitionAt: fc.constantFrom(undefined, [10, 50]),
        units: fc.integer({ min: 2, max: 7 }),
        consistency: fc.constantFrom('run', 'none'),
      });
      const covers = fc.property(shape, async ({ values, keyed, partitionAt, units, consistency }) => {
        const rows = values.map((rest, at) => [at + 1, ...rest]);
        const name = await table({ columns, rows, primaryKey: keyed ? ['g', 'id'] : undefined, partitionAt });
        for (const split of keyed ? [...splits, { by: 'range' }] : splits) {
          const planned = await plan(planner, readOf(name, { split }), units, { consistency });
          expect(idsOf(await readUnits(extractor, planned)), JSON.stringify(split)).toEqual(span(1, rows.length));
        }
      });
      await fc.assert(covers, { seed: 7, numRuns: 8, endOnFailure: true });
    });
  });
}
