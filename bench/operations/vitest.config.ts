import base from '../../vitest.config.js';

export default {
  ...base,
  test: { ...base.test, include: ['bench/operations/timings.ts'], disableConsoleIntercept: true },
};
