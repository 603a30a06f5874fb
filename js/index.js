// Each of these takes its type from relan.d.ts, so tsc checks the code against what is shipped.
export { runGuest } from './guest.js';
export { createImports } from './imports.js';
export { createNet } from './net.js';
