// Tests the `gasm:net` imports of the npm package (js/): opening links, messages, queue limits and traps.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createNet } from '../../js/index.js';
import { MIB, assertBytes, pattern, range } from '../relay/helpers/bytes.js';
import { eventually } from '../relay/helpers/wait.js';
import {
  CLOSED, CONNECTING, FAILED, Host, INPUT, OPEN, OUTPUT, PAGE, fakeHost, fakeLinked, fakeSockets, linked,
  serve,
} from './helpers/host.js';

const { RuntimeError } = WebAssembly;

test('a link keeps nothing while it connects, and then carries binary messages', async (t) => {
  const { url, peers } = await serve(t);
  const host = new Host(t);
  assert.equal(host.open(`${url}/room?a=b#fragment`), 1);
  assert.deepEqual([host.net.state(1), host.send(1, 'early'), host.recv(1)], [CONNECTING, -1, 0]);
  await host.reaches(1, OPEN);
  assert.equal(peers[0].path, '/room?a=b');
  assert.deepEqual([host.send(1, 'one'), host.send(1, ''), host.send(1, 'two')], [0, -1, 0]);
  await eventually('two messages', () => peers[0].got.length === 2);
  assert.deepEqual(peers[0].got, [Buffer.from('one'), Buffer.from('two')]);
});

test('open takes only ws:// and wss://, in lower case', (t) => {
  const { host, sockets } = fakeHost(t);
  for (const url of ['', 'a.test', 'http://a.test', 'WS://a.test', ' ws://a.test', 'ws:a.test']) {
    assert.equal(host.open(url), -1, url);
  }
  assert.deepEqual([host.open('ws://a.test'), host.open('wss://a.test'), sockets.length], [1, 2, 2]);
});

test('16 links can be held, dead ones included, and no handle is given twice', (t) => {
  const { host, sockets } = fakeHost(t);
  for (const i of range(16)) assert.equal(host.open('ws://a.test'), i + 1);
  sockets[4].emit('error');
  assert.deepEqual([host.net.state(5), host.open('ws://a.test')], [FAILED, -1]);
  host.net.close(5);
  assert.deepEqual([host.open('ws://a.test'), host.open('ws://a.test')], [17, -1]);
});

test('text comes as UTF-8, and an empty message looks like none', async (t) => {
  const { host, handle, peer } = await linked(t);
  for (const message of ['\ufeffgrüß 🎲', '', Buffer.alloc(0), Buffer.from('last')]) peer.send(message);
  await eventually('the opening and four messages', () => host.activity === 5);
  assert.deepEqual(range(5).map(() => host.recv(handle)), ['\ufeffgrüß 🎲', 0, 0, 'last', 0]);
});

test('a message that does not fit is not copied, and stays first', async (t) => {
  const { host, handle, peer } = await linked(t);
  peer.send(pattern(MIB));
  peer.send('next');
  await eventually('the opening and two messages', () => host.activity === 3);
  host.view(INPUT, MIB + 1).fill(0xff);
  assert.deepEqual([host.net.recv(handle, 0, 0), host.net.recv(handle, INPUT, MIB - 1)], [MIB, MIB]);
  assertBytes(host.view(INPUT, MIB), Buffer.alloc(MIB, 0xff));
  assert.equal(host.net.recv(handle, INPUT, MIB), MIB);
  assertBytes(host.view(INPUT, MIB + 1), Buffer.concat([pattern(MIB), Buffer.of(0xff)]));
  assert.equal(host.recv(handle), 'next');
});

test('send copies the message', (t) => {
  const { host, handle, socket } = fakeLinked(t);
  host.send(handle, 'old');
  host.put('new');
  assert.equal(Buffer.from(socket.sent[0]).toString(), 'old');
});

test('4,096 messages can be unsent, and each that leaves makes room for one', (t) => {
  const { host, handle, socket } = fakeLinked(t);
  for (let i = 0; i < 4096; i++) assert.equal(host.send(handle, 'ab'), 0);
  assert.deepEqual([host.send(handle, 'ab'), host.param('relan.buffered.1')], [-1, '8192']);
  socket.bufferedAmount -= 3;
  assert.deepEqual([host.send(handle, 'ab'), host.send(handle, 'ab')], [0, -1]);
  assert.equal(socket.sent.length, 4097);
});

test('16 MiB can be unsent', (t) => {
  const { host, handle, socket } = fakeLinked(t);
  socket.bufferedAmount = 16 * MIB - 2;
  assert.deepEqual(['abc', 'ab', 'a'].map((message) => host.send(handle, message)), [-1, 0, -1]);
});

test('a server that stops reading fills the queue, and later gets all that was accepted', async (t) => {
  const { host, handle, peer } = await linked(t);
  peer.pause();
  let accepted = 0;
  while (host.net.send(handle, INPUT, MIB) === 0) {
    assert.ok(++accepted < 200, 'the queue has no limit');
    host.view(INPUT, 1)[0] = accepted;
  }
  assert.ok(Number(host.param('relan.buffered.1')) > 15 * MIB);
  peer.resume();
  await eventually('all', () => peer.got.length === accepted && host.param('relan.buffered.1') === '0');
  assert.deepEqual(peer.got.map((message) => message[0]).slice(1), range(accepted).slice(1));
  assert.equal(host.net.send(handle, INPUT, MIB), 0);
});

for (const [limit, count, size] of [['65,536 messages', 65536, 1], ['64 MiB', 64, MIB]]) {
  test(`a link fails with more than ${limit} unread, and keeps those`, (t) => {
    const { host, handle, socket } = fakeLinked(t);
    const data = new ArrayBuffer(size);
    const read = () => host.net.recv(handle, INPUT, size);
    for (let i = 0; i < count; i++) socket.emit('message', { data });
    read();
    socket.emit('message', { data });
    assert.equal(host.net.state(handle), OPEN);
    socket.emit('message', { data: 'x' });
    assert.equal(host.net.state(handle), FAILED);
    assert.equal(host.param('relan.closed.1'), '0 the game fell too far behind in reading');
    for (let i = 0; i < count; i++) assert.equal(read(), size);
    assert.equal(read(), -1);
  });
}

test('a handle that open never gave traps', (t) => {
  const { host } = fakeLinked(t);
  for (const call of ['state', 'send', 'recv', 'close']) {
    for (const handle of [-1, 0, 2]) assert.throws(() => host.net[call](handle, INPUT, 1), RuntimeError);
  }
});

test('bytes outside the memory trap, until it grows', (t) => {
  const { host, handle, socket } = fakeLinked(t);
  const end = host.memory.buffer.byteLength;
  socket.emit('message', { data: 'ab' });
  for (const span of [[end - 1, 2], [end + 1, 0], [-1, 2], [8, -1]]) {
    assert.throws(() => host.net.open(...span), RuntimeError);
    assert.throws(() => host.net.send(handle, ...span), RuntimeError);
    assert.throws(() => host.net.recv(handle, ...span), RuntimeError);
  }
  host.memory.grow(1);
  assert.equal(host.net.recv(handle, end + PAGE - 2, 2), 2);
  assert.equal(host.view(end + PAGE - 2, 2).toString(), 'ab');
});

test('a URL that is not UTF-8 traps', (t) => {
  const { host } = fakeHost(t);
  assert.throws(() => host.open(Buffer.from('ws://a.test/\xff', 'latin1')), RuntimeError);
});

test('createNet works alone, on shared memory', async () => {
  const { sockets, WebSocket } = fakeSockets();
  const memory = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });
  const net = createNet({ WebSocket, memory: () => memory });
  const handle = net.imports.open(INPUT, Buffer.from(memory.buffer).write('ws://a.test', INPUT));
  sockets[0].emit('open');
  assert.equal(net.imports.send(handle, OUTPUT, 3), 0);
  assert.ok(sockets[0].sent[0].buffer instanceof ArrayBuffer, 'a browser does not send shared memory');
  assert.deepEqual([net.param('relan.buffered.1'), net.param('name')], ['3', undefined]);
  await net.close();
  assert.equal(net.imports.state(handle), CLOSED);
});

test('bad options are refused by name', () => {
  const good = { WebSocket: fakeSockets().WebSocket, memory: () => {} };
  assert.throws(() => createNet(), /`memory`/);
  for (const bad of [{ memory: {} }, { WebSocket: {} }, { allow: 'a.test' }, { consent: false }]) {
    assert.throws(() => createNet({ ...good, ...bad }), new RegExp(`\`${Object.keys(bad)}\``));
  }
});
