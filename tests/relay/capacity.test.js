// Tests --max-peers and --max-clients.
import assert from 'node:assert/strict';

import { DATA, KIB, assertBytes, bytes, pattern, range } from './helpers/bytes.js';
import { NO_STATUS, expectQuiet } from './helpers/client.js';
import { frame, upgradeRequest } from './helpers/raw.js';
import { relayTest, relayTestWith } from './helpers/relay.js';
import { PATIENCE_MS, eventually } from './helpers/wait.js';

async function expectSeats(relay, seats) {
  assert.match(relay.stderr, new RegExp(`\\(max ${seats} peers per room\\)`));
  for (const index of range(seats)) {
    assertBytes((await relay.join('/room')).welcome, bytes('01', index, index + 1));
  }
  for (const path of ['/room', '/room?relan=1']) {
    const late = await relay.connect(path);
    await late.expect('04');
    await late.expectClose(NO_STATUS);
  }
  await relay.gather('/another');
  await relay.expectCounters({ room_full: 2 });
}

// Retries, because a client cannot observe when the relay frees a closed connection's slot.
async function joinOnceAdmitted(relay, path) {
  const deadline = performance.now() + PATIENCE_MS;
  while (performance.now() < deadline) {
    try {
      return await relay.join(path);
    } catch (error) {
      assert.match(error.message, /503/);
    }
  }
  assert.fail('the closed connection still counts');
}

relayTest('a room has 32 seats by default', (relay) => expectSeats(relay, 32));

for (const seats of [1, 3, 255]) {
  relayTestWith(['--max-peers', `${seats}`], `--max-peers ${seats} makes rooms of ${seats}`, (relay) =>
    expectSeats(relay, seats));
}

relayTestWith(['--max-peers', '2'], 'FULL and Close reach a client that is busy sending', async (relay) => {
  const [a, b] = await relay.gather('/room', '/room');
  const late = await relay.connectRaw();
  // Larger than one read, because closing a socket with unread input would reset the connection.
  const chatter = range(16).map(() => frame(0x82, DATA, pattern(60 * KIB)));
  late.write(bytes(Buffer.from(upgradeRequest('/room')), ...chatter, frame(0x88)));

  assert.equal(await late.status(), 101);
  assertBytes(await late.rest(), bytes('82 01 04', '88 00'));
  assert.ifError(late.error);
  await expectQuiet(a, b);
});

// Includes the connection of this request.
async function connections(relay) {
  const metrics = await (await fetch(`http://${relay.host}:${relay.port}/metrics`)).text();
  return Number(metrics.match(/^relan_connections (\d+)$/m)[1]);
}

relayTestWith(['--max-peers', '1'], 'a client that never answers FULL is cut off', async (relay) => {
  const member = await relay.join('/room');
  const late = await relay.connectRaw();
  await late.upgrade('/room');
  assertBytes(await late.rest(), bytes('82 01 04', '88 00'));
  await eventually('the end of its connection', async () => (await connections(relay)) === 2);
  await member.ping();
});

relayTestWith(['--max-clients', '3'], '--max-clients counts all rooms, until someone goes', async (relay) => {
  const [a, b] = await relay.gather('/room', '/room');
  const elsewhere = await relay.join('/another');
  assert.equal(await relay.status('/spare'), 503);
  await expectQuiet(a, b);

  await elsewhere.leave();
  await joinOnceAdmitted(relay, '/room');
  await a.expect('02 02');
  assert.equal(await relay.status('/spare'), 503);
});

relayTestWith(['--max-clients', '2'], '--max-clients leaves unfinished handshakes aside', async (relay) => {
  await relay.connectRaw();
  await relay.gather('/room', '/room');
  await relay.expectCounters({});
});
