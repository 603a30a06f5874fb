// Tests the admin API, the metrics and HAProxy's configuration with keyed rooms.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { test } from 'node:test';

import { pattern } from '../relay/helpers/bytes.js';
import { BIND_SIZE, joinWithUdp, keyedRoom } from '../relay/helpers/keyed.js';
import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { eventually } from '../relay/helpers/wait.js';
import { Front, NODES, startNode, startRedis } from './helpers/cluster.js';
import { WITH_TOKEN, newFolder, startServer } from './helpers/server.js';

enterOwnNetwork(Object.values(NODES));

const REMOVED = 4000;

for (const threads of ['1', '3']) {
  test(`a kick, a ban and closing the room end the use of the UDP port, on ${threads} threads`, async (t) => {
    const server = await startServer(t, [...WITH_TOKEN, '--threads', threads]);
    const room = keyedRoom();
    const kicked = await joinWithUdp(t, server, room);
    const banned = await joinWithUdp(t, server, room, {}, { localAddress: '127.0.9.9' });
    const last = await joinWithUdp(t, server, room);
    await server.join('/plain');
    const rooms = await server.api('GET rooms');
    const listed = rooms.map(({ name, encrypted }) => [name, encrypted]);
    assert.deepEqual(listed, [[room.name, true], ['plain', false]]);

    const witness = await joinWithUdp(t, server, keyedRoom());
    const refused = async () => (await server.metrics())['drops_total{part="udp",reason="unknown_sender"}'];
    for (const [count, [member, call, body]] of [
      [kicked, `POST rooms/${rooms[0].id}/members/${kicked.index}/kick`],
      [banned, 'POST bans', { ip: '127.0.9.9' }],
      [last, `DELETE rooms/${rooms[0].id}`],
    ].entries()) {
      await member.udp.askAddress();
      await server.api(call, body);
      assert.equal(await member.closed(), REMOVED);
      await member.udp.send(member.udp.bindPacket());
      await witness.udp.askAddress();
      assert.equal(await refused(), count + 1);
    }
  });
}

test("the UDP port's bytes have their own metrics", async (t) => {
  const server = await startServer(t);
  const room = keyedRoom();
  const [first, second] = [await joinWithUdp(t, server, room), await joinWithUdp(t, server, room)];
  const before = await server.metrics();
  for (const name of ['received', 'sent']) assert.equal(before[`udp_${name}_bytes_total`], 4 * BIND_SIZE);
  await first.udp.forward(second.index, pattern(1000));
  await second.udp.expectForwarded(first.index, pattern(1000));
  const after = await server.metrics();
  const growth = (name) => after[`${name}_bytes_total`] - before[`${name}_bytes_total`];
  assert.deepEqual(['udp_received', 'udp_sent'].map(growth), [1034, 1002]);
  assert.ok(growth('received') < 1000 && growth('sent') < 1000);
  await eventually('a sample with UDP traffic', async () => {
    await first.udp.askAddress();
    return (await server.api('GET stats')).some((sample) => sample.udpReceived > 0 && sample.udpSent > 0);
  });
});

for (const token of [undefined, 'secret']) {
  test(`HAProxy keeps a keyed room on one node, ${token ? 'with' : 'without'} a token`, async (t) => {
    await startRedis(t);
    const flags = (name) => ['--udp-public', `${NODES[name]}:9000`, ...(token ? ['--token', token] : [])];
    const nodes = await Promise.all([...'abc'].map((name) => startNode(t, name, newFolder(), flags(name))));
    const front = new Front(t);
    await front.use([...'abc']);
    const hosts = new Set();
    for (let i = 0; i < 20; i++) {
      const room = keyedRoom();
      const mac = token ? `-${createHmac('sha256', token).update(room.name).digest('hex').slice(0, 20)}` : '';
      const first = await joinWithUdp(t, front, room, {}, { path: `/${room.name}${mac}` });
      const second = await joinWithUdp(t, front, room, {}, { path: `//${room.name}${mac}/` });
      await first.udp.forward(second.index, pattern(9));
      await second.udp.expectForwarded(first.index, pattern(9));
      hosts.add(first.offer.ip);
    }
    assert.ok(hosts.size > 1);
    const encrypted = async () => (await nodes[0].api('GET rooms')).filter((room) => room.encrypted);
    await eventually('all rooms on one page', async () => (await encrypted()).length === 20);
  });
}
