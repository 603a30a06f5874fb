// A client that breaks the rules loses its own connection, and the others lose nothing.
import assert from 'node:assert/strict';

import { DATA, KIB, MIB, assertBytes, bytes, pattern } from './helpers/bytes.js';
import { expectQuiet } from './helpers/client.js';
import { ACCEPT, frame, upgradeRequest } from './helpers/raw.js';
import { relayTest } from './helpers/relay.js';

const PROTOCOL_ERROR = 1002;
const TOO_LARGE = 1009;

const request = (overrides) => upgradeRequest('/room', overrides);

for (const [name, input, status] of [
  ['a plain GET', 'GET /room HTTP/1.1\r\nHost: localhost\r\n\r\n', 426],
  ['an upgrade to another protocol', request({ Upgrade: 'h2c' }), 426],
  ['an old WebSocket version', request({ 'Sec-WebSocket-Version': '8' }), 426],
  ['a missing key', request({ 'Sec-WebSocket-Key': null }), 400],
  ['a short key', request({ 'Sec-WebSocket-Key': 'c2hvcnQ=' }), 400],
  ['a missing Connection header', request({ Connection: null }), 400],
  ['an upgrade with a body', request({ 'Content-Length': '5' }), 400],
  ['a POST', request().replace('GET', 'POST'), 400],
  ['HTTP/1.0', request().replace('HTTP/1.1', 'HTTP/1.0'), 400],
  ['a header without a colon', request().replace('Host:', 'Host'), 400],
  ['a zero byte in the path', upgradeRequest('/room\0'), 400],
  ['text that is not HTTP', 'hello\r\n\r\n', 400],
  ['the start of a TLS handshake', bytes('16 03 01 02 00 01 00 01 fc 03 03'), 400],
  ['a header of 200 KiB', request({ Cookie: 'c'.repeat(200 * KIB) }), 431],
]) {
  relayTest(`${name} gets ${status}, and the room hears nothing`, async (relay) => {
    const [a, b] = await relay.gather('/room', '/room');
    const rogue = await relay.connectRaw();
    rogue.write(input);
    assert.equal(await rogue.status(), status);
    await rogue.rest();
    await expectQuiet(a, b);
  });
}

for (const [name, input, code] of [
  ['an unmasked frame', bytes('82 02 10 aa'), PROTOCOL_ERROR],
  ['a reserved bit', frame(0xc2, '10 aa'), PROTOCOL_ERROR],
  ['a reserved data opcode', frame(0x83, '10 aa'), PROTOCOL_ERROR],
  ['a reserved control opcode', frame(0x8b), PROTOCOL_ERROR],
  ['a continuation of nothing', frame(0x80, '10 aa'), PROTOCOL_ERROR],
  ['a message inside another', bytes(frame(0x02, '10 aa'), frame(0x82, '10 bb')), PROTOCOL_ERROR],
  ['a fragmented ping', frame(0x09), PROTOCOL_ERROR],
  ['a ping of 126 bytes', frame(0x89, pattern(126)), PROTOCOL_ERROR],
  ['a header that announces a terabyte', bytes('82 ff 00 00 01 00 00 00 00 00', '00 00 00 00'), TOO_LARGE],
]) {
  relayTest(`${name} is closed with ${code}, and the room hears only LEAVE`, async (relay) => {
    const [a, b] = await relay.gather('/room', '/room');
    const rogue = await relay.connectRaw();
    await rogue.upgrade('/room');
    await rogue.expect('82 03 01 02 03');
    rogue.write(bytes(frame(0x82, '10 01'), input, frame(0x82, '10 02')));
    assertBytes(await rogue.rest(), bytes('88 02', code >> 8, code & 0xff));

    for (const member of [a, b]) {
      for (const message of ['02 02', '10 02 01', '03 02']) await member.expect(message);
    }
    await expectQuiet(a, b);
  });
}

for (const [name, fragments] of [
  ['in one frame', [bytes(DATA, pattern(MIB))]],
  ['in fragments', [bytes(DATA), pattern(MIB / 2), pattern(MIB / 2)]],
]) {
  relayTest(`one byte more than 1 MiB ${name} costs only the sender its seat`, async (relay) => {
    const [a, b, rogue] = await relay.gather('/room', '/room', '/room');
    for (const [i, part] of fragments.entries()) rogue.socket.send(part, { fin: i === fragments.length - 1 });
    await rogue.expectClose(TOO_LARGE);
    await a.expect('03 02');
    await b.expect('03 02');
    await expectQuiet(a, b);
  });
}

relayTest('a client that sends byte by byte is served, and holds nobody up', async (relay) => {
  const [a, b] = await relay.gather('/elsewhere', '/elsewhere');
  const witness = await relay.join('/room');
  const slow = await relay.connectRaw();
  const drip = async (input) => {
    for (const byte of input) {
      slow.write(bytes(byte));
      // The round trip also keeps the bytes from being read together.
      await expectQuiet(a, b);
    }
  };

  await drip(Buffer.from(request({ Upgrade: 'WebSocket', Connection: 'keep-alive, Upgrade' })));
  assert.ok((await slow.head()).includes(`\r\nSec-WebSocket-Accept: ${ACCEPT}\r\n`));
  await witness.expect('02 01');
  await drip(frame(0x82, DATA, pattern(130)));
  await witness.expect('10 01', pattern(130));
});
