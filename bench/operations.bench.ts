import { execa } from 'execa';
import { median, seconds } from './support/harness.js';

const STARTS = {
  'node alone': ['-e', ''],
  'dray --help': ['dist/cli/main.js', '--help'],
  "import 'drayage/client'": ['--input-type=module', '-e', "import 'drayage/client'"],
};

/** Start-up, and then every operation on a small input. The scenarios need the test runner. */
export default async function operations(): Promise<void> {
  for (const [name, args] of Object.entries(STARTS)) {
    const times: number[] = [];
    while (times.length < 9) times.push(await seconds(() => execa(process.execPath, args)));
    console.log(`  ${name}: ${Math.round(median(times) * 1000)} ms`);
  }
  const args = ['run', '--root', '.', '--config', 'bench/operations/vitest.config.ts'];
  await execa('vitest', args, { preferLocal: true, stdio: 'inherit' });
}
