// Tests that kicks and lifted bans reach other nodes, whatever happens to Redis or to a node meanwhile.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';

import { LEAVE } from '../relay/helpers/bytes.js';
import { Holder } from '../relay/helpers/holder.js';
import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { eventually } from '../relay/helpers/wait.js';
import { NODES, startNode, startRedis } from './helpers/cluster.js';
import { newFolder } from './helpers/server.js';

enterOwnNetwork(Object.values(NODES));

const REMOVED = 4000;

function askRedis(...command) {
  const env = { ...process.env, REDISCLI_AUTH: 'p@ss' };
  return execFileSync('redis-cli', ['-n', '1', ...command], { env, encoding: 'utf8' }).trim();
}

async function stop(program) {
  program.signal('SIGKILL');
  await program.exited();
}

test('orders outlast a loss of Redis, hit only their member, and report their outcome', async (t) => {
  const redis = await startRedis(t);
  const [a, b] = await Promise.all([startNode(t, 'a'), startNode(t, 'b')]);
  const [stayer, leaver, pest] = await b.gather('/room', '/room', '/room');
  const closed = await b.join('/other');
  await eventually('the rooms on the other node', async () => (await a.api('GET rooms')).length === 2);
  const [room, other] = await a.api('GET rooms');
  const kick = (member) => a.api(`POST rooms/${room.id}/members/${member}/kick`);

  // One order is lost with Redis before its node sees it. The others are given while Redis is down.
  const orders = [];
  b.signal('SIGSTOP');
  try {
    orders.push(await kick(2));
    await stop(redis);
  } finally {
    b.signal('SIGCONT');
  }
  orders.push(await kick(1), await a.api(`DELETE rooms/${other.id}`));
  assert.deepEqual(orders.map(({ node, state }) => [node, state]), Array(3).fill(['b', 'pending']));
  assert.equal((await a.api(`GET rooms/${room.id}`)).stale, true);
  assert.match((await a.api('GET me')).warning, /Redis is down/);
  await leaver.leave();
  await stayer.expect(LEAVE, 1);
  assert.equal((await b.join('/room')).index, 1);

  await startRedis(t);
  const states = () => Promise.all(orders.map(async ({ id }) => (await a.api(`GET orders/${id}`)).state));
  await eventually('the outcomes', async () => !(await states()).includes('pending'));
  assert.deepEqual(await states(), ['done', 'gone', 'done']);
  assert.deepEqual([await pest.closed(), await closed.closed()], [REMOVED, REMOVED]);
  assert.deepEqual((await b.api(`GET rooms/${room.id}/members`)).map(({ index }) => index).sort(), [0, 1]);
  const details = (await a.api('GET audit')).map((entry) => entry.detail).join('\n');
  assert.match(details, /^10.0.0.3 in room .*: done by node b$/m);
  assert.match(details, /^10.0.0.2 in room .*: nobody was left to remove on node b$/m);
});

test('a ban removes a member of another node at any address, and is audited as done', async (t) => {
  const redis = await startRedis(t);
  const [a, b] = await Promise.all([startNode(t, 'a'), startNode(t, 'b')]);
  const from = (address) => ({ headers: { 'X-Forwarded-For': address } });
  const pest = await Holder.join(b, '/room', { hold: 300, ...from('198.51.100.7') });
  await b.join('/room', from('198.51.100.9'));
  await eventually('the members', async () => (await a.api('GET rooms'))[0]?.members.length === 2);
  const [room] = await a.api('GET rooms');
  // Without Redis, node a goes on seeing the old address.
  await stop(redis);
  pest.options = from('198.51.100.8');
  await pest.resume();
  assert.equal((await a.api(`POST rooms/${room.id}/members/${room.members[0].id}/ban`)).ip, '198.51.100.7');
  await a.api(`POST rooms/${room.id}/members/${room.members[1].id}/ban`);
  // The second member is gone before its order arrives, because node b has the ban first.
  await b.api('POST bans', { ip: '198.51.100.9' });
  await startRedis(t);
  await eventually('the members to go', async () => (await b.metrics()).rooms === 0);
  const outcomes = async () =>
    (await a.api('GET audit')).flatMap(({ detail }) => detail.match(/(?<=: )(done|nobody).*/)?.[0] ?? []);
  await eventually('the outcomes', async () => (await outcomes()).length === 2);
  assert.deepEqual(await outcomes(), ['done by node b', 'done by node b']);
});

test('closing a split room reports each order, and each part that cannot be closed', async (t) => {
  await startRedis(t);
  const [a, c] = await Promise.all([startNode(t, 'a'), startNode(t, 'c')]);
  const members = await Promise.all([a.join('/room'), c.join('/room')]);
  await eventually('both parts', async () => (await a.api('GET rooms')).length === 2);
  const [room] = await a.api('GET rooms');
  // Node b has a third part, and never answers.
  const member = { id: 'b'.repeat(16), index: 0, remote: '198.51.100.7' };
  const report = { name: 'b', list: [{ id: room.id, node: 'b', members: [member] }] };
  askRedis('SET', 'relan:1:node:b', JSON.stringify(report));
  askRedis('ZADD', 'relan:1:nodes', '+inf', 'b');
  const { others, ...first } = await a.api(`DELETE rooms/${room.id}`);
  assert.deepEqual([first, ...others].map(({ node }) => node), ['b', 'c']);
  for (const one of members) assert.equal(await one.closed(), REMOVED);
  await eventually('node c', async () => (await a.api(`GET orders/${others[0].id}`)).state === 'done');
  assert.equal((await a.api(`GET orders/${first.id}`)).state, 'pending');

  const path = `rooms/${room.id}/members/${member.id}`;
  for (let pending = 1; pending < 256; pending++) await a.api(`POST ${path}/kick`);
  const late = await a.join('/room');
  await a.refuses(`DELETE rooms/${room.id}`, undefined, 503, /only a part.*256 orders wait/);
  assert.equal(await late.closed(), REMOVED);
  await a.refuses(`POST ${path}/ban`, undefined, 503, /the address is banned/);
  assert.deepEqual((await a.api('GET bans')).map(({ ip }) => ip), [member.remote]);
});

test('lifted bans are pruned, and a node that was away does not bring one back', async (t) => {
  const redis = await startRedis(t);
  const folders = [newFolder(), newFolder()];
  const [a, away] = await Promise.all([startNode(t, 'a', folders[0]), startNode(t, 'b', folders[1])]);
  const bansOf = async (node) => (await node.api('GET bans')).map((ban) => ban.ip).sort().join();
  for (let i = 1; i <= 12; i++) await a.api('POST bans', { ip: `198.51.100.${i}` });
  const [kept, ...others] = await a.api('GET bans');
  await eventually('the bans', async () => (await away.api('GET bans')).length === 12);
  await stop(away);
  const lift = async (parity) => {
    for (const ban of others.filter((_, i) => i % 2 === parity)) await a.api(`DELETE bans/${ban.id}`);
  };
  await lift(0);
  await eventually('six records in Redis', () => askRedis('SCARD', 'relan:1:lifted') === '6');
  await lift(1);
  await eventually('one record in Redis', () => askRedis('SCARD', 'relan:1:lifted') === '1');

  // The node that was away is the first to fill a new Redis.
  await Promise.all([stop(a), stop(redis)]);
  await startRedis(t);
  const b = await startNode(t, 'b', folders[1]);
  await eventually('the old bans in Redis', () => askRedis('HLEN', 'relan:1:bans') === '12');
  const again = await startNode(t, 'a', folders[0]);
  await again.api('POST bans', { ip: others[0].ip });
  for (const node of [b, again]) {
    await eventually('the same bans', async () => (await bansOf(node)) === `${kept.ip},${others[0].ip}`);
  }
  for (const folder of folders) {
    const query = ['-cmd', '.timeout 10000', `${folder}/relan.db`, 'SELECT count(*) FROM lifted_bans'];
    assert.equal(execFileSync('sqlite3', query, { encoding: 'utf8' }), '1\n');
  }
});
