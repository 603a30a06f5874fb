// Assembles wasm guests that contain no logic. A guest re-exports each of its imports, so a test can both
// implement the guest's entry points in JavaScript and call the host's imports as the guest.
const [I32, F64] = [0x7f, 0x7c];
const [FUNCTION, MEMORY] = [0, 2];

// Each entry is [module, name, parameter types, result types], and is exported under the same name.
const IMPORTS = [
  ['script', '_initialize', [], []],
  ['script', 'gasm_abi_version', [], [I32]],
  ['script', 'gasm_init', [], [I32]],
  ['script', 'gasm_frame', [], []],
  ['script', 'gasm_exit', [], []],
  ['gasm', 'set_frame_rate', [F64], []],
  ['gasm', 'input_pad', [I32], [I32]],
  ['gasm:net', 'open', [I32, I32], [I32]],
  ['gasm:net', 'state', [I32], [I32]],
  ['gasm:net', 'send', [I32, I32, I32], [I32]],
  ['wasi_snapshot_preview1', 'proc_exit', [I32], []],
  ['wasi_snapshot_preview1', 'fd_sync', [I32], [I32]],
  ['constructor', 'toString', [], []],
];

const leb = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...leb(n >> 7)]);
const vector = (items) => [...leb(items.length), ...items.flat()];
const text = (string) => vector([...Buffer.from(string)]);
const section = (id, items) => [id, ...vector(vector(items))];

// Returns the bytes of a module that exports IMPORTS, `memory`, and `fault`, which executes `unreachable`.
// The exports named in `without` are left out.
export function guestBytes({ without = [] } = {}) {
  const exports = [
    ...IMPORTS.map(([, name], i) => [name, FUNCTION, i]),
    ['fault', FUNCTION, IMPORTS.length],
    ['memory', MEMORY, 0],
  ].filter(([name]) => !without.includes(name));
  return Uint8Array.from([
    ...Buffer.from('\0asm\x01\0\0\0'),
    ...section(1, IMPORTS.map(([, , takes, gives]) => [0x60, ...vector(takes), ...vector(gives)])),
    ...section(2, IMPORTS.map(([module, name], i) => [...text(module), ...text(name), FUNCTION, i])),
    ...section(3, [0]),
    ...section(5, [[0, 1]]),
    ...section(7, exports.map(([name, ...rest]) => [...text(name), ...rest])),
    ...section(10, [vector([0, 0x00, 0x0b])]),
  ]);
}
