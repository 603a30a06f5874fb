// Tests the limits on a member's send rate and queue size.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

import { DATA, KIB, MIB, bytes, numbered, pattern, range } from './helpers/bytes.js';
import { expectQuiet } from './helpers/client.js';
import { Holder, expectInTouch } from './helpers/holder.js';
import { frame } from './helpers/raw.js';
import { relayTest, relayTestWith, sideBySide } from './helpers/relay.js';
import { stopwatch } from './helpers/wait.js';

const CHUNK = 64 * KIB;

async function expectOnlySlowed(relay) {
  assert.deepEqual(Object.keys(await relay.counters()), ['sender_slowed']);
}

async function send(sender, count, size) {
  for (const number of range(count)) {
    sender.send(DATA, numbered(number, size));
    await sender.ping();
  }
}

// Joins a stock (gasm) sender, and a member that is away, whose queue therefore never drains.
async function seatWithAbsentee(relay, room) {
  const sender = await relay.join(room);
  const absentee = await Holder.join(relay, room);
  await sender.expect('02 01');
  const from = relay.stderr.length;
  absentee.cut();
  await relay.logged(/peer 1 is away/, from);
  return [sender, absentee];
}

function rateTests() {
  relayTestWith(['--max-rate', '1000000'], 'slows a sender, who loses nothing', async (relay) => {
    const [sender, reader] = await relay.gather('/room', '/room');
    const took = stopwatch();
    for (const number of range(320)) sender.send(DATA, numbered(number, 10_000));
    for (const number of range(320)) await reader.expect('10 00', numbered(number, 10_000));
    // The burst allowance is one second of data, and the last read is charged only afterwards.
    took(2000);
    await expectOnlySlowed(relay);
  });

  relayTestWith(['--max-rate', '1000000'], 'may run one second ahead, for each member', async (relay) => {
    for (const sender of await relay.gather('/room', '/room', '/room')) await send(sender, 95, 10_000);
    await relay.expectCounters({});
  });

  relayTestWith(['--max-rate', '6400'], 'takes a small message for 64 bytes', async (relay) => {
    const sender = await relay.connectRaw();
    await sender.upgrade('/room');
    const took = stopwatch();
    sender.write(bytes(...range(200).map(() => frame(0x82, DATA)), frame(0x89)));
    await sender.expect('82 03 01 00 01', '8a 00');
    sender.write(frame(0x89));
    await sender.expect('8a 00');
    took(1000);
    await expectOnlySlowed(relay);
  });
}

function pauseTests() {
  relayTestWith(['--max-rate', '100'], 'holds up nobody else, nor a shutdown', async (relay) => {
    const [a, b, hasty] = await relay.gather('/room', '/room', '/room');
    hasty.send(DATA, pattern(30_000));
    for (const member of [a, b]) await member.expect('10 02', pattern(30_000));
    hasty.send('10 de ad');
    await expectQuiet(a, b);
    relay.signal('SIGTERM');
    assert.equal(await hasty.closed(), 1001);
    assert.equal(await relay.exited(), 0);
  });

  const STRICT = ['--max-rate', '10000', '--idle-timeout', '3'];

  relayTestWith(STRICT, 'makes no sender count as silent', async (relay) => {
    const [sender, reader] = await relay.gather('/room', '/room');
    sender.send(DATA, pattern(50_000));
    await reader.expect('10 00', pattern(50_000));
    await expectQuiet(sender, reader);
    await expectOnlySlowed(relay);
  });

  relayTestWith(STRICT, 'stays used up after a resume', async (relay) => {
    const reader = await relay.join('/room');
    const holder = await Holder.join(relay, '/room');
    await reader.expect('02 01');
    const took = stopwatch();
    holder.send(DATA, pattern(30_000));
    await reader.expect('10 01', pattern(30_000));
    await holder.resume();
    await expectInTouch(holder, reader);
    took(2000);
  });
}

function readerTests() {
  relayTest('keeps a slow reader its seat under a flood', async (relay) => {
    const [reader, sender] = await relay.gather('/room', '/room');
    const total = (40 * MIB) / CHUNK;
    let sent = 0;
    for (const number of range(total)) {
      // The sender offers eight times the reader's rate, unless the relay applies backpressure.
      for (let i = 0; i < 8 && sent < total && sender.socket.bufferedAmount < MIB; i++) {
        sender.send(DATA, numbered(sent++, CHUNK));
      }
      if (sent < total) await sleep(15);
      reader.socket.resume();
      await reader.expect('10 01', numbered(number, CHUNK));
      reader.socket.pause();
    }
    reader.socket.resume();
    await expectQuiet(reader, sender);
    await expectOnlySlowed(relay);
  });

  const IMPATIENT = ['--max-queue-bytes', `${4 * MIB}`, '--idle-timeout', '3'];

  relayTestWith(IMPATIENT, 'frees the sender from a member that talks and never reads', async (relay) => {
    const [stalled, sender] = await relay.gather('/room', '/room');
    stalled.socket.pause();
    const talk = setInterval(() => stalled.socket.pong(), 100);
    await send(sender, (12 * MIB) / CHUNK, CHUNK).finally(() => clearInterval(talk));
    await sender.expect('03 00');
    assert.equal((await relay.counters()).queue_overflow, 1);
  });
}

sideBySide('the rate', () => {
  readerTests();
  rateTests();
  pauseTests();
});

relayTestWith(['--max-rate', '0'], '--max-rate 0 slows nobody', async (relay) => {
  await send(await relay.join('/room'), 32, MIB - 1);
  await relay.expectCounters({});
});

for (const [flag, limit, count, size] of [
  ['--max-queue-messages', 10, 10, 4],
  ['--max-queue-bytes', 105_000, 10, 10_000],
]) {
  // With a rate limit, the sender would wait instead.
  const flags = [flag, `${limit}`, '--max-rate', '0'];

  relayTestWith(flags, `${flag} ends a held seat with one message too many`, async (relay) => {
    const [sender] = await seatWithAbsentee(relay, '/room');
    await send(sender, count, size);
    assert.deepEqual(sender.drain(), []);
    await send(sender, 1, size);
    await sender.expect('03 01');
    await relay.expectCounters({ queue_overflow: 1 });
  });

  relayTestWith(flags, `${flag} counts what waits for its ACK`, async (relay) => {
    const sender = await relay.join('/room');
    const holder = await Holder.join(relay, '/room');
    await sender.expect('02 01');
    for (let round = 0; round < 3; round++) {
      await send(sender, count, size);
      for (const number of range(count)) await holder.expect('11 00 00', numbered(number, size));
      holder.ack();
      await holder.link.ping();
    }
    await send(sender, count + 1, size);
    await sender.expect('03 01');
    assert.equal(await holder.link.closed(), 1008);
    assert.deepEqual(holder.drain().at(-1), bytes('03 01 03 f0'));
    assert.equal((await relay.counters()).queue_overflow, 1);
  });

  relayTestWith(flags, `${flag} leaves datagrams aside`, async (relay) => {
    const [stock, absentee] = await seatWithAbsentee(relay, '/room');
    const sender = await relay.join('/room?relan=1');
    for (const number of range(5 * count)) sender.send('11 01 01', numbered(number, size));
    await sender.ping();
    await absentee.resume();
    await stock.expect('02 02');
    assert.equal((await relay.counters()).queue_overflow, undefined);
  });
}

const TOTAL = ['--max-queue-total', '1000000', '--max-rate', '0'];

relayTestWith(TOTAL, '--max-queue-total unseats the largest', async (relay) => {
  const [modest, spared] = await seatWithAbsentee(relay, '/small');
  const [lavish] = await seatWithAbsentee(relay, '/large');
  await send(modest, 300, 1000);
  await send(lavish, 750, 1000);
  await lavish.expect('03 01');

  await spared.resume();
  for (const number of range(300)) await spared.expect('11 00 00', numbered(number, 1000));
  await expectInTouch(spared, modest);
  await relay.expectCounters({ queue_total: 1 });
});

const SMALL_TOTAL = ['--max-queue-total', '500000'];

relayTestWith(SMALL_TOTAL, '--max-queue-total lets no datagrams cost a seat', async (relay) => {
  const [, absentee] = await seatWithAbsentee(relay, '/room');
  const sender = await relay.join('/room?relan=1');
  for (const number of range(800)) sender.send('11 01 01', numbered(number, 1000));
  await sender.ping();
  // The relay checks the total four times a second. An expired hold proves that a check has run.
  (await Holder.join(relay, '/clock', { hold: 1 })).cut();
  await relay.logged(/hold_expired/);
  assert.doesNotMatch(relay.stderr, /queue_total/);
  await absentee.resume();
});
