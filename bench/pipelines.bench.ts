// A chain of 20 tasks and 50 side by side, beside Airflow 3. Neither system is up while the other is timed.
import { startAirflow } from './pipelines/airflow.js';
import { shape } from './pipelines/shapes.js';
import { deploy, endAll, median, seconds } from './support/harness.js';

const SHAPES = [
  ['chain', 20],
  ['fan', 50],
] as const;
const RUNS = 7;

export default async function (): Promise<void> {
  const { client: drayage } = await deploy({});
  const ours = new Map<string, number[]>();
  for (const [kind, size] of SHAPES) {
    const times: number[] = [];
    while (times.length < RUNS)
      times.push(await seconds(() => drayage.run('runPipeline', { definition: shape(kind, size) })));
    ours.set(kind, times);
  }
  await endAll();

  const airflow = await startAirflow();
  const rows = [];
  for (const [kind, size] of SHAPES) {
    const times = ours.get(kind) ?? [];
    const typical = median(times);
    // Airflow's scheduler marks an EmptyOperator done without running anything.
    for (const operator of ['empty', 'python']) {
      const theirs = await airflow.time(`${kind}_${operator}`);
      rows.push({
        shape: `${kind} of ${size}`,
        'Drayage, first (s)': times[0]?.toFixed(2),
        'Drayage, median (s)': typical.toFixed(2),
        [`Airflow ${airflow.version}`]: operator,
        'Airflow (s)': theirs.toFixed(1),
        ratio: `${(theirs / typical).toFixed(1)}x`,
      });
    }
  }
  console.table(rows);
}
