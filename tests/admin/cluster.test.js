// Tests several nodes behind HAProxy, with Redis.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { DATA, JOIN, LEAVE } from '../relay/helpers/bytes.js';
import { expectQuiet } from '../relay/helpers/client.js';
import { Holder, nextNews } from '../relay/helpers/holder.js';
import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { startProgram } from '../relay/helpers/program.js';
import { BINARY } from '../relay/helpers/relay.js';
import { PATIENCE_MS, eventually } from '../relay/helpers/wait.js';
import { Front, NODES, startNode, startRedis } from './helpers/cluster.js';
import { newFolder } from './helpers/server.js';

enterOwnNetwork(Object.values(NODES));

const ROOMS = 300;

// Limits concurrency, so that no connection waits long behind other handshakes.
async function forEach(items, action) {
  for (let at = 0; at < items.length; at += 20) await Promise.all(items.slice(at, at + 20).map(action));
}

async function makeRooms(front, prefix, count) {
  const rooms = Array.from({ length: count }, (_, i) => ({ name: `${prefix}${i}` }));
  await forEach(rooms, async (room) => {
    room.holder = await Holder.join(front, `/${room.name}`, { hold: 300 });
    room.holder.fallSilent();
    room.stock = await front.join(`/${room.name}`);
    assert.equal((await nextNews(room.holder))[0], JOIN);
  });
  return rooms;
}

// Checks that a resumed member receives data from a late joiner that spells the room's path differently.
function expectReachable(front, rooms) {
  return forEach(rooms, async ({ name, holder }) => {
    holder.cut();
    const late = await front.join(`//${name}/?x=1`);
    assert.equal(late.welcome[2], 3, `${name} is split`);
    late.send(DATA, 'aa');
    await late.leave();
    await holder.resume();
    holder.fallSilent();
    for (const kind of [JOIN, 0x11, LEAVE]) assert.equal((await nextNews(holder))[0], kind);
  });
}

async function namesOn(node, name) {
  return (await node.api('GET rooms')).filter((room) => room.node === name).map((room) => room.name);
}

// Retries the join as a client does. Returns the member count in WELCOME.
async function rejoin(front, name) {
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(250)) {
    const member = await front.join(`/${name}`).catch(() => undefined);
    if (member) return member.welcome[2];
  }
  assert.fail(`${name} cannot be joined`);
}

test(`${ROOMS} rooms stay whole while nodes are added, drained and killed`, async (t) => {
  await startRedis(t);
  const front = new Front(t);
  const nodes = {};
  for (const name of 'abcd') nodes[name] = await startNode(t, name);
  await front.use(['a', 'b', 'c']);
  const rooms = await makeRooms(front, 'first-', ROOMS);
  for (const name of 'abc') assert.ok((await namesOn(nodes[name], name)).length > ROOMS / 10);
  await eventually('all rooms on one page', async () => (await nodes.d.api('GET rooms')).length === ROOMS);

  await front.use(['a', 'b', 'c', 'd']);
  await expectReachable(front, rooms);
  const drained = await namesOn(nodes.b, 'b');
  nodes.b.signal('SIGTERM');
  await nodes.b.logged(/draining/);
  rooms.push(...(await makeRooms(front, 'second-', 40)));
  await front.use(['a', 'b', 'c', 'd']);
  rooms.push(...(await makeRooms(front, 'third-', 20)));
  await expectReachable(front, rooms);
  assert.deepEqual(await namesOn(nodes.b, 'b'), drained);
  assert.ok((await namesOn(nodes.d, 'd')).length > 0);

  const lost = await namesOn(nodes.c, 'c');
  const start = performance.now();
  nodes.c.signal('SIGKILL');
  await Promise.all(rooms.filter((room) => lost.includes(room.name)).map(async ({ name, stock }) => {
    await stock.closed();
    assert.deepEqual((await Promise.all([rejoin(front, name), rejoin(front, name)])).sort(), [1, 2]);
  }));
  t.diagnostic(`${lost.length} rooms had met again after ${Math.round(performance.now() - start)} ms`);
  const others = rooms.filter((room) => !lost.includes(room.name));
  assert.ok(others.every(({ stock }) => stock.socket.readyState === stock.socket.OPEN));
  await expectReachable(front, others);

  await nodes.d.api('POST bans', { ip: '127.0.0.9' });
  const forged = { localAddress: '127.0.0.9', headers: { 'X-Forwarded-For': '192.0.2.99' } };
  for (const name of 'abd') {
    await eventually('the ban', async () => (await nodes[name].api('GET bans')).length === 1);
    await assert.rejects(front.connect(`/${(await namesOn(nodes[name], name))[0]}`, forged), /403/);
  }
});

test('new rooms pass a full node by, and two nodes with one name are told', async (t) => {
  await startRedis(t);
  const front = new Front(t);
  const full = await startNode(t, 'a', newFolder(), ['--max-clients', '2']);
  const other = await startNode(t, 'b', newFolder(), ['--node', 'a']);
  await front.use(['a', 'b']);
  await forEach([...Array(40).keys()], (i) => front.join(`/room-${i}`));
  assert.ok((await full.metrics())['drops_total{part="gate",reason="too_many_clients"}'] > 0);
  await other.logged(/another node is also called 'a'/);
});

test('bans and kicks reach other nodes, and nothing is lost while Redis is down', async (t) => {
  let redis = await startRedis(t);
  const data = newFolder();
  const [a, b] = [await startNode(t, 'a'), await startNode(t, 'b', data)];
  const bansOf = async (node) => (await node.api('GET bans')).map((ban) => ban.ip).sort().join();
  const members = await b.gather('/match', '/match');
  const pest = await b.join('/other', { headers: { 'X-Forwarded-For': '198.51.100.7' } });
  await a.api('POST bans', { ip: '198.51.100.0/24' });
  await pest.expectClose(4000);

  const game = ['--', 'sleep', '60'];
  const player = startProgram(t, [BINARY, 'join', b.url('/kicked'), ...game], { HOME: newFolder() });
  const find = async () => (await a.api('GET rooms')).find((room) => room.name === 'kicked');
  await eventually('the room on the other node', find);
  assert.equal((await a.ask(`POST rooms/${(await find()).id}/members/0/kick`)).status, 202);
  await player.logged(/its operator removed us/);

  redis.signal('SIGSTOP');
  await b.logged(/cannot use Redis .*did not answer/);
  await expectQuiet(...members);
  redis.signal('SIGKILL');
  await redis.exited();
  await a.api('DELETE bans/0');
  await a.api('POST bans', { ip: '203.0.113.1' });
  await b.api('POST bans', { ip: '203.0.113.2' });
  assert.equal((await a.api('GET nodes'))[0].redis, false);
  assert.deepEqual(await namesOn(b, 'b'), ['match']);

  redis = await startRedis(t);
  for (const node of [a, b]) {
    await eventually('the same bans', async () => (await bansOf(node)) === '203.0.113.1,203.0.113.2');
  }
  await expectQuiet(...members);
  redis.signal('SIGKILL');
  b.signal('SIGKILL');
  await b.exited();
  assert.equal(await bansOf(await startNode(t, 'b', data)), '203.0.113.1,203.0.113.2');
  assert.doesNotMatch(a.stderr + b.stderr, /p@ss|p%40ss/);
});
