// Tests the relay-wide and per-request limits, checking the response and drop counter of each.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';

import { DATA, assertBytes, bytes, pattern, range } from './helpers/bytes.js';
import { expectQuiet } from './helpers/client.js';
import { Holder, expectInTouch } from './helpers/holder.js';
import { upgradeRequest } from './helpers/raw.js';
import { ANY_PORT, BINARY, relayTest, relayTestWith, runToExit, sideBySide } from './helpers/relay.js';
import { eventually, stopwatch } from './helpers/wait.js';

test('the help gives the documented defaults', async () => {
  const { stderr } = await runToExit([ANY_PORT, '--help']);
  const defaults = [...stderr.matchAll(/--([\w-]+) .*\(default: (\d+)\)/g)].map(([, flag, n]) => [flag, +n]);
  assert.deepEqual(Object.fromEntries(defaults), {
    'max-peers': 32,
    'max-clients': 16384,
    'max-rooms': 8192,
    'max-connects': 600,
    'address-share': 3,
    'max-handshakes': 256,
    'handshake-timeout': 10,
    'max-header': 8192,
    'max-room-name': 256,
    'max-message': 1048576,
    'max-rate': 8000000,
    'max-queue-bytes': 16777216,
    'max-queue-messages': 262144,
    'max-queue-total': 536870912,
    'idle-timeout': 45,
    'max-hold': 300,
    'max-games': 64,
    grace: 60,
    threads: 1,
  });
});

for (const line of ['--max-rooms 0', '--max-rate 8M', '--max-hold 65536', '--threads 0']) {
  const args = line.split(' ');
  test(`${line} exits 2 and names the option`, async () => {
    const { status, stderr } = await runToExit([ANY_PORT, ...args]);
    assert.equal(status, 2);
    assert.match(stderr, new RegExp(args[0]));
  });
}

relayTestWith(['--max-rooms', '2'], '--max-rooms refuses new rooms only, until one ends', async (relay) => {
  const [a, b] = [await relay.join('/a'), await relay.join('/b')];
  assert.equal(await relay.status('/c'), 503);
  assert.equal(await relay.status(`/c?relan=1&hold=9&resume=${'0'.repeat(32)}`), 503);
  await relay.join('/a');
  await a.expect('02 01');

  await b.leave();
  await relay.join('/c');
  assert.equal(await relay.status('/b'), 503);
  await relay.expectCounters({ too_many_rooms: 3 });
});

for (const [flags, limit] of [[[], 256], [['--max-room-name', '5'], 5]]) {
  relayTestWith(flags, `a room's name may have ${limit} bytes, slashes and query aside`, async (relay) => {
    const name = 'n'.repeat(limit);
    await relay.gather(`/${name}`, `//${name}/?relan=1`);
    assert.equal(await relay.status(`/${name}n`), 414);
    await relay.expectCounters({ room_name_too_long: 1 });
  });
}

for (const [flags, limit] of [[[], 8192], [['--max-header', '300'], 300]]) {
  relayTestWith(flags, `a request may have ${limit} bytes`, async (relay) => {
    const spare = limit - upgradeRequest('/room', { Cookie: '' }).length;
    assert.equal(await relay.status('/room', { Cookie: 'c'.repeat(spare) }), 101);
    assert.equal(await relay.status('/room', { Cookie: 'c'.repeat(spare + 1) }), 431);
    await relay.expectCounters({ header_too_large: 1 });
  });
}

relayTestWith(['--max-message', '200'], '--max-message closes the sender of one byte more', async (relay) => {
  const [a, b] = await relay.gather('/room', '/room');
  a.send(DATA, pattern(199));
  await b.expect('10 00', pattern(199));
  a.send(DATA, pattern(200));
  await a.expectClose(1009);
  await b.expect('03 00');
  await relay.expectCounters({ message_too_large: 1 });
});

relayTestWith(['--max-clients', '2'], 'a full relay takes resumes and no newcomers', async (relay) => {
  const stock = await relay.join('/room');
  const holder = await Holder.join(relay, '/room');
  await stock.expect('02 01');
  holder.cut();
  await relay.logged(/peer 1 is away/);

  assert.equal(await relay.status('/room'), 503);
  assert.equal(await relay.status(`${holder.path}&resume=${'0'.repeat(32)}`), 503);
  await holder.resume();
  // This time the old connection is still open.
  await holder.resume();
  await expectInTouch(holder, stock);
  await relay.expectCounters({ too_many_clients: 2 });
});

relayTestWith(['--max-clients', '1'], 'a full relay lets five valid dials stand by', async (relay) => {
  const holder = await Holder.join(relay, '/room');
  const dials = [];
  for (let i = 0; i < 5; i++) dials.push(await holder.dial());
  await holder.resume(dials.pop());
  await relay.expectCounters({});
});

relayTestWith(['--max-clients', '1'], 'idle callers cannot block a resume on a full relay', async (relay) => {
  const holder = await Holder.join(relay, '/room');
  for (let i = 0; i < 300; i++) await relay.connectRaw();
  await holder.resume(await holder.dial());
  await relay.expectCounters({ too_many_handshakes: 300 + 1 - 256 });
});

relayTestWith(['--max-clients', '1'], 'an expired hold frees its place', async (relay) => {
  const holder = await Holder.join(relay, '/room', { hold: 1 });
  holder.cut();
  await relay.logged(/hold_expired/);
  await eventually('a place', () => relay.join('/room').catch(() => false));
  assert.equal(await relay.status('/spare'), 503);
});

const withFiles = (limits) => ({ command: ['prlimit', `--nofile=${limits}`, BINARY, 'serve'] });

relayTestWith([], 'the descriptor limit is raised to the hard one, and limits the seats', async (relay) => {
  for (const i of range(60)) assertBytes((await relay.join(`/${i}`)).welcome, bytes('01 00 01'));
  await assert.rejects(relay.join('/60'), /503/);
  await relay.expectCounters({ too_many_clients: 1 });
}, withFiles('32:128'));

relayTestWith([], 'at the descriptor limit newcomers are closed, and members go on', async (relay) => {
  const [a, b] = await relay.gather('/room', '/room');
  const others = [];
  await assert.rejects(async () => {
    for (const i of range(32)) others.push(await relay.join(`/${i}`));
  }, { code: /ECONNRESET|EPIPE/ });
  await Promise.all(range(20).map(() => relay.expectClosedAtOnce()));
  await expectQuiet(a, b);

  await others.pop().leave();
  let refused = 21;
  await eventually('a descriptor', () => relay.join('/room').catch(() => void refused++));
  await a.expect('02 02');
  await relay.expectCounters({ out_of_files: refused });
}, withFiles('32:32'));

relayTest('the log tells a member\'s story under a digest, with no name or token', async (relay) => {
  const holder = await Holder.join(relay, '/hush', { hold: 1 });
  holder.cut();
  await relay.logged(/hold_expired/);
  await relay.stop();
  const room = `[relay] room ${createHash('sha256').update('hush').digest('hex').slice(0, 8)}`;
  assert.deepEqual(relay.stderr.split('\n').slice(2), [
    `${room}: peer 0 joined`,
    `${room}: peer 0 is away`,
    `${room}: peer 0 left (hold_expired)`,
    '[relay] stopped; dropped: hold_expired=1',
    '',
  ]);
});

sideBySide('timers', () => {
  relayTestWith(['--handshake-timeout', '2'], 'a trickle does not extend the deadline', async (relay) => {
    const member = await relay.join('/room');
    const took = stopwatch();
    const slow = await relay.connectRaw();
    slow.write('GET /');
    const trickle = setInterval(() => slow.write('a'), 100);
    assertBytes(await slow.rest().finally(() => clearInterval(trickle)), bytes());
    took(2000);
    await member.ping();
    await relay.expectCounters({ handshake_timeout: 1 });
  });

  const IDLE = ['--idle-timeout', '4'];

  for (const path of ['/room', '/room?relan=1']) {
    relayTestWith(IDLE, `at ${path}, one who answers no ping loses its seat`, async (relay) => {
      const witness = await relay.join('/room');
      const took = stopwatch();
      const dead = await relay.join(path, { autoPong: false });
      await dead.pinged(1);
      took(4000 / 3);
      await dead.expectClose(1008);
      took(4000);
      for (const message of ['02 01', '03 01']) await witness.expect(message);
      await relay.expectCounters({ silent: 1 });
    });
  }

  relayTestWith(IDLE, 'pongs alone keep a seat, and so do messages alone', async (relay) => {
    const talker = await relay.join('/elsewhere', { autoPong: false });
    const talk = setInterval(() => talker.send(DATA), 100);
    const [a, b] = await relay.gather('/room', '/room');
    await a.pinged(4).finally(() => clearInterval(talk));
    await talker.ping();
    await expectQuiet(a, b);
    await relay.expectCounters({});
  });
});
