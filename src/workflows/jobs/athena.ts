import { call } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { withRemark } from '../runtime/failure.js';
import { runManagedJob } from './managed-job.js';

export const runAthenaQuery = defineWorkflow('runAthenaQuery', {
  async run({ workgroup, maxRows, connection, checkEvery, timeout, ...request }, run) {
    const job = { what: 'the Athena query', owner: workgroup, request, connection, checkEvery, timeout };
    const { id, hasHeader, outputLocation, bytesScanned } = await runManagedJob(run, 'AthenaQuery', job);
    const reading = { id, connection, hasHeader, maxRows };
    const result = await call('readAthenaRows', reading, 'Read the rows').catch((error: unknown) => {
      throw withRemark(error, 'The query itself succeeded.');
    });
    if (result.truncated && maxRows > 0) {
      const whole = outputLocation ? ` ${outputLocation} has them all.` : '';
      run.warn(`Rows past the first ${maxRows}, or 1 MB, were left out.${whole}`);
    }
    return { queryExecutionId: id, ...result, outputLocation, bytesScanned };
  },
});
