// Holds the layering of docs/architecture.md. It reads the built code, in which type imports have vanished.
import { readdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { init, parse } from 'es-module-lexer';

const ROOT = process.argv[2] ?? 'dist';

/** The layers that each layer may import, besides itself. */
const MAY_IMPORT: Record<string, string[]> = {
  operations: [],
  pipelines: ['operations'],
  workflows: ['operations', 'pipelines'],
  records: ['operations'],
  connections: ['operations', 'pipelines'],
  storage: ['operations', 'connections'],
  client: ['operations', 'pipelines', 'connections'],
  lambda: ['operations', 'pipelines', 'client'],
  activities: ['operations', 'pipelines', 'connections', 'records', 'storage', 'client'],
  worker: ['operations', 'connections', 'activities', 'client'],
  sandbox: ['operations', 'connections', 'client', 'worker'],
  cli: ['operations', 'pipelines', 'connections', 'client', 'worker', 'sandbox'],
};

/** Packages that must stay out of a layer's own files. */
const BARRED_IN_LAYER: Record<string, RegExp> = {
  operations: /^(node:|@temporalio|@aws-sdk|@google-cloud|@duckdb)/,
  pipelines: /^(node:(fs|net|http)|@temporalio\/(client|worker)|@aws-sdk|@google-cloud|@duckdb)/,
  records: /^(@temporalio|@aws-sdk|@google-cloud)/,
};

/** Packages that an entry point must not reach by any chain of imports. */
const BARRED_FROM_ENTRY: Record<string, RegExp> = {
  'client.js': /^(@temporalio\/worker|@aws-sdk|@google-cloud|@duckdb)/,
  'lambda.js': /^(@temporalio\/worker|@aws-sdk|@google-cloud|@duckdb)/,
  'workflows/index.js': /^(node:|zod|yaml|@temporalio\/(client|worker|activity)|@aws-sdk|@google-cloud|@duckdb)/,
};

const layerOf = (file: string): string => file.replace(/(\/.*|\.js)$/, '');

await init();
const imports = new Map<string, { files: string[]; packages: string[] }>();
for (const file of await readdir(ROOT, { recursive: true })) {
  if (!file.endsWith('.js') || file === 'workflow-bundle.js') continue;
  const names = parse(await readFile(join(ROOT, file), 'utf8'))[0].flatMap(
    (found) => ('specifier' in found && found.specifier) || [],
  );
  imports.set(file, {
    files: names.filter((name) => name.startsWith('.')).map((name) => join(dirname(file), name)),
    packages: names.filter((name) => !name.startsWith('.')),
  });
}

const faults: string[] = [];
for (const [file, { files, packages }] of imports) {
  const layer = layerOf(file);
  const allowed = [layer, ...(MAY_IMPORT[layer] ?? [])];
  const wrong = [
    ...files.filter((other) => !allowed.includes(layerOf(other))),
    ...packages.filter((name) => BARRED_IN_LAYER[layer]?.test(name)),
  ];
  faults.push(...wrong.map((name) => `${file} may not import ${name}`));
}
for (const [entry, barred] of Object.entries(BARRED_FROM_ENTRY)) {
  const reached = new Set([entry]);
  for (const file of reached) {
    const { files = [], packages = [] } = imports.get(file) ?? {};
    for (const other of files) reached.add(other);
    faults.push(...packages.filter((name) => barred.test(name)).map((name) => `${entry} reaches ${name} in ${file}`));
  }
}
console.log(faults.length > 0 ? faults.join('\n') : `The imports of ${imports.size} files keep to the layers.`);
process.exitCode = faults.length > 0 ? 1 : 0;
