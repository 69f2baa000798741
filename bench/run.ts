// `npm run bench` runs every bench/*.bench.ts; `npm run bench -- NAME...` runs some.
// Each exports a default function, which prints its figures.
import { readdir } from 'node:fs/promises';
import { endAll } from './support/harness.js';

const known = (await readdir(new URL('.', import.meta.url))).flatMap(
  (file) => /^(.*)\.bench\.ts$/.exec(file)?.[1] ?? [],
);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known;
for (const name of chosen) {
  if (!known.includes(name)) throw new Error(`There is no benchmark "${name}". There are: ${known.join(', ')}.`);
  console.log(`\n${name}`);
  const benchmark = (await import(`./${name}.bench.js`)) as { default: () => Promise<void> };
  await benchmark.default().finally(endAll);
}
