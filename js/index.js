// The package's entry point. Each function takes its type from relan.d.ts, so tsc checks the code against the
// published declarations.
export { runGuest } from './guest.js';
export { createImports } from './imports.js';
export { createNet } from './net.js';
