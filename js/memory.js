// Bounds-checked access to a guest's linear memory.
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/**
 * Aborts the guest's current call, like a trap in the guest's own code.
 * @param {string} message
 * @returns {never}
 */
export function trap(message) {
  throw new WebAssembly.RuntimeError(message);
}

// Checks every access. Wasm passes pointers as signed 32-bit numbers, so they are converted to unsigned.
export class GuestMemory {
  #memory;

  /** @param {import('./relan.js').LoaderOptions['memory']} memory */
  constructor(memory) {
    if (typeof memory !== 'function') {
      throw new TypeError("relan: the option `memory` must be a function that gives the guest's memory");
    }
    this.#memory = memory;
  }

  /**
   * Returns a view that is valid only until the guest runs again, because its memory may then grow.
   * @param {number} pointer
   * @param {number} length
   */
  bytes(pointer, length) {
    const { buffer } = this.#memory();
    const [start, size] = [pointer >>> 0, length >>> 0];
    if (start + size > buffer.byteLength) trap(`${size} bytes at ${start} are outside the guest's memory`);
    return new Uint8Array(buffer, start, size);
  }

  /**
   * @param {number} pointer
   * @param {number} length
   */
  fields(pointer, length) {
    const { buffer, byteOffset, byteLength } = this.bytes(pointer, length);
    return new DataView(buffer, byteOffset, byteLength);
  }

  /**
   * @param {number} pointer
   * @param {number} length
   */
  text(pointer, length) {
    // Copy first, because browsers do not decode shared memory.
    const bytes = this.bytes(pointer, length).slice();
    try {
      return decoder.decode(bytes);
    } catch {
      return trap(`the string at ${pointer >>> 0} is not UTF-8`);
    }
  }
}
