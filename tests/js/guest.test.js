// Tests runGuest() of the npm package (js/): loading a guest, its frame loop, and the ways in which it ends.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import WebSocket from 'ws';

import { runGuest } from '../../js/index.js';
import { scratchFolder } from '../relay/helpers/scratch.js';
import { eventually } from '../relay/helpers/wait.js';
import { OPEN, fakeSockets, serve } from './helpers/host.js';
import { guestBytes } from './helpers/wasm.js';

const START = ['_initialize', 'gasm_abi_version', 'gasm_init'];

// Runs a guest whose exports call the functions of the same name in `script`, and records the calls.
// Functions called after the START sequence receive the guest's exports as their argument.
async function run(t, script = {}, { source = guestBytes(), imports, ...options } = {}) {
  const calls = [];
  const started = {};
  const steps = [...START, 'gasm_frame', 'gasm_exit'].map((name) => [name, () => {
    calls.push(name);
    return script[name]?.(started.exports);
  }]);
  const all = { script: Object.fromEntries(steps), ...imports };
  Object.assign(started, await runGuest(source, { WebSocket, imports: all, ...options }));
  t.after(started.stop);
  return { ...started, calls, frames: () => calls.filter((name) => name === 'gasm_frame').length };
}

function open(exports, url) {
  return exports.open(0, Buffer.from(exports.memory.buffer).write(url));
}

// Runs a guest on a mock clock. No timer fires, as in a hidden tab, so only messages trigger frames.
// framesAt(now) sets the clock, delivers one message, and returns the number of frames that ran.
async function runHidden(t, script) {
  const clock = { now: 0 };
  t.mock.method(performance, 'now', () => clock.now);
  const { sockets, ...options } = fakeSockets();
  const guest = await run(t, script?.(clock), options);
  open(guest.exports, 'ws://a.test');
  guest.exports.set_frame_rate(50);
  const framesAt = (now) => {
    const before = guest.frames();
    clock.now = now;
    sockets[0].emit('message', { data: '' });
    return guest.frames() - before;
  };
  return { guest, framesAt };
}

test('a guest starts in order, gets frames, and gets one gasm_exit when it is stopped', async (t) => {
  const guest = await run(t);
  await eventually('frames', () => guest.frames() >= 3);
  const frames = Array(guest.frames()).fill('gasm_frame');
  assert.deepEqual(await guest.stop(), { reason: 'stopped' });
  assert.equal(await guest.stop(), await guest.ended);
  assert.deepEqual(guest.calls, [...START, ...frames, 'gasm_exit']);
});

test('_initialize and gasm_exit are optional', async (t) => {
  const guest = await run(t, {}, { source: guestBytes({ without: ['_initialize', 'gasm_exit'] }) });
  assert.deepEqual(await guest.stop(), { reason: 'stopped' });
  assert.deepEqual(guest.calls, START.slice(1));
});

test('a message runs the frames that are due, as far back as 500 ms', async (t) => {
  const { guest, framesAt } = await runHidden(t);
  assert.deepEqual([0, 19, 20, 420, 60_000].map(framesAt), [1, 0, 1, 20, 26]);
  guest.stop();
  assert.equal(framesAt(70_000), 0);
});

test('slow frames that are late let events in', async (t) => {
  const { framesAt } = await runHidden(t, (clock) => ({ gasm_frame: () => (clock.now += 6) }));
  assert.equal(framesAt(400), 2);
});

test('a stop from within a frame comes after that frame', async (t) => {
  const guest = await run(t, {
    gasm_frame() {
      guest.stop();
      guest.calls.push('rest of the frame');
    },
  });
  assert.deepEqual(await guest.ended, { reason: 'stopped' });
  assert.deepEqual(guest.calls, [...START, 'gasm_frame', 'rest of the frame', 'gasm_exit']);
});

test('leaving the page stops the guest', async (t) => {
  const page = new EventTarget();
  globalThis.addEventListener = page.addEventListener.bind(page);
  t.after(() => delete globalThis.addEventListener);
  const guest = await run(t);
  page.dispatchEvent(new Event('pagehide'));
  assert.equal(guest.calls.at(-1), 'gasm_exit');
});

for (const code of [0, 3]) {
  test(`proc_exit(${code}) ends the guest, and its last message is sent`, async (t) => {
    const { url, peers } = await serve(t);
    const guest = await run(t, {
      gasm_frame(exports) {
        if (exports.state(1) !== OPEN) return;
        exports.send(1, 0, 2);
        exports.proc_exit(code);
      },
    });
    open(guest.exports, url);
    assert.deepEqual(await guest.ended, { reason: 'exit', code });
    assert.equal(guest.calls.at(-1), 'gasm_frame');
    await eventually('the end of the link', () => peers[0].closeCode);
    assert.deepEqual(peers[0].got, [Buffer.from('ws')]);
  });
}

for (const [what, frame, message] of [
  ['a fault', (exports) => exports.fault(), /unreachable/],
  ['a bad handle', (exports) => exports.state(0), /never gave the handle 0/],
  ['an import that nobody supplies', (exports) => exports.input_pad(0), /called gasm\.input_pad: supply/],
  ['an import named like a member of Object', (exports) => exports.toString(), /constructor\.toString/],
]) {
  test(`${what} is a trap, after which nothing is called`, async (t) => {
    const guest = await run(t, { gasm_frame: frame });
    const { reason, error } = await guest.ended;
    assert.deepEqual([reason, error.name], ['trap', 'RuntimeError']);
    assert.match(error.message, message);
    assert.equal((await guest.stop()).error, error);
    assert.deepEqual(guest.calls, [...START, 'gasm_frame']);
  });
}

test('a trap at the start is an ending too', async (t) => {
  const error = new Error('no');
  const guest = await run(t, { _initialize: () => assert.fail(error) });
  assert.deepEqual([await guest.ended, guest.calls], [{ reason: 'trap', error }, ['_initialize']]);
});

test('a supplied import is called, and an unknown one of WASI gives error 52', async (t) => {
  const { exports } = await run(t, {}, { imports: { gasm: { input_pad: (player) => player + 10 } } });
  assert.deepEqual([exports.input_pad(2), exports.fd_sync(1)], [12, 52]);
});

test('what cannot start is rejected with the reason', async (t) => {
  await assert.rejects(run(t, { gasm_abi_version: () => 1 }), /needs version 1/);
  await assert.rejects(run(t, { gasm_init: () => -2 }), /gasm_init gave -2/);
  const source = guestBytes({ without: ['memory', 'gasm_frame'] });
  await assert.rejects(run(t, {}, { source }), /must export memory, gasm_frame/);
  await assert.rejects(run(t, {}, { source: Buffer.from('<html>') }), WebAssembly.CompileError);
  await assert.rejects(run(t, {}, { source: 'game.wasm' }), /relan: .*import\.meta\.url/);
});

test('a guest comes from bytes, a module, a response, a file or a server', async (t) => {
  const bytes = guestBytes();
  const file = pathToFileURL(path.join(scratchFolder(), 'a game.wasm'));
  fs.writeFileSync(file, bytes);
  const server = http.createServer((request, response) => {
    response.writeHead(request.url === '/game' ? 200 : 404, { Connection: 'close' }).end(bytes);
  });
  t.after(() => server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const site = `http://127.0.0.1:${server.address().port}`;
  const sources = [bytes.buffer, WebAssembly.compile(bytes), new Response(bytes), file, `${site}/game`];
  for (const source of sources) assert.deepEqual((await run(t, {}, { source })).calls, START);
  await assert.rejects(run(t, {}, { source: `${site}/missing` }), /missing: HTTP 404/);
});
