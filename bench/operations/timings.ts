// The chaos suite's scenarios with no faults: a small input for every operation, and a check of its outcome.
import { test } from 'vitest';
import { seeded } from '../../test/chaos/random.js';
import { scenarios } from '../../test/chaos/scenarios/index.js';
import { startWorld } from '../../test/chaos/world.js';
import { deploy, unique } from '../../test/support/stack.js';
import { median, seconds } from '../support/harness.js';

const ROUNDS = 3;

test('every operation through every interface', { timeout: 3_600_000 }, async () => {
  const names = Array.from({ length: Object.keys(scenarios).length * 3 * ROUNDS }, () => unique('timed'));
  const world = await startWorld(names);
  const { drayage, dray } = await deploy(world);
  const interfaces = [
    async (operation, input) =>
      JSON.parse((await dray(['run', operation, '--json', '--input', JSON.stringify(input)])).stdout),
    (operation, input) => drayage.run(operation, input),
    async (operation, input) => {
      if (operation === 'runPipeline') return drayage.run(operation, input);
      const definition = { name: 'timed', tasks: { only: { run: operation, with: input } } };
      return (await drayage.run('runPipeline', { definition })).tasks.only.result;
    },
  ];
  console.log('  | Operation | CLI | Client | Pipeline | In the services |');
  for (const [operation, scenario] of Object.entries(scenarios)) {
    const [times, inServices] = [interfaces.map(() => []), []];
    for (let run = 0; run < 3 * ROUNDS; run++) {
      const name = names.pop();
      const watch = (rule) => world.watch(name, rule);
      const { input, completed } = await scenario({ ...world.forRun(name), random: seeded(1), watch });
      // The cap only gives faults time to strike.
      delete input.maxWriteUnitsPerSecond;
      let [busyUntil, busy, result] = [0, 0];
      watch(async ({ forward }) => {
        const start = performance.now();
        const answer = await forward();
        [busy, busyUntil] = [busy + performance.now() - Math.max(start, busyUntil), performance.now()];
        return answer;
      });
      times[run % 3].push(await seconds(async () => (result = await interfaces[run % 3](operation, input))));
      inServices.push(busy / 1000);
      await completed(result);
    }
    console.log(
      `  | \`${operation}\` | ${[...times, inServices].map((each) => median(each).toFixed(2)).join(' | ')} |`,
    );
  }
});
