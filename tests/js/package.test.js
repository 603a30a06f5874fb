// Packs js/ with npm, installs it in a project outside the checkout, and tests it there.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { before, test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { scratchFolder } from '../relay/helpers/scratch.js';
import { PATIENCE_MS } from '../relay/helpers/wait.js';
import { guestBytes } from './helpers/wasm.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const project = scratchFolder();

const PROGRAM = `
import { runGuest } from 'relan';

const nothing = () => 0;
const guest = await runGuest(new URL('game.wasm', import.meta.url), {
  WebSocket: class {},
  imports: {
    script: {
      _initialize: nothing, gasm_abi_version: nothing, gasm_init: nothing,
      gasm_frame: () => guest.exports.proc_exit(7),
    },
  },
});
console.log(JSON.stringify(await guest.ended));
`;

const TYPED = `
import { createImports, createNet, runGuest, type Ending } from 'relan';

const guest = await runGuest(fetch('game.wasm'), { WebSocket, consent: async (host) => host.length > 0 });
const ending: Ending = await guest.stop();
if (ending.reason === 'exit') ending.code.toFixed();
// @ts-expect-error Only an exit has a code.
ending.code;

const memory = () => new WebAssembly.Memory({ initial: 1 });
const { imports } = createImports({ memory, params: { room: 'a' }, allow: ['a.test'] });
await WebAssembly.instantiate(new ArrayBuffer(0), { ...imports, 'gasm:net': createNet({ memory }).imports });
// @ts-expect-error It needs a memory.
createNet({});
`;

function put(name, content) {
  fs.writeFileSync(path.join(project, name), content);
}

function run(command, ...args) {
  const { status, stdout, stderr, error } =
    spawnSync(command, args, { cwd: project, encoding: 'utf8', timeout: 2 * PATIENCE_MS });
  assert.ifError(error);
  assert.equal(status, 0, stdout + stderr);
  return stdout.trim();
}

function npm(...args) {
  return run('npm', ...args, '--offline', '--no-audit', '--no-update-notifier', '--cache', 'cache');
}

before(() => {
  put('package.json', '{ "type": "module" }');
  npm('install', `./${npm('pack', path.join(root, 'js'))}`);
});

test('every file of js/ is in the package', () => {
  assert.deepEqual(fs.readdirSync(`${project}/node_modules/relan`), fs.readdirSync(path.join(root, 'js')));
});

test('a program imports it by name, and ends when its guest does', () => {
  put('game.wasm', guestBytes());
  put('main.js', PROGRAM);
  assert.deepEqual(JSON.parse(run(process.execPath, 'main.js')), { reason: 'exit', code: 7 });
});

test('tsc accepts its types, and finds mistakes with them', () => {
  put('typed.ts', TYPED);
  const flags = '--noEmit --strict --skipDefaultLibCheck --module nodenext --target es2022 --lib es2022,dom';
  run(process.execPath, path.join(root, 'node_modules/typescript/bin/tsc'), ...flags.split(' '), 'typed.ts');
});
