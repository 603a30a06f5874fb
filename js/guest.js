import { createImports } from './imports.js';
import { compile, instantiate } from './load.js';

// Late frames are made up for, as far back as this. It spans the 400 ms between a relay's heartbeats, which
// may be all that wakes a hidden tab.
const MAX_LATE_MS = 500;
// How long to make up for them before letting events in.
const MAX_BUSY_MS = 10;

/** @typedef {import('./relan.js').Ending} Ending */

// A guest's life, from its first call to its last.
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
    // One of the guest's own imports may ask for this. It then happens at the end of the frame.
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

  // A timer, since animation frames have the display's rate, and Node has none.
  #schedule() {
    this.#timer = setTimeout(() => {
      this.runDueFrames();
      if (!this.#over) this.#schedule();
    }, Math.max(0, Math.ceil(this.#due - performance.now())));
  }

  /**
   * Gives nothing if there is no such export, or the guest has ended.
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
