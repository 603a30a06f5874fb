// Tests the `gasm` and WASI imports that createImports() of the npm package (js/) supplies.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Host, INPUT, OUTPUT, PAGE } from './helpers/host.js';

// Calls fd_write with one iovec for each part. Returns [error number, bytes written].
function write(host, descriptor, ...parts) {
  let [at] = host.put(Buffer.concat(parts.map((part) => Buffer.from(part))));
  const fields = host.view(OUTPUT, 64).fill(0);
  parts.forEach((part, i) => {
    fields.writeUInt32LE(at, 8 + 8 * i);
    fields.writeUInt32LE(Buffer.byteLength(part), 12 + 8 * i);
    at += Buffer.byteLength(part);
  });
  return [host.wasi.fd_write(descriptor, OUTPUT + 8, parts.length, OUTPUT), fields.readUInt32LE()];
}

test('param gives the length in bytes, and copies only what fits', (t) => {
  const host = new Host(t, { params: { name: 'zoë', empty: '' } });
  assert.equal(host.gasm.param(...host.put('name'), OUTPUT, 3), 4);
  assert.equal(host.view(OUTPUT, 4).readUInt32LE(), 0);
  const values = ['name', 'empty', 'other', 'toString'].map((name) => host.param(name));
  assert.deepEqual(values, ['zoë', '', undefined, undefined]);
});

test("params are the page's query unless they are given", (t) => {
  globalThis.location = { search: '?room=a%20b' };
  t.after(() => delete globalThis.location);
  const host = new Host(t);
  assert.deepEqual([host.param('room'), host.param('name')], ['a b', undefined]);
  assert.equal(new Host(t, { params: {} }).param('room'), undefined);
});

test('further imports join ours and win over them, and has knows them', (t) => {
  const imports = (memory) => ({ gasm: { time_ms: () => 7, video_present: memory }, env: { f() {} } });
  const host = new Host(t, { imports });
  assert.equal(host.gasm.time_ms(), 7);
  assert.equal(host.gasm.video_present(), host.memory);
  const has = (name) => host.gasm.has(...host.put(name));
  assert.deepEqual(['gasm:net', 'gasm:net.open', 'gasm.video_present', 'env.f'].map(has), [1, 1, 1, 1]);
  assert.deepEqual(['gasm:gfx', 'gasm.input_pad', 'gasm.toString', ''].map(has), [0, 0, 0, 0]);
});

test('only frame rates from 1 to 1000 are taken', (t) => {
  const host = new Host(t);
  const after = (rate) => host.gasm.set_frame_rate(rate) ?? host.made.frameRate;
  assert.deepEqual([0.5, 1, NaN, 1000, 1001].map(after), [60, 1, 1, 1000, 1000]);
});

test('output is logged in whole lines, and the rest at the end', async (t) => {
  const host = new Host(t);
  assert.deepEqual(write(host, 1, 'one\n\ntw', Buffer.of(0xc3)), [0, 8]);
  write(host, 2, 'error\n');
  host.gasm.log(...host.put('logged'));
  write(host, 1, Buffer.of(0xb6), '\nrest');
  assert.deepEqual(write(host, 3, 'no file\n'), [8, 0]);
  await host.made.close();
  assert.deepEqual(host.lines, ['one', '', 'error', 'logged', 'twö', 'rest']);
});

test('a line with no end is not kept without limit', (t) => {
  const host = new Host(t);
  write(host, 1, 'x'.repeat(65536));
  assert.deepEqual(host.lines.map((line) => line.length), [65536]);
});

test('the clocks count nanoseconds, and time_ms milliseconds from the start', (t) => {
  let now = 1000;
  t.mock.method(performance, 'now', () => now);
  t.mock.method(Date, 'now', () => 4000);
  const host = new Host(t);
  now += 2.5;
  const read = (clock) => host.wasi.clock_time_get(clock, 0n, OUTPUT) || host.view(OUTPUT).readBigUInt64LE();
  assert.deepEqual([0, 1, 4, -1].map(read), [4_000_000_000n, 1_002_500_000n, 28, 28]);
  assert.equal(host.gasm.time_ms(), 2.5);
});

test('random_get fills a large buffer, and no more', (t) => {
  const host = new Host(t);
  assert.equal(host.wasi.random_get(INPUT, 2 * PAGE + 32), 0);
  const filled = [-32, 0, PAGE, 2 * PAGE, 2 * PAGE + 32].map((at) => host.view(INPUT + at, 32).some(Boolean));
  assert.deepEqual(filled, [false, true, true, true, false]);
});

test('libc finds a terminal, and no files, arguments or environment', (t) => {
  const host = new Host(t);
  const { wasi } = host;
  assert.deepEqual([wasi.fd_prestat_get(3, 0), wasi.fd_fdstat_get(3, 0), wasi.fd_seek(1)], [8, 8, 70]);
  const fields = host.view(OUTPUT, 24).fill(0xff);
  assert.deepEqual([wasi.fd_fdstat_get(1, OUTPUT), ...fields], [0, 2, ...Buffer.alloc(23)]);
  for (const call of [wasi.args_sizes_get, wasi.environ_sizes_get]) {
    fields.fill(0xff);
    assert.deepEqual([call(OUTPUT, OUTPUT + 4), fields.readBigUInt64LE()], [0, 0n]);
  }
});
