// Implements createImports(), which builds the `gasm`, `gasm:net` and WASI imports for a guest.
import { GuestMemory } from './memory.js';
import { LINK_PARAM, createNet } from './net.js';
import { Output, WASI, wasiCalls } from './wasi.js';

const encoder = new TextEncoder();
const KEYED_INVITE = /relans?:\/\//i;

/**
 * Reads the page's fragment, then its query string. A browser sends the query string to the web server, so
 * the invite of an encrypted room counts only in the fragment.
 * @param {(line: string) => void} log
 * @returns {(name: string) => string | null}
 */
function pageParamReader(log) {
  const fragment = new URLSearchParams(globalThis.location?.hash?.slice(1));
  const query = new URLSearchParams(globalThis.location?.search);
  for (const [name, value] of [...query]) {
    if (!KEYED_INVITE.test(value)) continue;
    query.delete(name);
    log("relan: ignored an invite after '?' in the page's address, because the web server has seen its " +
      "secret. Get a new invite, and put it after '#'");
  }
  return (name) => fragment.get(name) || query.get(name);
}

/**
 * @param {import('./relan.js').GuestOptions['params']} params
 * @param {(line: string) => void} log
 * @returns {(name: string) => string | null | undefined}
 */
function paramReader(params, log) {
  if (typeof params === 'function') return params;
  if (params) return (name) => (Object.hasOwn(params, name) ? params[name] : undefined);
  return pageParamReader(log);
}

/**
 * @param {WebAssembly.Imports} imports
 * @param {string} name A module, or "module.function".
 */
function offers(imports, name) {
  return Object.entries(imports).some(([module, members]) =>
    name === module || Object.keys(members).some((member) => name === `${module}.${member}`));
}

/** @type {typeof import('./relan.js').createImports} */
export const createImports = (options) => {
  const net = createNet(options);
  const memory = new GuestMemory(options.memory);
  const { log = console.log } = options;
  const outputs = new Map([[1, new Output(log)], [2, new Output(log)]]);
  const readParam = paramReader(options.params, log);
  const start = performance.now();

  /** @type {Record<string, (...values: number[]) => number | void>} */
  const gasm = {
    log: (text, length) => log(memory.text(text, length)),
    has: (name, length) => Number(offers(made.imports, memory.text(name, length))),
    time_ms: () => performance.now() - start,
    set_frame_rate(rate) {
      if (rate >= 1 && rate <= 1000) made.frameRate = rate;
    },
    param(namePointer, nameLength, buffer, capacity) {
      const name = memory.text(namePointer, nameLength);
      const value = LINK_PARAM.test(name) ? net.param(name) : readParam(name);
      const space = memory.bytes(buffer, capacity);
      if (value === undefined || value === null) return -1;
      const bytes = encoder.encode(value);
      if (bytes.length <= space.length) space.set(bytes);
      return bytes.length;
    },
  };

  /** @type {{ -readonly [K in keyof import('./relan.js').Imports]: import('./relan.js').Imports[K] }} */
  const made = {
    imports: {
      gasm,
      'gasm:net': net.imports,
      [WASI]: wasiCalls(memory, outputs, (code) => (made.exitCode = code)),
    },
    frameRate: 60,
    exitCode: undefined,
    async close() {
      const closed = net.close();
      for (const output of outputs.values()) output.flush();
      await closed;
    },
  };

  const wholeMemory = /** @type {() => WebAssembly.Memory} */ (options.memory);
  const extra = typeof options.imports === 'function' ? options.imports(wholeMemory) : options.imports;
  for (const [module, members] of Object.entries(extra ?? {})) {
    made.imports[module] = { ...made.imports[module], ...members };
  }
  return made;
};
