// Only a failing test waits this long, so it can allow for a sanitizer on a busy machine.
export const PATIENCE_MS = 30_000;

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
