// `npm run chaos` makes 300 runs. `npm test` makes one of each operation.
import { expect, test } from 'vitest';
import { catalogue } from '../../src/operations/catalogue.js';
import { runCampaign } from './campaign.js';
import { scenarios } from './scenarios/index.js';

const { CHAOS_RUNS, CHAOS_SEED = 1, CHAOS_ONLY } = process.env;
const chosen = Object.entries(scenarios).filter(([name]) => CHAOS_ONLY?.split(',').includes(name) ?? true);
const runs = Number(CHAOS_RUNS ?? chosen.length);

test(
  `${runs} runs keep the promises under the faults of seed ${CHAOS_SEED}`,
  { timeout: 400_000 + runs * 5000 },
  async () => {
    const { problems, tally } = await runCampaign({
      scenarios: Object.fromEntries(chosen),
      runs,
      seed: Number(CHAOS_SEED),
    });
    console.log(tally);
    expect(problems).toEqual([]);
  },
);

test('every operation has a scenario', () => {
  expect(Object.keys(scenarios).sort()).toEqual(Object.keys(catalogue).sort());
});
