// `npm run example -- NAME` runs examples/NAME/main.ts.
import { readdir } from 'node:fs/promises';

const entries = await readdir('examples', { withFileTypes: true });
const known = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
const [name = ''] = process.argv.slice(2);
if (known.includes(name)) {
  await import(`../examples/${name}/main.js`);
} else {
  console.error(`Usage: npm run example -- ${known.join(' | ')}`);
  process.exitCode = 2;
}
