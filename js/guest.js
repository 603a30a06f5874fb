// Implements runGuest(), which loads a wasm guest and runs its frames.
import { createImports } from './imports.js';
import { compile, instantiate } from './load.js';

// Missed frames are caught up, at most this far back. The limit exceeds the 400 ms between a relay's
// heartbeats, which may be the only events that wake a hidden tab.
const MAX_LATE_MS = 500;
// How long to spend catching up before yielding to the event loop.
const MAX_BUSY_MS = 10;

/** @typedef {import('./relan.js').Ending} Ending */

// Runs one guest (a wasm module with gasm's ABI): initializes it, schedules its frames and reports how it
// ended.
class Run {
  /** @type {Promise<Ending>} */
  ended;

  #exports;
  #host;
  /** @type {(ending: Promise<Ending>) => void} */
  #settle = () => {};
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #due = Infinity;
  #inside = false;
  #stopping = false;
  #over = false;

  /**
   * @param {WebAssembly.Exports} exports
   * @param {import('./relan.js').Imports} host
   */
  constructor(exports, host) {
    this.#exports = exports;
    this.#host = host;
    this.ended = new Promise((resolve) => (this.#settle = resolve));
  }

  start() {
    this.#call('_initialize');
    const version = this.#call('gasm_abi_version');
    if (version) throw new Error(`relan: the guest needs version ${version} of gasm's ABI, and this is 0`);
    const result = this.#call('gasm_init');
    if (result) throw new Error(`relan: the guest did not start: its gasm_init gave ${result}`);
    if (this.#over) return;
    globalThis.addEventListener?.('pagehide', this.stop);
    this.#due = performance.now();
    this.#schedule();
  }

  stop = () => {
    this.#stopping = true;
    // If stop() was called from one of the guest's imports, the guest stops at the end of the current frame.
    if (!this.#inside) {
      this.#call('gasm_exit');
      this.#end({ reason: 'stopped' });
    }
    return this.ended;
  };

  runDueFrames() {
    const now = performance.now();
    if (this.#over || this.#inside || now < this.#due) return;
    this.#due = Math.max(this.#due, now - MAX_LATE_MS);
    do {
      this.#call('gasm_frame');
      this.#due += 1000 / this.#host.frameRate;
      if (this.#stopping) this.stop();
    } while (!this.#over && this.#due <= now && performance.now() - now < MAX_BUSY_MS);
  }

  // Uses a timer, because animation frames run at the display's rate and do not exist in Node.
  #schedule() {
    this.#timer = setTimeout(() => {
      this.runDueFrames();
      if (!this.#over) this.#schedule();
    }, Math.max(0, Math.ceil(this.#due - performance.now())));
  }

  /**
   * Calls an export of the guest. Returns undefined if there is no such export or the guest has ended.
   * @param {string} name
   * @returns {number | undefined}
   */
  #call(name) {
    const exported = this.#exports[name];
    if (this.#over || typeof exported !== 'function') return undefined;
    this.#inside = true;
    try {
      return exported();
    } catch (error) {
      const code = this.#host.exitCode;
      this.#end(code === undefined ? { reason: 'trap', error } : { reason: 'exit', code });
      return undefined;
    } finally {
      this.#inside = false;
    }
  }

  /** @param {Ending} ending */
  #end(ending) {
    if (this.#over) return;
    this.#over = true;
    clearTimeout(this.#timer);
    globalThis.removeEventListener?.('pagehide', this.stop);
    this.#settle(this.#host.close().then(() => ending, (error) => ({ reason: 'trap', error })));
  }
}

/** @type {typeof import('./relan.js').runGuest} */
export const runGuest = async (source, options = {}) => {
  const module = await compile(await source);
  /** @type {WebAssembly.Exports} */
  let exports = {};
  /** @type {Run | undefined} */
  let run;
  const host = createImports({
    ...options,
    memory: () => /** @type {WebAssembly.Memory} */ (exports.memory),
    onActivity: () => run?.runDueFrames(),
  });
  try {
    ({ exports } = await instantiate(module, host.imports));
    run = new Run(exports, host);
    run.start();
    return { exports, ended: run.ended, stop: run.stop };
  } catch (error) {
    await host.close();
    throw error;
  }
};
