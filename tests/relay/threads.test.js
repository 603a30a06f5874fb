// Tests that rooms behave the same with --threads, and that limits apply across all threads.
import assert from 'node:assert/strict';
import fs from 'node:fs';

import { DATA, KIB, bytes, numbered, range } from './helpers/bytes.js';
import { bothSchemes } from './helpers/certificates.js';
import { expectQuiet } from './helpers/client.js';
import { Holder, expectInTouch } from './helpers/holder.js';
import { frame, upgradeRequest } from './helpers/raw.js';
import { relayTestWith } from './helpers/relay.js';
import { eventually } from './helpers/wait.js';

const threadTest = (flags, ...rest) => relayTestWith(['--threads', '4', ...flags], ...rest);

// Enough rooms to reach every thread.
const ROOMS = range(32).map((i) => `/room-${i}`);

// Joins all the rooms concurrently, and returns the admitted clients and the errors of the rest.
async function rush(relay, options) {
  const results = await Promise.allSettled(ROOMS.map((room) => relay.join(room, options)));
  const [members, errors] = ['value', 'reason'].map((key) => results.flatMap((result) => result[key] ?? []));
  return { members, errors };
}

for (const [scheme, flags, setup] of bothSchemes()) {
  threadTest(flags, `${scheme}: busy rooms keep their order, and keep apart`, async (relay) => {
    assert.ok(fs.readdirSync(`/proc/${relay.pid}/task`).length >= 5);
    await Promise.all(ROOMS.map(async (room, id) => {
      const [a, b] = await relay.gather(room, `/${room}/?x=${id}`);
      for (const number of range(50)) for (const member of [a, b]) member.send(DATA, id, numbered(number));
      for (const number of range(50)) {
        await a.expect('10 01', id, numbered(number));
        await b.expect('10 00', id, numbered(number));
      }
      await expectQuiet(a, b);
    }));
    await relay.expectCounters({});
  }, setup);

  threadTest(flags, `${scheme}: what follows a request goes with it to the room's thread`, async (relay) => {
    const witness = await relay.join('/room');
    const visitor = await relay.connectRaw();
    const frames = range(20).map((number) => frame(0x82, DATA, numbered(number, 10 * KIB)));
    visitor.write(bytes(Buffer.from(upgradeRequest('/room')), ...frames, frame(0x88)));
    await witness.expect('02 01');
    for (const number of range(20)) await witness.expect('10 01', numbered(number, 10 * KIB));
    await witness.expect('03 01');
  }, setup);

  threadTest(flags, `${scheme}: a shutdown amid arrivals tells every member`, async (relay) => {
    const members = (await Promise.all(ROOMS.map((room) => relay.gather(room, room)))).flat();
    const late = ROOMS.map((room) => relay.join(`${room}-late`));
    const settled = Promise.allSettled(late);
    await Promise.race(late);
    relay.signal('SIGTERM');
    members.push(...(await settled).flatMap(({ value }) => value ?? []));
    for (const member of members) await member.expectClose(1001);
    assert.equal(await relay.exited(), 0);
  }, setup);
}

threadTest(['--max-rooms', '5'], '--max-rooms holds across threads', async (relay) => {
  const { members, errors } = await rush(relay);
  assert.equal(members.length, 5);
  for (const error of errors) assert.match(error.message, /503/);

  for (const member of members) await member.leave();
  for (const room of ROOMS.slice(0, 5)) await eventually(room, () => relay.join(room).catch(() => false));
  assert.equal(await relay.status('/sixth'), 503);
});

threadTest(['--max-clients', '5'], '--max-clients holds across threads', async (relay) => {
  assert.equal((await rush(relay)).members.length, 5);
  await relay.expectCounters({ too_many_clients: ROOMS.length - 5 });
});

threadTest(['--trust-proxy', '--max-connects', '5'], '--max-connects holds across threads', async (relay) => {
  assert.equal((await rush(relay, { headers: { 'X-Forwarded-For': '192.0.2.1' } })).members.length, 5);
  await relay.expectCounters({ too_many_connects: ROOMS.length - 5 });
});

threadTest(['--max-clients', `${2 * ROOMS.length}`], 'all resume at once on a full relay', async (relay) => {
  const pairs = await Promise.all(ROOMS.map(async (room) => {
    const stock = await relay.join(room);
    const holder = await Holder.join(relay, room);
    await stock.expect('02 01');
    return [holder, stock];
  }));
  await Promise.all(pairs.map(async ([holder, stock]) => {
    holder.cut();
    await holder.resume();
    await expectInTouch(holder, stock);
  }));
  assert.equal(await relay.status('/spare'), 503);
  await relay.expectCounters({ too_many_clients: 1 });
});

threadTest(['--max-queue-total', '1000000'], 'each thread has a share of the total queue', async (relay) => {
  const sender = await relay.join('/room');
  (await Holder.join(relay, '/room')).cut();
  await relay.logged(/is away/);
  for (const number of range(300)) sender.send(DATA, numbered(number, 1000));
  for (const message of ['02 01', '03 01']) await sender.expect(message);
  await relay.expectCounters({ queue_total: 1 });
});

threadTest([], 'each thread keeps time, and their counters add up', async (relay) => {
  for (const room of ROOMS) (await Holder.join(relay, room, { hold: 1 })).cut();
  await eventually('every expiry', () => relay.stderr.match(/hold_expired/g)?.length === ROOMS.length);
  await relay.expectCounters({ hold_expired: ROOMS.length });
});
