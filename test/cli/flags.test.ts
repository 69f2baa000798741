import { expect, onTestFinished, test, vi } from 'vitest';
import { runOperation } from '../../src/cli/run-operation.js';
import { catalogue } from '../../src/operations/catalogue.js';

test.each(Object.keys(catalogue))("no field of %s clashes with the command's own flags", async (name) => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  await expect(runOperation([name, '--help'])).rejects.toMatchObject({ exitCode: 0 });
  expect(write.mock.calls.join()).toContain('--dry-run');
});
