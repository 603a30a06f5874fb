// Tests the bytes that a client written for the stock (gasm) relay sends and receives.
import assert from 'node:assert/strict';

import { DATA, MIB, assertBytes, bytes, pattern, range } from './helpers/bytes.js';
import { NO_STATUS, expectQuiet } from './helpers/client.js';
import { relayTest, relayTestWith } from './helpers/relay.js';

relayTestWith(['--max-peers', '2'], 'the reference conversation, byte for byte', async (relay) => {
  const first = await relay.connect('/room');
  await first.expect('01 00 01');
  const second = await relay.connect('/room');
  await second.expect('01 01 02');
  await first.expect('02 01');

  second.send('10 68 69');
  await first.expect('10 01 68 69');
  first.send('10');
  await second.expect('10 00');

  const third = await relay.connect('/room');
  await third.expect('04');
  await third.expectClose(NO_STATUS);

  first.socket.close();
  await first.expectClose(NO_STATUS);
  await second.expect('03 00');

  const next = await relay.connect('/room');
  await next.expect('01 00 02');
  await second.expect('02 00');
});

relayTest('DATA reaches every other member and not its sender', async (relay) => {
  const [a, b, c] = await relay.gather('/room', '/room', '/room');
  b.send('10 aa');
  await a.expect('10 01 aa');
  await c.expect('10 01 aa');
  await expectQuiet(a, b);
});

relayTest('DATA sent to an empty room is not kept for later members', async (relay) => {
  const early = await relay.join('/room');
  early.send('10 aa');
  await early.ping();
  const late = await relay.join('/room');
  await early.expect('02 01');
  await expectQuiet(early, late);
});

relayTest('payloads survive on both sides of each WebSocket length encoding', async (relay) => {
  const [sender, receiver] = await relay.gather('/room', '/room');
  for (const size of [0, 1, 123, 124, 125, 126, 65533, 65534, 65535, 65536, MIB - 1]) {
    sender.send(DATA, pattern(size));
    await receiver.expect('10 00', pattern(size));
  }
});

relayTest('text, empty messages and unknown types are ignored', async (relay) => {
  const [sender, receiver] = await relay.gather('/room', '/room');
  sender.socket.send('\x10looks like DATA');
  sender.socket.send('');
  sender.send();
  for (const type of range(256).filter((byte) => byte !== DATA)) {
    sender.send(type);
    // For type 0x11 this is valid extended data, but the sender did not request extensions.
    sender.send(type, '00 ff aa');
  }
  await expectQuiet(sender, receiver);
});

relayTest('a ping gets its payload back, and the room hears of neither pings nor pongs', async (relay) => {
  const [sender, other] = await relay.gather('/room', '/room');
  for (const payload of [bytes(), bytes('10 aa'), pattern(125)]) await sender.ping(payload);
  sender.socket.pong(bytes('10 bb'));
  await expectQuiet(sender, other);
});

relayTest('fragments are forwarded as one message, whatever comes between them', async (relay) => {
  const [sender, receiver] = await relay.gather('/room', '/room');
  for (const part of [bytes(), bytes(DATA), pattern(70_000)]) sender.socket.send(part, { fin: false });
  await sender.ping(bytes('aa'));
  receiver.send('10 bb');
  await sender.expect('10 01 bb');
  sender.send('cc');
  await receiver.expect('10 00', pattern(70_000), 'cc');
  await expectQuiet(sender, receiver);
});

relayTest('a fragmented text message is ignored as a whole', async (relay) => {
  const [sender, receiver] = await relay.gather('/room', '/room');
  sender.socket.send('\x10one', { fin: false });
  sender.socket.send('\x10two');
  await expectQuiet(sender, receiver);
});

relayTest('any Origin is let in, and compression is declined', async (relay) => {
  const client = await relay.join('/room', { origin: 'https://game.example', perMessageDeflate: true });
  assertBytes(client.welcome, bytes('01 00 01'));
  assert.equal(client.socket.extensions, '');
});
