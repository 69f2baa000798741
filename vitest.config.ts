import { createRequire } from 'node:module';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Vite would otherwise transform this package's browser build.
  resolve: { alias: { 'ion-js': createRequire(import.meta.url).resolve('ion-js') } },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
    // Most tests wait on timers and servers, so more files than cores can run at once.
    maxWorkers: 3,
    maxConcurrency: 8,
    env: { AWS_EC2_METADATA_DISABLED: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
  },
});
