// Writes docs/operations.md from the catalogue. With --check it only says whether that page is up to date.
import { readFile, writeFile } from 'node:fs/promises';
import { catalogue } from '../src/operations/catalogue.js';
import type { Operation } from '../src/operations/define.js';
import { fieldsOf, type InputField } from '../src/operations/describe.js';

const PAGE = 'docs/operations.md';

const cell = (text: string): string => text.replaceAll('|', '\\|');
const row = (...cells: string[]): string => `| ${cells.map(cell).join(' | ')} |`;

function typeOf({ choices, types }: InputField): string {
  if (choices.length > 0 && types.size === 1) return choices.map((choice) => `\`${String(choice)}\``).join(', ');
  return [...types].join(' or ');
}

function defaultOf({ required, defaultValue }: InputField): string {
  if (required) return 'required';
  return defaultValue === undefined ? '' : `\`${JSON.stringify(defaultValue)}\``;
}

function section([name, { summary, input, result }]: [string, Operation]): string {
  const inputs = fieldsOf(input, 'input').sort((left, right) => Number(right.required) - Number(left.required));
  const results = fieldsOf(result, 'output').map((field) => {
    return `- \`${field.name}\` (${typeOf(field)}${field.required ? '' : ', optional'})${field.description && `: ${field.description}`}`;
  });
  const table = inputs.map((field) => row(`\`${field.name}\``, typeOf(field), defaultOf(field), field.description));
  return [
    `## ${name}`,
    '',
    summary,
    '',
    row('Input', 'Type', 'Default', 'Meaning'),
    '|---|---|---|---|',
    ...table,
    '',
    'Result:',
    '',
    ...results,
  ].join('\n');
}

const operations = Object.entries<Operation>(catalogue);
const page = `# Operations

Generated from the catalogue by \`npm run docs\`. On the command line, \`maxBadRows\` is \`--max-bad-rows\`. Unknown fields are errors. A result also has \`warnings\` when the work succeeded and something needs a look.

${row('Operation', 'What it does')}
|---|---|
${operations.map(([name, { summary }]) => row(`[${name}](#${name.toLowerCase()})`, summary)).join('\n')}

${operations.map(section).join('\n\n')}
`;

if (!process.argv.includes('--check')) {
  await writeFile(PAGE, page);
} else if ((await readFile(PAGE, 'utf8')) !== page) {
  console.error(`${PAGE} is out of date. Run \`npm run docs\`.`);
  process.exitCode = 1;
}
