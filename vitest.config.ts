import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  // Not under node_modules, which several checkouts may share.
  cacheDir: '.cache/vite',
  test: {
    // `npm run test:deploy` has tools of its own.
    include: mode === 'deploy' ? ['test/deploy/*.test.ts'] : ['test/**/*.test.ts', '!test/deploy/**'],
    setupFiles: ['test/support/setup.ts'],
    // Tests mostly wait for their servers, so no core is kept back for vitest itself.
    maxWorkers: Math.min(availableParallelism(), 8),
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // The cache saves a tenth of each short run of the command.
    env: { AWS_EC2_METADATA_DISABLED: 'true', NODE_COMPILE_CACHE: resolve('.cache/node') },
  },
}));
