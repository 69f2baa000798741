// Bundling at build time saves every worker most of a second at its start.
import { chmod, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

const { code } = await bundleWorkflowCode({
  workflowsPath: resolve('dist/workflows/index.js'),
  logger: new DefaultLogger('WARN'),
});
await writeFile('dist/workflow-bundle.js', code);
await chmod('dist/cli/main.js', 0o755);
