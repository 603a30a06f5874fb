// Fetches, compiles and instantiates a guest's wasm module.
import { trap } from './memory.js';
import { NOT_SUPPORTED, WASI } from './wasi.js';

const REQUIRED_EXPORTS = ['memory', 'gasm_abi_version', 'gasm_init', 'gasm_frame'];
// The module name is in a variable so that bundlers do not try to resolve it.
const NODE_FILES = 'node:fs/promises';

/** @param {string | URL} source */
function locate(source) {
  try {
    return new URL(source, globalThis.document?.baseURI ?? globalThis.location?.href);
  } catch {
    throw new TypeError(`relan: ${source} is no URL. For a file, give new URL(path, import.meta.url)`);
  }
}

/**
 * @param {import('./relan.js').Source} source
 * @returns {Promise<WebAssembly.Module>}
 */
export async function compile(source) {
  if (source instanceof WebAssembly.Module) return source;
  if (typeof source === 'string' || source instanceof URL) {
    const url = locate(source);
    if (url.protocol !== 'file:' || globalThis.location) return compile(await fetch(url));
    const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ NODE_FILES);
    return compile(await readFile(url));
  }
  if (typeof source === 'object' && source !== null && 'arrayBuffer' in source) {
    const response = /** @type {Response} */ (source);
    if (!response.ok) throw new Error(`relan: cannot load ${response.url}: HTTP ${response.status}`);
    // Avoid compileStreaming(), which fails unless the server sends wasm's media type.
    return compile(await response.arrayBuffer());
  }
  return WebAssembly.compile(/** @type {BufferSource} */ (source));
}

/**
 * Instantiates the module. As in gasm, a missing function import still links, and fails when it is called.
 * @param {WebAssembly.Module} module
 * @param {WebAssembly.Imports} offered
 */
export function instantiate(module, offered) {
  const exported = WebAssembly.Module.exports(module).map(({ name }) => name);
  const missing = REQUIRED_EXPORTS.filter((name) => !exported.includes(name));
  if (missing.length > 0) {
    throw new Error(`relan: this is no gasm guest: it must export ${missing.join(', ')}`);
  }

  /** @type {WebAssembly.Imports} */
  const imports = Object.create(null);
  for (const { module: from, name, kind } of WebAssembly.Module.imports(module)) {
    imports[from] ??= Object.assign(Object.create(null), Object.hasOwn(offered, from) ? offered[from] : {});
    if (kind !== 'function') continue;
    imports[from][name] ??= from === WASI
      ? () => NOT_SUPPORTED
      : () => trap(`the guest called ${from}.${name}: supply that with the option \`imports\``);
  }
  return WebAssembly.instantiate(module, imports);
}
