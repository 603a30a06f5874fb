// Tests stopping the relay while clients are connected.
import assert from 'node:assert/strict';

import { assertBytes, bytes } from './helpers/bytes.js';
import { relayTest } from './helpers/relay.js';

const GOING_AWAY = 1001;

for (const signal of ['SIGTERM', 'SIGINT']) {
  relayTest(`${signal} closes every member as "going away", with no LEAVEs, and exits 0`, async (relay) => {
    const members = [...(await relay.gather('/a', '/a?relan=1', '/a')), await relay.join('/b')];
    relay.signal(signal);
    for (const member of members) await member.expectClose(GOING_AWAY);
    assert.equal(await relay.exited(), 0);
  });
}

relayTest('clients that never answer cannot keep the relay from stopping', async (relay) => {
  const unfinished = await relay.connectRaw();
  unfinished.write('GET /room HTTP/1.1\r\n');
  const mute = await relay.connectRaw();
  await mute.upgrade('/room');
  await mute.expect('82 03 01 00 01');

  relay.signal('SIGTERM');
  assertBytes(await mute.rest(), bytes('88 02 03 e9'));
  assertBytes(await unfinished.rest(), bytes());
  assert.equal(await relay.exited(), 0);
});
