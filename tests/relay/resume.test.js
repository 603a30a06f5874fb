// Tests memberships that outlive their link: tickets, message counts and resuming.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { ACK, DATA, KIB, assertBytes, bytes, numbered, pattern, range, u32 } from './helpers/bytes.js';
import { bothSchemes } from './helpers/certificates.js';
import { NO_STATUS, expectQuiet } from './helpers/client.js';
import { Holder, KEEP_SEAT, NEW_SEAT, expectInTouch, nextNews, welcomeFields } from './helpers/holder.js';
import { frame, upgradeRequest } from './helpers/raw.js';
import { ANY_PORT, relayTest, relayTestWith, withRelay } from './helpers/relay.js';

// Uses a stock (gasm) member 0 and a Holder 1. Neither can get AWAY or BACK, so messages are deterministic.
function pairTest(name, body, flags = []) {
  relayTestWith(flags, name, async (relay) => {
    const stock = await relay.join('/room');
    const holder = await Holder.join(relay, '/room');
    await stock.expect('02 01');
    await body(relay, holder, stock);
  });
}

// Pings twice: the first pong may overtake a pending ACK, but the second cannot.
async function settle(holder) {
  await holder.link.ping();
  await holder.link.ping();
  return holder.drain();
}

relayTest('a ticket has a token of its own, and the hold that was asked for, up to 300 s', async (relay) => {
  const tokens = new Set();
  for (const [hold, seconds] of [[1, 1], [30, 30], [300, 300], [301, 300], [65535, 300]]) {
    const holder = await Holder.join(relay, `/${hold}`, { hold });
    assert.equal(holder.seconds, seconds);
    tokens.add(holder.token.slice(0, 16)).add(holder.token.slice(16));
  }
  assert.equal(tokens.size, 10);
});

relayTest('there is no ticket and no standing by without the extras and a hold', async (relay) => {
  const resume = `resume=${'0'.repeat(32)}`;
  for (const query of ['relan=1', 'relan=1&hold=0', 'hold=9', `relan=1&${resume}`, `hold=9&${resume}`]) {
    assert.equal(welcomeFields((await relay.join(`/room?${query}`)).welcome)[4], undefined, query);
  }
});

pairTest('the relay numbers all but WELCOME, ACK, RESUME, empty ones and datagrams', async (_, holder) => {
  for (const [message, counts] of [
    ['10 aa', 1], ['10', 1], ['11 00 ff aa', 1], ['11 02 00 aa', 1], ['11 00 09 aa', 1], ['11 07 00', 1],
    ['11', 1], ['7f', 1], ['00', 1], ['02 05', 1], ['04', 1], ['07 00', 1],
    ['01 00 01', 0], ['05 00 00 00 00', 0], ['05', 0], ['06 00 00 00 09 00 00 00 00 01 01', 0], ['', 0],
    ['11 01 ff aa', 0], ['11 01 09 aa', 0],
  ]) {
    const before = holder.acknowledged;
    holder.send(message);
    await holder.link.ping();
    await holder.resume();
    assert.equal(holder.acknowledged - before, counts, `[${message}]`);
  }
});

pairTest('a replay has JOIN, LEAVE and both reliable classes, and no datagram', async (relay, holder) => {
  const visitor = await relay.join('/room?relan=1');
  await holder.expect('02 02 01 00');
  for (const kind of [0, 1, 2]) {
    await holder.link.ping();
    visitor.send('11', kind, '01 aa');
    await visitor.ping();
  }
  await visitor.leave();
  await holder.link.ping();
  await holder.link.ping();
  await holder.resume();
  for (const message of ['11 00 02 aa', '11 02 02 aa', '03 02']) await holder.expect(message);
  await holder.resume();
  assert.deepEqual(await settle(holder), []);
});

for (const [kind, size] of [[2, 4 * KIB], [0, 64 * KIB]]) {
  pairTest(`${size} bytes of class ${kind} are acknowledged at once`, async (_, holder) => {
    for (const count of [1, 2, 3]) {
      holder.send('11', kind, 'ff', pattern(size));
      await settle(holder);
      assert.equal(holder.acknowledged, count);
    }
  });
}

pairTest('an ACK goes along with other messages after 200 ms', async (_, holder, stock) => {
  holder.send('10 aa');
  await holder.link.ping();
  // Each message also postpones the heartbeat.
  for (let i = 0; i < 5; i++) {
    await sleep(50);
    stock.send('10 bb');
    await holder.expect('11 00 00 bb');
  }
  await settle(holder);
  assert.equal(holder.acknowledged, 1);
});

pairTest('each end sends again just what the other\'s count leaves out', async (_, holder, stock) => {
  for (const number of range(5)) stock.send(DATA, number);
  await stock.ping();
  for (const number of range(2)) await holder.expect('11 00 00', number);
  holder.send('10 a0');
  await stock.expect('10 01 a0');

  holder.cut();
  holder.send('10 a1');
  stock.send(DATA, 5);
  await stock.ping();
  await holder.resume();
  assert.equal(holder.acknowledged, 1);
  for (const number of [2, 3, 4, 5]) await holder.expect('11 00 00', number);
  await stock.expect('10 01 a1');
  await expectInTouch(holder, stock);
});

pairTest('dials stand by in silence, and the one that resumes takes over', async (relay, holder, stock) => {
  const dials = await Promise.all(range(20).map(() => holder.dial()));
  await expectInTouch(holder, stock);
  for (const dial of dials) await dial.ping();
  assert.deepEqual(dials.flatMap((dial) => dial.drain()), []);
  dials.pop().destroy();
  await dials.pop().leave();
  await expectInTouch(holder, stock);

  const old = holder.link;
  await holder.resume(dials.pop());
  await old.closed();
  await expectInTouch(holder, stock);

  relay.signal('SIGTERM');
  for (const dial of dials) await dial.expectClose(1001);
  assert.equal(await relay.exited(), 0);
});

pairTest('a request, RESUME and data may come in one write', async (relay, holder, stock) => {
  const raw = await relay.connectRaw();
  const request = Buffer.from(upgradeRequest(`${holder.path}&resume=${holder.token}`));
  const resume = frame(0x82, '06', u32(1), u32(0), '01', KEEP_SEAT);
  raw.write(bytes(request, resume, frame(0x82, DATA, pattern(4 * KIB))));
  assert.equal(await raw.status(), 101);
  await raw.expect('82 05', ACK, u32(0));
  await stock.expect('10 01', pattern(4 * KIB));
});

pairTest('an attempt that is not above the last is closed with 1000', async (relay, holder, stock) => {
  await holder.resume(undefined, { attempt: 7 });
  for (const attempt of [0, 6, 7]) {
    const stale = await holder.dial();
    holder.sayResume(stale, { attempt, flags: attempt === 6 ? NEW_SEAT : KEEP_SEAT });
    await stale.expectClose(1000);
    await expectInTouch(holder, stock);
  }
  await holder.resume(undefined, { attempt: 2 ** 32 - 1 });
  await relay.expectCounters({ stale_resume: 3 });
});

for (const [name, message] of [
  ['DATA', bytes('10 aa')],
  ['an ACK', bytes(ACK, u32(0))],
  ['a RESUME that is cut short', bytes('06', u32(1), u32(0), '01')],
]) {
  pairTest(`standing by with ${name} is closed with 1002`, async (relay, holder, stock) => {
    const dial = await holder.dial();
    dial.socket.send(message);
    // Otherwise a relay that ignored the message would keep the test waiting.
    dial.socket.close();
    await dial.expectClose(1002);
    await expectInTouch(holder, stock);
    await relay.expectCounters({ protocol_error: 1 });
  });
}

pairTest('a wrong or another room\'s token gets LEAVE, and touches no seat', async (relay, holder, stock) => {
  const flip = (at) => holder.token.replace(new RegExp(`(?<=^.{${at}}).`), (c) => (c === '0' ? '1' : '0'));
  const elsewhere = await Holder.join(relay, '/elsewhere');
  for (const token of [flip(0), flip(31), elsewhere.token]) {
    const dial = await holder.dial(token);
    holder.sayResume(dial);
    assertBytes((await dial.next()).subarray(0, 2), bytes('03 01'));
    await dial.expectClose(1000);
  }
  await expectInTouch(holder, stock);
});

pairTest('a wrong token cannot take an index that is held', async (relay, holder, stock) => {
  const dial = await holder.dial('0'.repeat(32));
  holder.sayResume(dial, { flags: KEEP_SEAT | NEW_SEAT });
  assertBytes((await dial.next()).subarray(0, 3), bytes('01 1f 03'));
  await stock.expect('02 1f');
  await holder.expect('02 1f 01 00');
  await expectInTouch(holder, stock);
});

for (const [name, fields] of [
  ['asks only for a new seat', { flags: NEW_SEAT }],
  ['counts more than was sent', { count: 99 }],
  ['counts less than it has acknowledged', { count: 0 }],
]) {
  pairTest(`a RESUME that ${name} gets one, after its old one has left`, async (_, holder, stock) => {
    await expectInTouch(holder, stock);
    holder.ack();
    await holder.link.ping();
    const before = { ...holder };
    await holder.rejoin(fields);
    assert.deepEqual([holder.index, holder.epoch], [1, before.epoch]);
    assert.notEqual(holder.token, before.token);
    for (const message of ['03 01', '02 01']) await stock.expect(message);
    await expectInTouch(holder, stock);
    await holder.resume();
    assert.equal(holder.acknowledged, 1);
  });
}

pairTest('a member whose new WELCOME was lost ends up with one seat', async (_, holder, stock) => {
  const lost = await holder.dial();
  holder.sayResume(lost, { flags: NEW_SEAT });
  for (const message of ['03 01', '02 01']) await stock.expect(message);
  lost.destroy();
  assertBytes((await holder.rejoin()).subarray(0, 3), bytes('01 01 02'));
  for (const message of ['03 01', '02 01']) await stock.expect(message);
  await expectInTouch(holder, stock);
});

pairTest('an ACK for more than was sent changes nothing', async (_, holder, stock) => {
  stock.send('10 cc');
  await stock.ping();
  holder.send(ACK, u32(2));
  await holder.link.ping();
  await holder.resume();
  await holder.expect('11 00 00 cc');
});

pairTest('a held seat keeps a room full, and a lost one gets FULL', async (relay, holder, stock) => {
  holder.cut();
  await relay.logged(/peer 1 is away/);
  await (await relay.connect('/room')).expect('04');
  await holder.resume();

  await holder.link.leave();
  await stock.expect('03 01');
  await relay.join('/room');
  const dial = await holder.dial();
  holder.sayResume(dial, { flags: KEEP_SEAT | NEW_SEAT });
  await dial.expect('04');
  await dial.expectClose(NO_STATUS);
}, ['--max-peers', '2']);

pairTest('a Close frame frees the seat at once', async (relay, holder, stock) => {
  await holder.link.leave();
  await stock.expect('03 01');
  const dial = await holder.dial();
  holder.sayResume(dial);
  assertBytes((await dial.next()).subarray(0, 2), bytes('03 01'));
  await dial.expectClose(1000);
  await relay.expectCounters({});
});

for (const [name, code, cause] of [
  ['a shutdown', 1001, (relay) => relay.signal('SIGTERM')],
  ['a broken frame', 1002, (_, holder) => holder.link.socket.send(bytes(DATA), { mask: false })],
  ['too large a message', 1009, (_, holder) => holder.send(DATA, pattern(200))],
]) {
  pairTest(`${name} dismisses a holder with LEAVE and ${code}`, async (relay, holder) => {
    cause(relay, holder);
    await holder.expect('03 01', code >> 8, code & 0xff);
    await holder.link.expectClose(code);
    if (code === 1001) assert.equal(await relay.exited(), 0);
  }, ['--max-message', '200']);
}

test('after a restart members get their old index, or the highest that is free', async (t) => {
  const args = [ANY_PORT, '--max-peers', '6'];
  const holders = [];
  await withRelay(t, args, async (relay) => {
    for (let i = 0; i < 4; i++) holders.push(await Holder.join(relay, '/room'));
  });
  const { epoch } = holders[0];
  await withRelay(t, args, async (relay) => {
    const strangers = await relay.gather('/room', '/room');
    for (const [old, index] of [[0, 5], [3, 3], [1, 4], [2, 2]]) {
      const holder = Object.assign(holders[old], { relay });
      await holder.rejoin();
      assert.equal(holder.index, index);
      assert.notEqual(holder.epoch, epoch);
      for (const stranger of strangers) await stranger.expect('02', index);
    }
    await holders[2].resume();
    await expectQuiet(...strangers);
  });
});

// Sends a numbered sequence in one class, and periodically cuts the link with messages in flight.
async function exchangeThroughCuts(holder, peer, kind, period) {
  const message = (number) => bytes('11', kind, peer.index, numbered(number, 4 + ((number * 997) % 8192)));
  const expect = async (number) => assertBytes(await nextNews(holder), message(number));
  for (const number of range(600)) {
    holder.send(message(number));
    if (number % period === 0) {
      if (number % 2 === 0) holder.cut();
      await holder.resume();
    }
    if (number >= 50) await expect(number - 50);
  }
  for (const number of range(50)) await expect(550 + number);
}

for (const [scheme, flags, setup] of bothSchemes()) {
  for (const threads of ['1', '4']) {
    const name = `nothing is lost or repeated through many cuts (${scheme}, --threads ${threads})`;
    relayTestWith([...flags, '--threads', threads], name, async (relay) => {
      await Promise.all([0, 2].map(async (kind) => {
        const [a, b] = [await Holder.join(relay, `/${kind}`), await Holder.join(relay, `/${kind}`)];
        assertBytes(await nextNews(a), bytes('02 01 01 00'));
        await Promise.all([exchangeThroughCuts(a, b, kind, 37), exchangeThroughCuts(b, a, kind, 53)]);
      }));
      await relay.expectCounters({});
    }, setup);
  }
}
