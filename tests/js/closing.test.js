// Tests how links of the npm package (js/) close or fail, and how the guest learns the reason.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { MIB, range } from '../relay/helpers/bytes.js';
import { eventually } from '../relay/helpers/wait.js';
import { CLOSED, FAILED, Host, INPUT, fakeHost, fakeLinked, linked, serve } from './helpers/host.js';

const NO_STATUS = 1005;

test('close sends what is queued, drops what is unread, and can be repeated', async (t) => {
  const { host, handle, peer } = await linked(t);
  peer.send('unread');
  await eventually('the opening and a message', () => host.activity === 2);
  for (let i = 0; i < 12; i++) assert.equal(host.net.send(handle, INPUT, MIB), 0);
  host.net.close(handle);
  host.net.close(handle);
  assert.deepEqual([host.net.state(handle), host.send(handle, 'late'), host.recv(handle)], [CLOSED, -1, -1]);
  assert.equal(host.param('relan.closed.1'), '0');
  await eventually('the end', () => peer.closeCode);
  assert.deepEqual([peer.got.length, peer.closeCode, host.activity], [12, NO_STATUS, 2]);
});

test('a link can be closed while it connects', async (t) => {
  let held;
  // When verifyClient has a second parameter, ws delays the handshake until that callback is called.
  const verifyClient = ({ req }, answer) => (held = { socket: req.socket, answer });
  const { url } = await serve(t, { verifyClient });
  const host = new Host(t);
  const handle = host.open(url);
  await eventually('the request', () => held);
  t.after(() => held.socket.destroy());
  host.net.close(handle);
  held.socket.resume();
  await eventually('the hang-up', () => held.socket.readableEnded);
  assert.deepEqual([host.net.state(handle), host.activity], [CLOSED, 0]);
});

for (const [how, end, state, ending] of [
  ['a Close frame', (peer) => peer.close(4001, 'the room is full'), CLOSED, '4001 the room is full'],
  ['a Close frame with no reason', (peer) => peer.close(1000), CLOSED, '1000'],
  ['a Close frame with no code', (peer) => peer.close(), CLOSED, '0'],
  ['control characters', (peer) => peer.close(1008, '\x1b[2J a\r\n\u202eb\0'), CLOSED, '1008 [2J a b'],
  ['a hang-up', (peer) => peer.terminate(), FAILED, '0'],
]) {
  test(`after ${how}, earlier messages are read and relan.closed is "${ending}"`, async (t) => {
    const { host, handle, peer } = await linked(t);
    assert.equal(host.param('relan.closed.1'), undefined);
    peer.send('last', () => end(peer));
    await host.reaches(handle, state);
    assert.equal(host.param('relan.closed.1'), ending);
    assert.deepEqual([host.send(handle, 'x'), host.recv(handle), host.recv(handle)], [-1, 'last', -1]);
    assert.equal(host.activity, 3);
  });
}

test("send refuses between the server's Close frame and its hang-up", async (t) => {
  const { host, handle, peer } = await linked(t);
  peer.pause();
  peer.close(1001);
  await eventually('a refusal', () => host.send(handle, 'x') === -1);
  assert.equal(host.param('relan.buffered.1'), '0');
  peer.resume();
  await host.reaches(handle, CLOSED);
});

test('a link that has ended has nothing left to send', (t) => {
  const { host, handle, socket } = fakeLinked(t);
  host.send(handle, 'lost');
  socket.emit('close', { code: 1006, reason: '' });
  assert.equal(host.param('relan.buffered.1'), '0');
});

test("a refused handshake gives the status and the relay's words", async (t) => {
  const verifyClient = (_client, answer) => answer(false, 403, 'no', { 'Relan-Refusal': 'wrong token' });
  const { url } = await serve(t, { verifyClient });
  const host = new Host(t);
  await host.reaches(host.open(url), FAILED);
  assert.equal(host.param('relan.closed.1'), '0 the server answered HTTP 403: wrong token');
  assert.deepEqual([host.recv(1), host.activity], [-1, 1]);
});

test('a failure is put in words, which are cut to 200 characters', (t) => {
  const { host, sockets } = fakeHost(t);
  const errors = [{ code: 'ECONNREFUSED' }, new Error('x'.repeat(300)), undefined];
  for (const error of errors) sockets[host.open('ws://a.test') - 1].emit('error', { error });
  assert.deepEqual(
    range(3).map((i) => host.param(`relan.closed.${i + 1}`)),
    ['0 the connection was refused', `0 ${'x'.repeat(200)}`, '0'],
  );
});

test('a malformed URL fails, and is not quoted', (t) => {
  const host = new Host(t);
  assert.equal(host.net.state(host.open('ws://[/?token=secret')), FAILED);
  assert.equal(host.param('relan.closed.1'), '0 the URL is malformed');
});

test('params cannot set the names that tell about links', (t) => {
  const { host } = fakeHost(t, { params: () => 'forged' });
  host.open('ws://a.test');
  for (const name of ['closed.1', 'closed.2', 'closed.', 'buffered.0', 'buffered.2', 'buffered.1e0']) {
    assert.equal(host.param(`relan.${name}`), undefined, name);
  }
  assert.deepEqual([host.param('relan.buffered.1'), host.param('relan.other')], ['0', 'forged']);
});

test('closing everything waits for what is queued, and no link opens afterwards', async (t) => {
  const { host, handle, socket } = fakeLinked(t);
  const order = [];
  socket.close = () => setImmediate(() => {
    order.push('socket');
    socket.emit('close', { code: 1000, reason: '' });
  });
  await host.made.close().then(() => order.push('close()'));
  assert.deepEqual(order, ['socket', 'close()']);
  assert.deepEqual([host.net.state(handle), host.open('ws://a.test')], [CLOSED, -1]);
});

test('closing everything hangs up on a server that never answers', async (t) => {
  const { host, socket } = fakeLinked(t);
  socket.close = () => {};
  socket.terminate = t.mock.fn(() => socket.emit('close', { code: 1006, reason: '' }));
  await host.made.close();
  assert.equal(socket.terminate.mock.callCount(), 1);
});
