// Tests the order in which members receive data, JOIN and LEAVE.
import assert from 'node:assert/strict';

import { DATA, JOIN, LEAVE, assertBytes, bytes, numbered, range } from './helpers/bytes.js';
import { NO_STATUS, expectQuiet } from './helpers/client.js';
import { frame, upgradeRequest } from './helpers/raw.js';
import { relayTest } from './helpers/relay.js';

const asHex = (messages) => messages.map((message) => message.toString('hex'));

relayTest('concurrent senders are heard by all in one order', async (relay) => {
  const count = 300;
  const [witness, ...senders] = await relay.gather(...range(5).map(() => '/room'));
  await Promise.all(senders.map(async (sender) => {
    for (const number of range(count)) {
      sender.send(DATA, numbered(number));
      // Without occasional pauses, the senders' messages would not interleave.
      if (number % 10 === sender.index) await sender.ping();
    }
  }));

  const history = await witness.take(count * senders.length);
  for (const sender of senders) {
    const own = history.filter((message) => message[1] === sender.index);
    assert.deepEqual(asHex(own), asHex(range(count).map((n) => bytes(DATA, sender.index, numbered(n)))));
    const others = history.filter((message) => message[1] !== sender.index);
    assert.deepEqual(asHex(await sender.take(others.length)), asHex(others));
  }
});

relayTest('under churn, data lies between its JOIN and LEAVE, in one order for all', async (relay) => {
  const [visitors, visits] = [4, 15];
  const [witness, second] = await relay.gather('/room', '/room');
  await Promise.all(range(visitors).map(async (visitor) => {
    for (const visit of range(visits)) {
      const client = await relay.join('/room');
      client.send(DATA, visitor, visit);
      client.send(DATA, visitor, visit);
      await client.leave();
    }
  }));

  const history = await witness.take(visitors * visits * 4);
  assert.deepEqual(asHex(await second.take(history.length)), asHex(history));
  for (const index of new Set(history.map((message) => message[1]))) {
    assert.ok(index >= 2 && index < 2 + visitors, `index ${index} was never the lowest free one`);
    const events = history.filter((message) => message[1] === index);
    for (let i = 0; i < events.length; i += 4) {
      const data = bytes(DATA, index, events[i + 1].subarray(2));
      const expected = [bytes(JOIN, index), data, data, bytes(LEAVE, index)];
      assert.deepEqual(asHex(events.slice(i, i + 4)), asHex(expected));
    }
  }
  await expectQuiet(witness, second);
});

relayTest('a newcomer takes the lowest free index, and is told a count and no JOINs', async (relay) => {
  const [a, b, c, d] = await relay.gather('/room', '/room', '/room', '/room');
  await c.leave();
  await a.leave();
  await b.expect('03 02');
  await b.expect('03 00');
  await d.take(2);

  let newest;
  for (const [index, count] of [[0, 3], [2, 4], [4, 5]]) {
    newest = await relay.connect('/room');
    await newest.expect('01', index, count);
    await b.expect(JOIN, index);
  }
  d.send('10 aa');
  await newest.expect('10 03 aa');
});

relayTest('a whole visit in one write gives JOIN, DATA and LEAVE, and nothing after Close', async (relay) => {
  const [witness, other] = await relay.gather('/room', '/room');
  const hasty = await relay.connectRaw();
  const request = Buffer.from(upgradeRequest('/room'));
  hasty.write(bytes(request, frame(0x82, '10 aa'), frame(0x88), frame(0x82, '10 bb')));

  assert.equal(await hasty.status(), 101);
  assertBytes(await hasty.rest(), bytes('82 03 01 02 03', '88 00'));
  for (const member of [witness, other]) {
    assert.deepEqual(asHex(await member.take(3)), ['0202', '1002aa', '0302']);
  }
  await expectQuiet(witness, other);
});

relayTest('a Close with a status code is answered by one without', async (relay) => {
  const [witness, leaver] = await relay.gather('/room', '/room');
  leaver.socket.close(1000, 'bye');
  await leaver.expectClose(NO_STATUS);
  await witness.expect('03 01');
});

for (const [name, end] of [
  ['the end of the stream', (socket) => socket.end()],
  ['the end of the stream inside a frame', (socket) => socket.end(frame(0x82, '10 bb cc').subarray(0, -1))],
  ['a reset', (socket) => socket.resetAndDestroy()],
]) {
  relayTest(`${name} gives one LEAVE and frees the index`, async (relay) => {
    const witness = await relay.join('/room');
    const leaver = await relay.connectRaw();
    await leaver.upgrade('/room');
    await witness.expect('02 01');
    end(leaver.socket);
    await witness.expect('03 01');

    const next = await relay.join('/room');
    await witness.expect('02 01');
    await expectQuiet(witness, next);
  });
}
