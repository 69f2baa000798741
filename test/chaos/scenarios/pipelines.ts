import { expect } from 'vitest';
import { makeTable, scanItems } from '../../support/aws.js';

export const pipelineScenarios = {
  noop: () => ({ input: { value: 7 }, completed: ({ value }) => expect(value).toBe(7) }),

  async runPipeline({ name, bucket }) {
    const [source, table] = [`${await bucket()}a.csv`, await makeTable({ id: 'S' }, { TableName: name })];
    const tasks = {
      write: { run: 'createObject', with: { destination: source, text: 'id\n1\n2\n', connection: name } },
      load: { run: 'importToExistingTable', after: ['write'], with: { source, table, connection: name } },
    };
    return {
      input: { definition: { name, tasks } },
      uses: Object.values(tasks).map(({ run }) => run),
      completed: async () => expect(await scanItems(table)).toHaveLength(2),
    };
  },
};
