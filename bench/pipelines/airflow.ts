import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import getPort from 'get-port';
import { acceptsConnections, LOOPBACK, startServer } from '../../src/sandbox/server.js';
import { atEnd, peer, scratchFolder } from '../support/harness.js';

const DAGS = `
from airflow.sdk import DAG, chain
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator

def nothing():
    pass

for kind, make in {
    "empty": lambda name: EmptyOperator(task_id=name),
    "python": lambda name: PythonOperator(task_id=name, python_callable=nothing),
}.items():
    with DAG(f"chain_{kind}", schedule=None):
        chain(*[make(f"t{n}") for n in range(20)])
    with DAG(f"fan_{kind}", schedule=None):
        [make(f"t{n}") for n in range(50)]
`;

const LAST_RUN = `
import sqlite3, sys
query = "select state, (julianday(end_date) - julianday(queued_at)) * 86400 from dag_run order by id desc"
print(*sqlite3.connect(sys.argv[1], timeout=30).execute(query).fetchone())
`;

export interface Airflow {
  version: string;
  /** Seconds from queued to ended, by Airflow's own records. */
  time(dag: string): Promise<number>;
}

/** Airflow with its defaults (LocalExecutor, SQLite), on loopback. */
export async function startAirflow(): Promise<Airflow> {
  const command = await peer('airflow', 'apache-airflow-core', 'apache-airflow-providers-standard', 'sqlalchemy<2.1');
  const [home, port] = await Promise.all([scratchFolder(), getPort({ host: LOOPBACK })]);
  await mkdir(join(home, 'dags'));
  await writeFile(join(home, 'dags', 'shapes.py'), DAGS);
  const env = {
    AIRFLOW_HOME: home,
    PATH: `${dirname(command)}:${process.env.PATH}`,
    AIRFLOW__CORE__LOAD_EXAMPLES: 'False',
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: 'False',
    AIRFLOW__API__BASE_URL: `http://${LOOPBACK}:${port}`,
  };
  const airflow = async (...args: string[]): Promise<string> => (await execa(command, args, { env })).stdout;
  await airflow('db', 'migrate');
  await airflow('dags', 'reserialize');
  const isUp = (): Promise<boolean> => acceptsConnections(port);
  const servers = await Promise.all([
    startServer(command, ['api-server', '--host', LOOPBACK, '--port', `${port}`, '--apps', 'execution'], isUp, env),
    startServer(command, ['scheduler', '--skip-serve-logs'], isUp, env),
  ]);
  for (const server of servers) atEnd(() => server.stop());
  return {
    version: (await airflow('version')).split('\n').at(-1) ?? '',
    async time(dag) {
      await airflow('dags', 'trigger', dag);
      for (const deadline = Date.now() + 300_000; Date.now() < deadline; await sleep(500)) {
        const { stdout } = await execa(join(dirname(command), 'python'), ['-c', LAST_RUN, join(home, 'airflow.db')]);
        const [state, seconds] = stdout.split(' ');
        if (state === 'success') return Number(seconds);
        if (state === 'failed') break;
      }
      throw new Error(`Airflow's run of ${dag} did not succeed.`);
    },
  };
}
