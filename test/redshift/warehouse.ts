import { once } from 'node:events';
import { startRedshift } from '../stand-ins/redshift/index.js';
import { gate, startProxy } from '../support/proxy.js';
import { atEnd, deploy, stack, unique } from '../support/stack.js';

/** The stand-in behind a fault proxy, and a worker whose one Redshift connection leads there. */
export async function deployRedshift(settings = {}) {
  const redshift = await startRedshift(stack.aws);
  atEnd(redshift.stop);
  const proxy = await startProxy(redshift.url);
  const config = { connections: { warehouse: { ...redshift.connection, endpoint: proxy.url, ...settings } } };
  return {
    redshift,
    proxy,
    config,
    ...(await deploy({ config })),

    /** A new table with these columns, and these rows as a VALUES list. */
    makeTable: async (columns, values) => {
      const table = unique('t').replace('-', '_');
      await redshift.query(
        `CREATE TABLE ${table} (${columns}); ${values ? `INSERT INTO ${table} VALUES ${values}` : ''}`,
      );
      return table;
    },

    rowsOf: async (table) => (await redshift.query(`SELECT * FROM ${table} ORDER BY 1, 2`)).map(Object.values),

    /** Keeps the first statement that matches running until it is cancelled, and resolves once it has begun. */
    stall: (pattern) => {
      const begun = gate();
      const remove = redshift.intercept(async (sql, cancelled) => {
        if (!pattern.test(sql)) return;
        remove();
        void begun.pass();
        await once(cancelled, 'abort');
      });
      return begun.reached;
    },

    /** Aborts the next statement that matches as the loser of a conflict. */
    loseConflict: (pattern) => {
      const remove = redshift.intercept((sql) => {
        if (!pattern.test(sql)) return;
        remove();
        throw new Error('1023 DETAIL: Serializable isolation violation on table - 100, transactions forming the cycle');
      });
    },
  };
}
