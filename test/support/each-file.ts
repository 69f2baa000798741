// Test files share processes, so that the SDKs load once. Our own modules and the environment start afresh.
import { afterAll, vi } from 'vitest';

const environment = { ...process.env };
vi.resetModules();

afterAll(() => {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, environment);
});
