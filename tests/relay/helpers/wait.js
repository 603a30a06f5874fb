import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

// Only a failing test waits this long, so it can allow for a sanitizer on a busy machine.
export const PATIENCE_MS = 30_000;

// For a change that the relay does not announce, such as letting go of a closed connection.
export async function eventually(what, condition) {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await condition())) {
    assert.ok(performance.now() < deadline, `timed out waiting for ${what}`);
    await sleep(10);
  }
}

// Gives a check that so much time has passed. The margin is for the relay's clock, which it reads once
// for each wake-up.
export function stopwatch() {
  const start = performance.now();
  return (least) => {
    const passed = performance.now() - start;
    assert.ok(passed >= least * 0.9, `it took ${Math.round(passed)} ms, and should take ${least} or more`);
  };
}

// Lets a test wait for a condition that event handlers bring about.
export class Changes {
  #checks = new Set();

  notify() {
    for (const check of this.#checks) check();
  }

  until(what, condition) {
    // Made here so that its stack names the line of the test that waited.
    const timeout = new Error(`timed out waiting for ${what}`);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(timeout), PATIENCE_MS);
      const check = () => {
        if (!condition()) return;
        clearTimeout(timer);
        this.#checks.delete(check);
        resolve();
      };
      this.#checks.add(check);
      check();
    });
  }
}
