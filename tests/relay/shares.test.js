// Tests that one address cannot take a shared resource from the others.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

import { DATA, EXTENDED_DATA, KIB, LEAVE, MIB, bytes, numbered, range, u32 } from './helpers/bytes.js';
import { makeCertificate } from './helpers/certificates.js';
import { expectQuiet } from './helpers/client.js';
import { Holder, NEW_SEAT, expectInTouch, nextNews } from './helpers/holder.js';
import { enterOwnNetwork } from './helpers/namespace.js';
import { frame, upgradeRequest } from './helpers/raw.js';
import { relayTest, relayTestWith } from './helpers/relay.js';
import { eventually } from './helpers/wait.js';

const ADDRESSES = range(8).map((i) => `192.0.2.${i + 1}`);
enterOwnNetwork(ADDRESSES);

const [GREEDY, HONEST, ...OTHERS] = ADDRESSES.map((localAddress) => ({ localAddress }));
const OVER_SHARE = 4001;

async function refusalFor(relay, path, from) {
  const client = await relay.connectRaw(from);
  client.write(upgradeRequest(path));
  return (await client.head()).match(/^HTTP\/1.1 (\d+)[^]*Relan-Refusal: (.*)\r/).slice(1).join(' ');
}

async function joinAll(relay, paths, from) {
  const members = [];
  for (const path of paths) members.push(await relay.join(path, from));
  return members;
}

relayTestWith(['--max-clients', '1000'], 'stale resumes get no more than a share', async (relay) => {
  // An unknown token gives a new membership. These dials pass the HTTP checks before any has a seat.
  const dials = [];
  for (const i of range(100)) {
    const token = `${i}`.padStart(32, '0');
    dials.push(await relay.connect(`/${i % 10}?relan=1&hold=300&resume=${token}`, GREEDY));
  }
  const holder = Object.assign(new Holder(), { index: 0, received: 0 });
  for (const dial of dials) holder.sayResume(dial, { flags: NEW_SEAT });
  const seated = await Promise.all(dials.map((dial) => dial.next().then(() => true, () => false)));
  assert.equal(seated.filter(Boolean).length, 60);
  for (const dial of dials) dial.destroy();

  assert.equal(await refusalFor(relay, '/0', GREEDY), '429 your address has too many players on it');
  await relay.join('/0', HONEST);
});

relayTest('an address has a share of the rooms', async (relay) => {
  const members = await joinAll(relay, range(245).map((i) => `/${i}`), GREEDY);
  assert.equal(await refusalFor(relay, '/more', GREEDY), '429 your address has too many rooms on it');
  await relay.join('/0', GREEDY);
  await relay.join('/more', HONEST);

  // A room is charged to an address that is still in it.
  await relay.join('/1', HONEST);
  await members[1].leave();
  await relay.join('/another', GREEDY);
});

for (const threads of ['1', '3']) {
  const flags = ['--threads', threads, '--max-clients', '45'];
  relayTestWith(flags, `on a full relay the heaviest address pays (${threads} threads)`, async (relay) => {
    const greedy = await joinAll(relay, range(45).map((i) => `/${i % 9}`), GREEDY);
    await joinAll(relay, range(5).map((i) => `/honest-${i}`), HONEST);
    for (const member of greedy.splice(40)) assert.equal(await member.closed(), OVER_SHARE);
    assert.equal(await refusalFor(relay, '/late', OTHERS[0]), '503 it has too many clients');
    for (const member of greedy) await member.ping();
  });

  const fewRooms = ['--threads', threads, '--max-rooms', '22'];
  relayTestWith(fewRooms, `the heaviest address gives up a room (${threads} threads)`, async (relay) => {
    const greedy = await joinAll(relay, [...range(22).map((i) => `/${i}`), '/20'], GREEDY);
    const bystander = await relay.join('/21', OTHERS[0]);
    await relay.join('/honest', HONEST);
    assert.equal(await greedy[21].closed(), OVER_SHARE);
    await bystander.expect('03 00');
    await relay.join('/second', HONEST);
    for (const i of [20, 22]) assert.equal(await greedy[i].closed(), OVER_SHARE);
    await bystander.ping();
  });
}

relayTest('an address that fills a room makes way', async (relay) => {
  const greedy = await joinAll(relay, range(32).map(() => '/room'), GREEDY);
  assert.equal((await relay.join('/room', HONEST)).index, 31);
  assert.equal(await greedy[31].closed(), OVER_SHARE);
});

relayTestWith(['--max-clients', '100'], 'many idle connections keep nobody out', async (relay) => {
  const holder = await Holder.join(relay, '/room', HONEST);
  const dial = await holder.dial();
  for (const from of OTHERS) await Promise.all(range(100).map(() => relay.connectRaw(from)));
  const stock = await relay.join('/room', HONEST);
  await holder.resume(dial);
  await holder.expect('02 01 00 00');
  await expectInTouch(holder, stock);
});

const SMALL_QUEUES = ['--max-queue-bytes', `${2 * MIB}`, '--max-queue-total', `${16 * MIB}`];

relayTestWith(SMALL_QUEUES, 'who fills the queues of its own away members pays', async (relay) => {
  const sender = await relay.join('/honest', HONEST);
  const absentee = await Holder.join(relay, '/honest', OTHERS[0]);
  absentee.cut();
  await relay.logged(/is away/);
  sender.send(DATA, numbered(7, 600 * KIB));
  await sender.ping();

  for (const room of range(2)) {
    const holders = await Promise.all(range(31).map(() => Holder.join(relay, `/${room}`, GREEDY)));
    for (const holder of holders) holder.cut();
    (await relay.join(`/${room}`, GREEDY)).send(DATA, Buffer.alloc(500 * KIB));
  }
  await relay.logged(/over_share|queue_total/);
  await absentee.resume();
  await absentee.expect('11 00 00', numbered(7, 600 * KIB));
  assert.equal((await relay.counters()).queue_total, undefined);
});

// Sends 1 MiB messages until the relay stops reading, or has read `most`. Returns how many were sent.
async function floodUntilSlowed(sender, most) {
  for (const number of range(most)) {
    sender.send(DATA, numbered(number, MIB - 1));
    const pong = sender.ping().then(() => true, () => false);
    if (!(await Promise.race([pong, sleep(1000)]))) return number + 1;
  }
  return most;
}

relayTest('a flood at a member whose link is down slows the sender', async (relay) => {
  const sender = await relay.join('/room', GREEDY);
  const victim = await Holder.join(relay, '/room', HONEST);
  victim.cut();
  await relay.logged(/is away/);
  const sent = await floodUntilSlowed(sender, 20);
  await victim.resume();
  for (const number of range(sent)) assert.equal((await nextNews(victim)).readUInt32BE(3), number);
  assert.equal((await relay.counters()).queue_overflow, undefined);
});

relayTest('a flood at a member that reads slowly slows the sender', async (relay) => {
  const [sender, victim] = [await relay.join('/room', GREEDY), await relay.join('/room', HONEST)];
  await sender.expect('02 01');
  victim.socket.pause();
  const sent = await floodUntilSlowed(sender, 30);
  victim.socket.resume();
  for (const number of range(sent)) assert.equal((await victim.next()).readUInt32BE(2), number);
  await expectQuiet(victim, sender);
});

relayTest('input that waits for its turn is delivered after a reset', async (relay) => {
  const reader = await relay.join('/room', HONEST);
  const sender = await relay.connectRaw(GREEDY);
  await sender.upgrade('/room');
  await reader.expect('02 01');
  relay.signal('SIGSTOP');
  const burst = bytes(...range(1000).map((number) => frame(0x82, DATA, u32(number))));
  await new Promise((resolve) => sender.socket.write(burst, resolve));
  await once(sender.socket.resetAndDestroy(), 'close');
  relay.signal('SIGCONT');
  for (const number of range(1000)) await reader.expect('10 01', u32(number));
  await reader.expect('03 01');
});

const TLS = makeCertificate('relay');
relayTestWith(TLS.flags, 'a message that waits for a reader outlasts the end of TLS', async (relay) => {
  const flooder = await relay.join('/room', GREEDY);
  const victim = await Holder.join(relay, '/room', HONEST);
  const sender = await relay.connectRaw(GREEDY);
  await sender.upgrade('/room');
  victim.cut();
  await relay.logged(/is away/);
  await floodUntilSlowed(flooder, 20);
  relay.signal('SIGSTOP');
  await new Promise((resolve) => sender.socket.end(frame(0x82, DATA, Buffer.alloc(40 * KIB)), resolve));
  relay.signal('SIGCONT');
  await (await relay.join('/other', HONEST)).ping();
  await victim.resume();
  for (;;) {
    const [type, ...rest] = (await nextNews(victim)).subarray(0, 3);
    assert.notEqual(type, LEAVE, 'the sender left before its message');
    if (type === EXTENDED_DATA && rest[1] === 2) break;
  }
}, { ca: TLS.cert });

const LOW_RATE = ['--max-rate', '2000000', '--address-share', '1'];
relayTestWith(LOW_RATE, 'pings from many members of one address share its rate', async (relay) => {
  const pings = Buffer.alloc(6 * 300_000, Buffer.from('898000000000', 'hex'));
  for (const i of range(4)) {
    const client = await relay.connectRaw(GREEDY);
    await client.upgrade(`/${i}`);
    client.socket.pause().write(pings);
  }
  const metrics = async () => (await fetch(`http://${relay.host}:${relay.port}/metrics`)).text();
  await eventually('a pause', async () => /reason="sender_slowed"} [1-9]/.test(await metrics()));
});
