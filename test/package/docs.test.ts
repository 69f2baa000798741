import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/stack.js';

const pages = ['README.md', ...readdirSync('docs').map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith('.md'),
);
const matchesOf = (pattern) =>
  pages.flatMap((page) => [...readFileSync(page, 'utf8').matchAll(pattern)].map(([, found]) => ({ page, found })));

test('every link between pages leads to a file', () => {
  const links = matchesOf(/]\((?!https?:|#)([^)#]+)/g);
  expect(links.filter(({ page, found }) => !existsSync(join(dirname(page), found)))).toEqual([]);
});

test('every TypeScript sample compiles against the built package, and CommonJS sees its types too', async () => {
  const folder = await scratchFolder();
  await mkdir(join(folder, 'node_modules'));
  await symlink(resolve('.'), join(folder, 'node_modules/drayage'));
  for (const scope of ['@temporalio', '@aws-sdk', '@types'])
    await symlink(resolve('node_modules', scope), join(folder, 'node_modules', scope));
  for (const [index, { page, found }] of matchesOf(/^```ts\n([^]*?)^```/gm).entries()) {
    await writeFile(join(folder, `${page.replace(/\W/g, '-')}-${index}.mts`), found);
  }
  const commonJs =
    "import { connect } from 'drayage/client';\nvoid connect().then((drayage) => drayage.run('deleteTable', { table: 'abc' }));";
  await writeFile(join(folder, 'common.cts'), commonJs);
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: 'nodenext',
    target: 'es2023',
    types: ['node'],
  };
  await writeFile(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  const { stdout, exitCode } = await execa('tsc', ['-p', folder], { preferLocal: true, reject: false });
  expect([stdout, exitCode]).toEqual(['', 0]);
});

test('importing the client loads no gRPC, worker, cloud SDK or DuckDB', async () => {
  const loaded =
    "await import('drayage/client'); console.log(Object.keys((await import('node:module')).default._cache).length)";
  expect((await execa(process.execPath, ['--input-type=module', '-e', loaded])).stdout).toBe('0');
});
