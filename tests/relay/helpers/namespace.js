// Isolates a test file in its own network namespace.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';

import { PATIENCE_MS } from './wait.js';

// An ordinary user's PATH may lack the folder of `ip`.
const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;

function ip(...args) {
  execFileSync('ip', args, { env: { PATH }, timeout: PATIENCE_MS });
}

// Re-runs the calling file in a new network namespace, and returns only in that process. The only interface
// is loopback, with `addresses` added. Call this before declaring any test.
export function enterOwnNetwork(addresses = []) {
  const network = fs.readlinkSync('/proc/self/ns/net');
  const outer = process.env.TEST_OUTER_NETWORK;
  if (outer === undefined) {
    const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
    const { status, error } = spawnSync('unshare', ['--map-root-user', '--net', ...again], {
      stdio: 'inherit',
      env: { ...process.env, TEST_OUTER_NETWORK: network },
      timeout: 20 * PATIENCE_MS,
    });
    assert.ifError(error);
    process.exit(status ?? 1);
  }
  assert.notEqual(network, outer);
  assert.deepEqual(os.networkInterfaces(), {}, 'this is not a new network namespace');
  ip('link', 'set', 'lo', 'up');
  for (const address of addresses) {
    ip('address', 'add', address, 'dev', 'lo', ...(address.includes(':') ? ['nodad'] : []));
  }
}
