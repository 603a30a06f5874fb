// Tests that a protocol violation closes only the offender's connection.
import assert from 'node:assert/strict';

import { DATA, KIB, MIB, bytes, pattern } from './helpers/bytes.js';
import { expectQuiet } from './helpers/client.js';
import { ACCEPT, frame, upgradeRequest } from './helpers/raw.js';
import { relayTest } from './helpers/relay.js';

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
    await relay.expectCounters({ [status === 431 ? 'header_too_large' : 'bad_request']: 1 });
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
      // The round trip also stops the relay from reading the bytes in one call.
      await expectQuiet(a, b);
    }
  };

  await drip(Buffer.from(request({ Upgrade: 'WebSocket', Connection: 'keep-alive, Upgrade' })));
  assert.ok((await slow.head()).includes(`\r\nSec-WebSocket-Accept: ${ACCEPT}\r\n`));
  await witness.expect('02 01');
  await drip(frame(0x82, DATA, pattern(130)));
  await witness.expect('10 01', pattern(130));
});
