// Implements the subset of WASI that gasm provides: output, clocks, random bytes and exit.
import { trap } from './memory.js';

export const WASI = 'wasi_snapshot_preview1';
export const NOT_SUPPORTED = 52;

const BAD_DESCRIPTOR = 8;
const INVALID = 28;
const NOT_SEEKABLE = 70;
const CHARACTER_DEVICE = 2;
const MAX_LINE = 65536;
const MAX_RANDOM = 65536; // the most bytes that one getRandomValues() call accepts

// Node 18 has no global `crypto`. The module name is in a variable so that bundlers do not try to resolve it.
const NODE_CRYPTO = 'node:crypto';
/** @type {Crypto} */
const random =
  globalThis.crypto ?? (await import(/* webpackIgnore: true */ /* @vite-ignore */ NODE_CRYPTO)).webcrypto;

/** @typedef {import('./memory.js').GuestMemory} GuestMemory */
/** @typedef {Record<string, (...values: number[]) => number>} Calls */

// Turns the bytes written to one descriptor into lines.
export class Output {
  #decoder = new TextDecoder();
  #unfinished = '';
  #log;

  /** @param {(line: string) => void} log */
  constructor(log) {
    this.#log = log;
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    const lines = (this.#unfinished + this.#decoder.decode(bytes.slice(), { stream: true })).split('\n');
    this.#unfinished = lines.pop() ?? '';
    for (const line of lines) this.#log(line);
    if (this.#unfinished.length >= MAX_LINE) this.flush();
  }

  flush() {
    const line = this.#unfinished;
    this.#unfinished = '';
    if (line !== '') this.#log(line);
  }
}

/**
 * @param {GuestMemory} memory
 * @param {Map<number, Output>} outputs By descriptor.
 * @returns {Calls}
 */
function descriptorCalls(memory, outputs) {
  return {
    fd_write(descriptor, vectors, count, written) {
      const output = outputs.get(descriptor);
      if (!output) return BAD_DESCRIPTOR;
      let total = 0;
      for (let i = 0; i < count >>> 0; i++) {
        const vector = memory.fields(vectors + 8 * i, 8);
        const bytes = memory.bytes(vector.getUint32(0, true), vector.getUint32(4, true));
        total += bytes.length;
        output.write(bytes);
      }
      memory.fields(written, 4).setUint32(0, total, true);
      return 0;
    },
    fd_fdstat_get(descriptor, status) {
      if (descriptor >>> 0 > 2) return BAD_DESCRIPTOR;
      // A character device without the right to seek looks like a terminal, so libc flushes each line.
      memory.bytes(status, 24).fill(0)[0] = CHARACTER_DEVICE;
      return 0;
    },
    fd_close: () => 0,
    fd_seek: () => NOT_SEEKABLE,
    fd_prestat_get: () => BAD_DESCRIPTOR,
  };
}

/**
 * @param {GuestMemory} memory
 * @param {Map<number, Output>} outputs
 * @param {(code: number) => void} onExit
 * @returns {Calls}
 */
export function wasiCalls(memory, outputs, onExit) {
  /** @type {(clock: number, result: number, ms: number) => number} */
  const giveTime = (clock, result, ms) => {
    if (clock >>> 0 > 3) return INVALID;
    memory.fields(result, 8).setBigUint64(0, BigInt(Math.round(ms * 1e6)), true);
    return 0;
  };
  /** @type {Calls[string]} */
  const giveNoStrings = (count, size) => {
    memory.bytes(count, 4).fill(0);
    memory.bytes(size, 4).fill(0);
    return 0;
  };
  return {
    ...descriptorCalls(memory, outputs),
    args_sizes_get: giveNoStrings,
    args_get: () => 0,
    environ_sizes_get: giveNoStrings,
    environ_get: () => 0,
    clock_res_get: (clock, result) => giveTime(clock, result, 1),
    clock_time_get: (clock, _precision, result) =>
      giveTime(clock, result, clock === 0 ? Date.now() : performance.now()),
    random_get(buffer, length) {
      const bytes = memory.bytes(buffer, length);
      for (let at = 0; at < bytes.length; at += MAX_RANDOM) {
        bytes.set(random.getRandomValues(new Uint8Array(Math.min(MAX_RANDOM, bytes.length - at))), at);
      }
      return 0;
    },
    sched_yield: () => 0,
    proc_exit(code) {
      onExit(code);
      return trap(`the guest exited with code ${code}`);
    },
  };
}
