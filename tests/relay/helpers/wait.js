// Waits for conditions with a timeout, and measures elapsed time.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

// Only a failing test reaches this timeout, so it is long enough for a sanitizer on a busy machine.
export const PATIENCE_MS = 30_000;

// Polls for a change that the relay does not announce, such as freeing a closed connection.
export async function eventually(what, condition) {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await condition())) {
    assert.ok(performance.now() < deadline, `timed out waiting for ${what}`);
    await sleep(10);
  }
}

// Returns a function that asserts a minimum elapsed time. The 10% margin allows for the relay reading its
// clock only once per wake-up.
export function stopwatch() {
  const start = performance.now();
  return (least) => {
    const passed = performance.now() - start;
    assert.ok(passed >= least * 0.9, `it took ${Math.round(passed)} ms, and should take ${least} or more`);
  };
}

// Lets a test wait for a condition that event handlers make true.
export class Changes {
  #checks = new Set();

  notify() {
    for (const check of this.#checks) check();
  }

  until(what, condition) {
    // Created here so that the stack trace includes the waiting test's line.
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
