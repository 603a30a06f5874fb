// Tests the protocol extensions that a client requests with relan=1 in its URL.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  BULK, DATAGRAM, EVERYONE, EXTENDED_DATA, ORDERED, assertBytes, bytes, numbered, pattern, range,
} from './helpers/bytes.js';
import { ANY_PORT, relayTest, relayTestWith, withRelay } from './helpers/relay.js';

const STOCK = '/room';
const EXTENDED = '/room?relan=1';

const VERSION_FIELD = bytes('01 00 06', Buffer.from('relan'), '01');
const EPOCH = 2;
const MEMBERS = 3;

// After its three stock (gasm) bytes, WELCOME has TLV fields with a big-endian 16-bit length.
function field({ welcome }, type) {
  for (let at = 3; at < welcome.length; at += 3 + welcome.readUInt16BE(at + 1)) {
    if (welcome[at] === type) return welcome.subarray(at + 3, at + 3 + welcome.readUInt16BE(at + 1));
  }
  assert.fail(`WELCOME has no field ${type}`);
}

const epochOf = (client) => field(client, EPOCH).readBigUInt64BE();

relayTest('WELCOME gains the version, an epoch and the member list', async (relay) => {
  const client = await relay.join(EXTENDED);
  assertBytes(client.welcome, bytes('01 00 01', VERSION_FIELD, '02 00 08', field(client, EPOCH), '03 00 00'));
});

relayTest('the extras are given only to a client that asks for them', async (relay) => {
  for (const [i, query] of ['x=1&relan=1', 'relan=1&x', 'relan=2'].entries()) {
    const { welcome } = await relay.join(`/yes${i}?${query}`);
    assertBytes(welcome.subarray(0, 3 + VERSION_FIELD.length), bytes('01 00 01', VERSION_FIELD));
  }
  for (const [i, query] of ['relan=0', 'relan', 'relan=yes', 'xrelan=1', 'x=relan=1', 'tag=7'].entries()) {
    assertBytes((await relay.join(`/no${i}?${query}`)).welcome, bytes('01 00 01'));
  }
});

relayTest('the epoch lasts exactly as long as the room', async (relay) => {
  const [founder, second] = await relay.gather(EXTENDED, EXTENDED);
  await founder.leave();
  const third = await relay.join(EXTENDED);
  assert.equal(epochOf(second), epochOf(founder));
  assert.equal(epochOf(third), epochOf(founder));

  await second.leave();
  await third.leave();
  assert.notEqual(epochOf(await relay.join(EXTENDED)), epochOf(founder));
});

test('the epoch differs after a restart', async (t) => {
  const epochs = [];
  const visit = async (relay) => epochs.push(epochOf(await relay.join(EXTENDED)));
  await withRelay(t, [ANY_PORT], visit);
  await withRelay(t, [ANY_PORT], visit);
  assert.notEqual(epochs[0], epochs[1]);
});

relayTest('the member list shows who is there, with flags and tags, around the holes', async (relay) => {
  const members = await relay.gather(STOCK, STOCK, `${EXTENDED}&tag=7`, STOCK, EXTENDED);
  await members[1].leave();
  await members[3].leave();
  const newcomer = await relay.join(EXTENDED);
  assertBytes(newcomer.welcome.subarray(0, 3), bytes('01 01 04'));
  assertBytes(field(newcomer, MEMBERS), bytes('00 00 00', '02 01 07', '04 01 00'));
});

relayTestWith(['--max-peers', '255'], 'the member list of the largest room is whole', async (relay) => {
  for (const index of range(254)) await relay.join(`${EXTENDED}&tag=${index + 1}`);
  const last = await relay.join(EXTENDED);
  assertBytes(field(last, MEMBERS), bytes(...range(254).map((index) => bytes(index, '01', index + 1))));
});

relayTest('JOIN carries flags and a tag for extended members only, and LEAVE for nobody', async (relay) => {
  const [stock, extended] = await relay.gather(STOCK, EXTENDED);
  for (const [path, extra] of [
    [STOCK, '00 00'],
    [`${STOCK}?tag=9`, '00 00'],
    [EXTENDED, '01 00'],
    [`${EXTENDED}&tag=255`, '01 ff'],
    [`${EXTENDED}&tag=257`, '01 00'],
  ]) {
    await (await relay.join(path)).leave();
    await stock.expect('02 02');
    await extended.expect('02 02', extra);
    await stock.expect('03 02');
    await extended.expect('03 02');
  }
});

for (const [name, kind] of Object.entries({ ordered: ORDERED, datagram: DATAGRAM, bulk: BULK })) {
  relayTest(`${name} data for everyone reaches each other member in its own format`, async (relay) => {
    const [stock, sender, extended] = await relay.gather(STOCK, EXTENDED, EXTENDED);
    // The two formats differ by a byte, so at some sizes they need different length encodings.
    for (const size of [0, 122, 123, 124, 65532, 65533, 65534]) {
      sender.send(EXTENDED_DATA, kind, EVERYONE, pattern(size));
      await stock.expect('10 01', pattern(size));
      await extended.expect(EXTENDED_DATA, kind, '01', pattern(size));
    }
    extended.send(EXTENDED_DATA, kind, EVERYONE, 'ee');
    await sender.expect(EXTENDED_DATA, kind, '02 ee');
  });

  relayTest(`${name} data for one member reaches nobody else`, async (relay) => {
    const [stock, sender, extended] = await relay.gather(STOCK, EXTENDED, EXTENDED);
    sender.send(EXTENDED_DATA, kind, stock.index, 'aa');
    await stock.expect('10 01 aa');
    sender.send(EXTENDED_DATA, kind, extended.index, 'bb');
    await extended.expect(EXTENDED_DATA, kind, '01 bb');
    extended.send(EXTENDED_DATA, kind, EVERYONE, 'ee');
    await stock.expect('10 02 ee');
    await sender.expect(EXTENDED_DATA, kind, '02 ee');
  });
}

relayTest('stock DATA from either kind of member reaches extended ones as ordered data', async (relay) => {
  const [stock, sender, receiver] = await relay.gather(STOCK, EXTENDED, EXTENDED);
  stock.send('10 aa');
  await receiver.expect('11 00 00 aa');
  sender.send('10 bb');
  await receiver.expect('11 00 01 bb');
  await stock.expect('10 01 bb');
});

relayTest('extended data that is cut short, of no known class or for nobody is ignored', async (relay) => {
  const [sender, leaver, receiver] = await relay.gather(EXTENDED, EXTENDED, EXTENDED);
  await leaver.leave();
  await sender.expect('03 01');
  await receiver.expect('03 01');

  for (const message of ['11', '11 00', '11 03 ff aa', '11 ff 02 aa', '12 00 ff aa']) sender.send(message);
  for (const nobody of [sender.index, leaver.index, 3, 254]) sender.send('11 00', nobody, 'aa');
  // Bulk has the lowest priority, so this marker cannot overtake other messages.
  sender.send('11 02 ff ee');
  await receiver.expect('11 02 00 ee');
  receiver.send('11 02 ff ee');
  await sender.expect('11 02 02 ee');
});

relayTest('stock and extended members share one order', async (relay) => {
  const count = 200;
  const [stock, extended, a, b] = await relay.gather(STOCK, EXTENDED, STOCK, EXTENDED);
  await Promise.all([[a, '10'], [b, '11 00 ff']].map(async ([sender, header]) => {
    for (const number of range(count)) {
      sender.send(header, numbered(number));
      if (number % 10 === sender.index) await sender.ping();
    }
  }));
  for (const message of await stock.take(2 * count)) await extended.expect('11 00', message.subarray(1));
});
