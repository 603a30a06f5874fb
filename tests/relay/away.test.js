// Tests the timers of a held membership: heartbeats, AWAY and BACK, and expiry.
import assert from 'node:assert/strict';

import { assertBytes, bytes } from './helpers/bytes.js';
import { Holder, KEEP_SEAT, expectInTouch, nextNews, welcomeFields } from './helpers/holder.js';
import { frame } from './helpers/raw.js';
import { relayTest, relayTestWith, sideBySide } from './helpers/relay.js';
import { stopwatch } from './helpers/wait.js';

const EXTENDED = '/room?relan=1';

// Joins a stock (gasm) member 0, a member 1 with extensions, and a Holder 2.
async function seatTrio(relay, options) {
  const [stock, extended] = await relay.gather('/room', EXTENDED);
  const holder = await Holder.join(relay, '/room', options);
  await stock.expect('02 02');
  await extended.expect('02 02 01 00');
  return [stock, extended, holder];
}

function presenceTests() {
  relayTest('outlasts a dial that stays unused, which is closed after 10 s', async (relay) => {
    const stock = await relay.join('/room');
    const holder = await Holder.join(relay, '/room');
    await stock.expect('02 01');
    const took = stopwatch();
    const dial = await holder.dial();
    const chatter = setInterval(() => dial.socket.ping(), 500);
    await dial.closed().finally(() => clearInterval(chatter));
    took(10_000);
    assert.deepEqual(dial.drain(), []);
    await expectInTouch(holder, stock);
    await relay.expectCounters({ resume_timeout: 1 });
  });

  relayTest('gets ACKs as heartbeats, and needs no control frame', async (relay) => {
    const took = stopwatch();
    const [stock, extended, holder] = await seatTrio(relay, { autoPong: false });
    for (let i = 0; i < 8; i++) assert.equal(await holder.nextAck(), 0);
    took(8 * 400);
    await expectInTouch(holder, stock);
    // Members that requested no hold get no ACK.
    assertBytes(await nextNews(extended), bytes('11 00 02 aa'));
  });

  relayTest('is AWAY after a cut and BACK after a resume, to extended members only', async (relay) => {
    const [stock, extended, holder] = await seatTrio(relay);
    holder.cut();
    await extended.expect('07 02');
    const dial = await holder.dial();
    const newcomer = await relay.join(EXTENDED);
    assertBytes(welcomeFields(newcomer.welcome)[3], bytes('00 00 00', '01 01 00', '02 03 00'));
    assert.equal(newcomer.index, 3);
    await extended.expect('02 03 01 00');

    await holder.resume(dial);
    for (const member of [extended, newcomer]) await member.expect('08 02');
    await holder.expect('02 03 01 00');
    await stock.expect('02 03');
    await expectInTouch(holder, stock);
  });
}

function absenceTests() {
  relayTest('counts the AWAY and BACK of others, and gets them again', async (relay) => {
    const holder = await Holder.join(relay, '/room');
    const other = await Holder.join(relay, '/room');
    other.cut();
    await relay.logged(/peer 1 is away/);
    await other.resume();
    await holder.resume();
    await holder.expect('02 01 01 00');
    await holder.expect('07 01');
    await holder.resume();
    await holder.expect('08 01');
  });

  relayTest('is AWAY after 1.5 s of silence, and BACK with any byte', async (relay) => {
    const witness = await relay.join(EXTENDED);
    const raw = await relay.connectRaw();
    const took = stopwatch();
    await raw.upgrade(`${EXTENDED}&hold=60`);
    await witness.expect('02 01 01 00');
    await witness.expect('07 01');
    took(1500);
    raw.write(frame(0x82, '10 aa').subarray(0, 1));
    await witness.expect('08 01');
  });

  relayTestWith(['--idle-timeout', '9'], 'gets only pings while away; a pong is no BACK', async (relay) => {
    const [stock, extended, holder] = await seatTrio(relay, { autoPong: false });
    holder.fallSilent();
    await extended.expect('07 02');
    stock.send('10 cc');
    await extended.expect('11 00 00 cc');
    await holder.link.pinged(1);
    assert.deepEqual(holder.drain(), []);

    holder.link.socket.pong();
    await holder.link.pinged(2);
    assert.deepEqual([...holder.drain(), ...extended.drain()], []);

    holder.send('10 dd');
    await extended.expect('08 02');
    await holder.expect('11 00 00 cc');
  });

  relayTestWith(['--idle-timeout', '1'], 'ends with its hold and not with --idle-timeout', async (relay) => {
    const took = stopwatch();
    const holder = await Holder.join(relay, '/room', { hold: 2, autoPong: false });
    holder.fallSilent();
    await holder.expect('03 00 03 f0');
    took(3000);
    await holder.link.expectClose(1008);
    await relay.expectCounters({ hold_expired: 1 });
  });
}

function expiryTests() {
  relayTestWith(['--max-hold', '2'], 'lasts no longer than --max-hold', async (relay) => {
    const [stock, extended, holder] = await seatTrio(relay, { hold: 65535 });
    assert.equal(holder.seconds, 2);
    const took = stopwatch();
    holder.cut();
    // A standby link does not extend the hold.
    const dial = await holder.dial();
    await stock.expect('03 02');
    took(2000);
    for (const message of ['07 02', '03 02']) await extended.expect(message);

    holder.sayResume(dial, { flags: KEEP_SEAT });
    assertBytes((await dial.next()).subarray(0, 2), bytes('03 02'));
    await dial.expectClose(1000);
    const { epoch } = holder;
    await holder.rejoin();
    assert.deepEqual([holder.index, holder.epoch], [2, epoch]);
    await stock.expect('02 02');
    await relay.expectCounters({ hold_expired: 1 });
  });

  relayTest('has its whole hold again after a resume', async (relay) => {
    const [stock, , holder] = await seatTrio(relay, { hold: 4 });
    holder.cut();
    (await Holder.join(relay, '/clock', { hold: 1 })).cut();
    await relay.logged(/hold_expired/);
    await holder.resume();
    const took = stopwatch();
    holder.cut();
    await stock.expect('03 02');
    took(4000);
  });

  relayTest('keeps its room, and the room ends with it', async (relay) => {
    const holder = await Holder.join(relay, '/room', { hold: 3 });
    const { epoch } = holder;
    holder.cut();
    await relay.logged(/peer 0 is away/);
    const visitor = await relay.join(EXTENDED);
    assert.equal(welcomeFields(visitor.welcome)[2].toString('hex'), epoch);
    await visitor.leave();

    await relay.logged(/hold_expired/);
    await holder.rejoin();
    assert.notEqual(holder.epoch, epoch);
  });

  relayTest('leaves no room behind for a dial that stands by', async (relay) => {
    const holder = await Holder.join(relay, '/room');
    await holder.dial();
    await holder.link.leave();
    const newcomer = await relay.join(EXTENDED);
    assert.notEqual(welcomeFields(newcomer.welcome)[2].toString('hex'), holder.epoch);
  });
}

sideBySide('a held seat', () => {
  presenceTests();
  absenceTests();
  expiryTests();
});
