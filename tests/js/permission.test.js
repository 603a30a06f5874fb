// Tests the npm package's `allow` list and `consent` callback, which decide the hosts a guest may connect to.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as settled } from 'node:timers/promises';

import { CLOSED, CONNECTING, FAILED, fakeHost } from './helpers/host.js';

for (const [entry, allowed, refused] of [
  ['Example.test', ['example.test', 'u:p@EXAMPLE.test.:9443/x', 'example.test?a@b.test'], [
    'a.example.test', 'example.test.b.test', 'example.test@b.test', 'example.test:1@b.test',
    'b.test/@example.test', 'b.test#@example.test', 'b.test\\@example.test', '/example.test',
  ]],
  ['*.example.test', ['a.example.test', 'a.b.example.test'], [
    'example.test', '.example.test', 'badexample.test', 'b.test\\.example.test', 'b.test?.example.test',
  ]],
  ['localhost', ['localhost:9000'], ['127.0.0.1:9000']],
  ['[::1]', ['[::1]', '[::1]:9000'], ['[::2]', '[::1']],
  ['::1', [], ['[::1]']],
  ['a.test:9000', [], ['a.test:9000']],
  ['*', [], ['a.test', '*']],
]) {
  test(`what the entry ${entry} allows`, (t) => {
    const { host, sockets } = fakeHost(t, { allow: [entry] });
    const opened = [...allowed, ...refused].filter((rest) => host.open(`ws://${rest}`) !== -1);
    assert.deepEqual(opened, allowed);
    assert.equal(sockets.length, allowed.length);
  });
}

test('an empty list allows every host, unless there is someone to ask', (t) => {
  for (const [consent, dialled] of [[undefined, 1], [() => false, 0]]) {
    const { host, sockets } = fakeHost(t, { allow: [], consent });
    host.open('ws://a.test');
    assert.equal(sockets.length, dialled);
  }
});

test("each unlisted host is asked about once, after the guest's call", async (t) => {
  const asked = [];
  const { host, sockets } = fakeHost(t, { allow: ['listed.test'], consent: (name) => asked.push(name) > 0 });
  for (const rest of ['listed.test', 'a.test:1', 'A.test.:2/x', 'b.test']) host.open(`ws://${rest}`);
  assert.deepEqual([asked, sockets.length], [[], 1]);
  await settled();
  host.open('wss://a.test');
  assert.equal(sockets.length, 5);
  await settled();
  assert.deepEqual(asked, ['a.test', 'b.test']);
});

test('a link waits for an answer that takes time, and is not made if it was closed meanwhile', async (t) => {
  let answer;
  const { host, sockets } = fakeHost(t, { consent: () => new Promise((resolve) => (answer = resolve)) });
  const [kept, dropped] = [host.open('ws://a.test/kept'), host.open('ws://a.test/dropped')];
  await settled();
  assert.deepEqual([host.net.state(kept), host.send(kept, 'x'), host.recv(kept)], [CONNECTING, -1, 0]);
  assert.equal(sockets.length, 0);
  host.net.close(dropped);
  answer(true);
  await settled();
  assert.deepEqual(sockets.map(({ url }) => url), ['ws://a.test/kept']);
  assert.deepEqual([host.net.state(dropped), host.activity], [CLOSED, 0]);
});

for (const [what, consent, complaints] of [
  ['false', () => false, 0],
  ['a later false', async () => false, 0],
  ['an answer that is only truthy', () => 'no', 0],
  ['an exception', () => assert.fail('no dialog'), 1],
  ['a rejection', async () => assert.fail('no dialog'), 1],
]) {
  test(`${what} fails the link with the code 1, and is remembered`, async (t) => {
    const complain = t.mock.method(console, 'error', () => {});
    const { host, sockets } = fakeHost(t, { consent });
    const handle = host.open('ws://a.test');
    await settled();
    assert.deepEqual([host.net.state(handle), host.param('relan.closed.1')], [FAILED, '1']);
    assert.deepEqual([host.open('ws://a.test'), sockets.length], [-1, 0]);
    assert.deepEqual([host.activity, complain.mock.callCount()], [1, complaints]);
  });
}

test('a link that cannot be made after a yes is reported', async (t) => {
  class Blocked {
    constructor() {
      throw new DOMException('the page is secure', 'SecurityError');
    }
  }
  const { host } = fakeHost(t, { WebSocket: Blocked, consent: () => true });
  host.open('ws://a.test');
  await settled();
  assert.deepEqual([host.param('relan.closed.1'), host.activity], ['0 the page is secure', 1]);
});
