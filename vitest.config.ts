import { createRequire } from 'node:module';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** With no earlier run to go by, short files go last, and these short ones take minutes. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isLong = ({ moduleId }: TestSpecification): number =>
      Number(/(chaos|install|examples|crashes)\.test/.test(moduleId));
    return (await super.sort(files)).toSorted((left, right) => isLong(right) - isLong(left));
  }
}

export default defineConfig({
  // Vite would otherwise transform this package's browser build.
  resolve: { alias: { 'ion-js': createRequire(import.meta.url).resolve('ion-js') } },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    setupFiles: 'test/support/each-file.ts',
    isolate: false,
    sequence: { sequencer: LongestFirst },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // A release's histories are recorded at teardown.
    teardownTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
    // Most tests wait on timers and servers, so more files than cores can run at once.
    maxWorkers: 3,
    maxConcurrency: 8,
    env: { AWS_EC2_METADATA_DISABLED: 'true', METADATA_SERVER_DETECTION: 'none' },
  },
});
