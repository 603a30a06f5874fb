// Tests what happens to a member that stops reading, and to its queued messages.
import assert from 'node:assert/strict';

import {
  BULK, DATA, DATAGRAM, EXTENDED_DATA, KIB, LEAVE, MIB, ORDERED, assertBytes, bytes, numbered, range,
} from './helpers/bytes.js';
import { NO_STATUS, expectQuiet } from './helpers/client.js';
import { relayTestWith } from './helpers/relay.js';

const EXTENDED = '/room?relan=1';
const CHUNK = 64 * KIB;

// More than the kernel buffers for a stalled reader (a little over 4 MiB by default), and less than the
// 16 MiB at which the relay drops the member.
const BACKLOG = (14 * MIB) / CHUNK;
// Far more than the kernel's buffers and the relay's queue together.
const FLOOD = (64 * MIB) / CHUNK;

// The rate limit would only slow these tests down.
const floodTest = (name, body) => relayTestWith(['--max-rate', '0'], name, body);

async function sendChunks(sender, kind, receiver, count) {
  for (const number of range(count)) {
    sender.send(EXTENDED_DATA, kind, receiver.index, numbered(number, CHUNK));
    await sender.ping();
  }
}

function assertChunks(messages, kind, sender, count) {
  assert.equal(messages.length, count);
  for (const [number, message] of messages.entries()) {
    assertBytes(message, bytes(EXTENDED_DATA, kind, sender.index, numbered(number, CHUNK)));
  }
}

// Sends until the stalled member is dropped, and checks that the reader misses nothing meanwhile.
async function floodUntilDropped(sender, reader, stalled) {
  const leave = bytes(LEAVE, stalled.index);
  for (const number of range(FLOOD)) {
    sender.send(DATA, numbered(number, CHUNK));
    const expected = bytes(DATA, sender.index, numbered(number, CHUNK));
    const message = await reader.next();
    if (message.equals(leave)) {
      await reader.expect(expected);
      await sender.expect(leave);
      return;
    }
    assertBytes(message, expected);
  }
  assert.fail('the member that does not read is still seated');
}

floodTest('a member that stops reading is dropped, and the heir to its index stays', async (relay) => {
  const [stalled, sender, reader] = await relay.gather('/room', '/room', '/room');
  stalled.socket.pause();
  await floodUntilDropped(sender, reader, stalled);

  const heir = await relay.join('/room');
  assertBytes(heir.welcome, bytes('01 00 03'));
  await sender.expect('02 00');

  // The old connection's last data and its close must not be attributed to the index's new owner.
  stalled.send('10 de ad');
  stalled.socket.resume();
  await stalled.closed();
  await heir.ping();
  await expectQuiet(sender, heir);
  await relay.expectCounters({ queue_overflow: 1 });
});

floodTest('bulk data cannot pile up without bound either', async (relay) => {
  const [stalled, sender] = await relay.gather(EXTENDED, EXTENDED);
  stalled.socket.pause();
  await sendChunks(sender, BULK, stalled, FLOOD);
  await sender.expect('03 00');
});

for (const [name, kind] of Object.entries({ ordered: ORDERED, bulk: BULK })) {
  floodTest(`a backlog of ${name} data arrives whole, before LEAVE and the next JOIN`, async (relay) => {
    const [stalled, sender] = await relay.gather(EXTENDED, EXTENDED);
    stalled.socket.pause();
    await sendChunks(sender, kind, stalled, BACKLOG);
    await sender.leave();
    // A datagram has priority, but must follow its sender's JOIN. The LEAVE stops the datagram expiring.
    const heir = await relay.join(EXTENDED);
    heir.send('11 01 00 aa');
    await heir.leave();

    stalled.socket.resume();
    assertChunks(await stalled.take(BACKLOG), kind, sender, BACKLOG);
    for (const message of ['03 01', '02 01 01 00', '11 01 01 aa', '03 01']) await stalled.expect(message);
  });
}

floodTest('ordered data overtakes a backlog of bulk', async (relay) => {
  const [stalled, sender] = await relay.gather(EXTENDED, EXTENDED);
  stalled.socket.pause();
  await sendChunks(sender, BULK, stalled, BACKLOG);
  sender.send('11 00 00 aa');
  await sender.ping();

  stalled.socket.resume();
  const before = await stalled.takeUntil(bytes('11 00 01 aa'), BACKLOG);
  assert.ok(before.length < BACKLOG, 'it waited for all of the bulk');
  assertChunks([...before, ...(await stalled.take(BACKLOG - before.length))], BULK, sender, BACKLOG);
});

floodTest('a datagram flood is shed, oldest first, and costs nobody a seat', async (relay) => {
  const [stalled, sender] = await relay.gather(EXTENDED, EXTENDED);
  stalled.socket.pause();
  await sendChunks(sender, DATAGRAM, stalled, FLOOD);
  // The last datagram before a LEAVE does not expire, however long the reader takes.
  sender.send('11 01 00', numbered(FLOOD));
  sender.socket.close();
  await sender.expectClose(NO_STATUS);

  stalled.socket.resume();
  const numbers = (await stalled.takeUntil(bytes('03 01'), FLOOD + 1)).map((data) => data.readUInt32BE(3));
  assert.ok(numbers.length < FLOOD / 2, `${numbers.length} of ${FLOOD} datagrams were kept`);
  assert.deepEqual(numbers, [...new Set(numbers)].sort((a, b) => a - b));
  assert.equal(numbers.at(-1), FLOOD);
  await relay.join(EXTENDED);
  await stalled.expect('02 01 01 00');
});
