// Tests the per-IP limits, for direct clients and behind a proxy.
import assert from 'node:assert/strict';

import { DATA, KIB, numbered, range } from './helpers/bytes.js';
import { Holder, expectInTouch, nextNews } from './helpers/holder.js';
import { enterOwnNetwork } from './helpers/namespace.js';
import { upgradeRequest } from './helpers/raw.js';
import { relayTest, relayTestWith } from './helpers/relay.js';
import { eventually } from './helpers/wait.js';

const HOME = '192.0.2.1';
const NEIGHBOUR = '192.0.2.2';
const [SIX, SAME_64, NEXT_64] = ['2001:db8::1', '2001:db8::8000:0:0:1', '2001:db8:0:1::1'];

// Loopback is exempt, so the clients need other addresses.
enterOwnNetwork([HOME, NEIGHBOUR, SIX, SAME_64, NEXT_64]);

const from = (address) => ({ localAddress: address, host: address.includes(':') ? '::1' : '127.0.0.1' });
const forwarded = (value) => ({ 'X-Forwarded-For': value });

const ONCE = ['--max-connects', '1'];
const PROXIED = ['--trust-proxy', ...ONCE];
const BOTH_FAMILIES = '[::]:0';

async function expectDirect(relay, steps) {
  for (const [address, status] of steps) {
    assert.equal(await relay.status('/room', {}, from(address)), status, address);
  }
}

async function expectForwarded(relay, steps) {
  for (const [value, status] of steps) {
    assert.equal(await relay.status('/room', forwarded(value)), status, JSON.stringify(value));
  }
}

// Returns the number of handshakes that ended with each HTTP status.
async function rush(relay, count, path, headers, options) {
  const statuses = {};
  for (let done = 0; done < count; done += 20) {
    const batch = range(Math.min(20, count - done)).map(() => relay.status(path, headers, options));
    for (const status of await Promise.all(batch)) statuses[status] = (statuses[status] ?? 0) + 1;
  }
  return statuses;
}

relayTestWith([BOTH_FAMILIES, ...ONCE], 'IPv4 counts by address and IPv6 by /64', async (relay) => {
  await expectDirect(relay, [[HOME, 101], [HOME, 429], [NEIGHBOUR, 101]]);
  await expectDirect(relay, [[SIX, 101], [SAME_64, 429], [NEXT_64, 101]]);
  await relay.expectCounters({ too_many_connects: 2 });
});

relayTestWith([BOTH_FAMILIES, ...ONCE, '--max-handshakes', '1'], 'loopback is exempt', async (relay) => {
  for (const address of ['127.0.0.1', '127.9.9.9', '::1']) {
    await relay.connectRaw(from(address));
    await expectDirect(relay, [[address, 101], [address, 101]]);
  }
  await relay.expectCounters({});
});

relayTest('an address gets 600 connections, then 3,000 refusals, then no hearing', async (relay) => {
  assert.deepEqual(await rush(relay, 600, '/room', {}, from(HOME)), { 101: 600 });
  assert.deepEqual(await rush(relay, 3000, '/room', {}, from(HOME)), { 429: 3000 });
  await relay.expectClosedAtOnce(from(HOME));
  await expectDirect(relay, [[NEIGHBOUR, 101]]);
  assert.equal((await relay.counters()).too_many_connects, 3001);
});

relayTestWith(['--max-connects', '0', '--max-handshakes', '0'], '0 is no limit', async (relay) => {
  await Promise.all(range(300).map(() => relay.connectRaw(from(HOME))));
  assert.deepEqual(await rush(relay, 601, '/room', {}, from(HOME)), { 101: 601 });
});

relayTestWith(ONCE, 'a connection that reaches no room counts too', async (relay) => {
  assert.equal(await relay.status('/admin', {}, from(HOME)), 404);
  // The relay counts the connection when it closes. This round trip waits for that.
  await (await relay.join('/elsewhere')).ping();
  await expectDirect(relay, [[HOME, 429]]);
});

for (const [flags, limit] of [[[], 256], [['--max-handshakes', '2'], 2]]) {
  const patient = [...flags, '--handshake-timeout', '60'];
  relayTestWith(patient, `beyond ${limit} handshakes, an address loses its oldest`, async (relay) => {
    const neighbour = await relay.connectRaw(from(NEIGHBOUR));
    const waiting = [];
    for (let i = 0; i <= limit; i++) waiting.push(await relay.connectRaw(from(HOME)));
    assert.equal((await waiting.shift().rest()).length, 0);
    await neighbour.upgrade('/room');

    // A connection that has a seat no longer counts.
    await waiting.pop().upgrade('/room');
    await relay.connectRaw(from(HOME));
    await waiting.shift().upgrade('/room');
    await relay.expectCounters({ too_many_handshakes: 1 });
  });
}

relayTestWith(ONCE, 'X-Forwarded-For is ignored without --trust-proxy', async (relay) => {
  await expectForwarded(relay, [[HOME, 101], [HOME, 101]]);
  assert.equal(await relay.status('/room', forwarded(NEIGHBOUR), from(HOME)), 101);
  assert.equal(await relay.status('/room', forwarded('127.0.0.1'), from(HOME)), 429);
});

relayTestWith(PROXIED, 'only the last entry of the last X-Forwarded-For counts', async (relay) => {
  await expectForwarded(relay, [
    [`${NEIGHBOUR}, ${HOME}`, 101],
    [HOME, 429],
    [`127.0.0.1,${HOME}`, 429],
    [`unknown,\t${HOME} `, 429],
    [['127.0.0.1', HOME], 429],
    [[`${HOME}, ${HOME}`, `${HOME}, ${NEIGHBOUR}`], 101],
    [`${HOME}, 127.0.0.1`, 101],
    [`${HOME}, 127.0.0.1`, 101],
  ]);
  assert.equal(await relay.status('/room', { 'x-forwarded-for': HOME }), 429);
  await relay.expectCounters({ too_many_connects: 5 });
});

relayTestWith(PROXIED, 'a forwarded address is the same in each of its spellings', async (relay) => {
  await expectForwarded(relay, [[HOME, 101], [`${HOME}:4711`, 429], [`::ffff:${HOME}`, 429]]);
  await expectForwarded(relay, [[SIX, 101], [SAME_64, 429], [`[${SIX}]:4711`, 429], [`[${SIX}]`, 429]]);
  await expectForwarded(relay, [[SIX.toUpperCase(), 429], [NEXT_64, 101], [`::ffff:${NEIGHBOUR}`, 101]]);
});

relayTestWith(PROXIED, 'the proxy is judged only when it names no client', async (relay) => {
  const through = (value) => relay.status('/room', forwarded(value), from(HOME));
  assert.deepEqual([await through(SIX), await through(NEXT_64), await through(null)], [101, 101, 101]);
  for (const value of [null, '', 'unknown', `${NEIGHBOUR},`]) assert.equal(await through(value), 429, value);
  assert.equal(await through(NEIGHBOUR), 101);
});

relayTestWith(['--trust-proxy', '--max-handshakes', '1'], 'a proxy has any handshakes', async (relay) => {
  const waiting = await Promise.all(range(3).map(() => relay.connectRaw(from(HOME))));
  for (const client of waiting) client.write(upgradeRequest('/room', forwarded(NEIGHBOUR)));
  for (const client of waiting) assert.equal(await client.status(), 101);
});

for (const [how, flags, options] of [
  ['directly', [], { localAddress: HOME }],
  ['through a proxy', ['--trust-proxy'], { headers: forwarded(HOME) }],
]) {
  relayTestWith([...flags, '--max-connects', '2'], `valid resumes are not counted ${how}`, async (relay) => {
    const holder = await Holder.join(relay, '/room', options);
    for (let i = 0; i < 5; i++) await holder.resume();
    const stock = await relay.join('/room', options);
    await holder.expect('02 01 00 00');

    await assert.rejects(relay.join('/room', options), /429/);
    await assert.rejects(holder.dial('0'.repeat(32)), /429/);
    await holder.resume();
    await expectInTouch(holder, stock);
    await relay.expectCounters({ too_many_connects: 2 });
  });
}

relayTestWith(ONCE, 'a seat has 600 free dials, and then they count', async (relay) => {
  const holder = await Holder.join(relay, '/room', { localAddress: HOME });
  const dials = (count) => rush(relay, count, `${holder.path}&resume=${holder.token}`, {}, from(HOME));
  // Connects sequentially, because at most eight standby links may exist at once.
  const refusalsIn = async (count) => {
    let refusals = 0;
    for (let i = 0; i < count; i++) refusals += (await dials(1))[101] === 1 ? 0 : 1;
    return refusals;
  };
  assert.equal(await refusalsIn(600), 0);
  // The allowance refills by one every 100 ms.
  await eventually('a refusal', async () => (await refusalsIn(40)) > 0);
});

relayTest('twenty players behind one address meet no default limit', async (relay) => {
  const options = { localAddress: HOME };
  const players = await Promise.all(range(20).map(() => Holder.join(relay, '/room', options)));
  for (let blip = 0; blip < 3; blip++) {
    await Promise.all(players.map(async (player) => {
      player.cut();
      const [chosen, ...spare] = await Promise.all(range(10).map(() => player.dial()));
      await player.resume(chosen);
      for (const link of spare) link.destroy();
    }));
  }
  for (const player of players) for (const i of range(10)) player.send(DATA, numbered(i, KIB));
  for (const player of players) {
    const joins = 19 - player.index;
    const types = [];
    for (let i = 0; i < joins + 190; i++) types.push((await nextNews(player))[0]);
    assert.deepEqual(types, [...Array(joins).fill(0x02), ...Array(190).fill(0x11)]);
  }
  await relay.expectCounters({});
});
