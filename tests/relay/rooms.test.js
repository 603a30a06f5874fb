// Tests how URLs map to rooms.
import assert from 'node:assert/strict';

import { assertBytes, bytes } from './helpers/bytes.js';
import { expectQuiet } from './helpers/client.js';
import { upgradeRequest } from './helpers/raw.js';
import { relayTest } from './helpers/relay.js';

const RESERVED = ['healthz', 'readyz', 'version', 'metrics', 'admin', 'play', 'master', 'bv2'];

relayTest('outer slashes and the query are no part of a name, and no name is the lobby', async (relay) => {
  // gather() fails unless its paths lead to one room that was empty.
  await relay.gather('/lobby', '/', '///', '/?x=1');
  await relay.gather('/a', '/a/', '//a?x=1', '/a//?next=/b');
  await relay.gather('/a/b', '//a/b/');
  await relay.gather('/A', '/A/');
});

relayTest('case, inner slashes, percent signs and length all tell rooms apart', async (relay) => {
  const long = `/${'n'.repeat(255)}`;
  const paths = ['/a', '/A', '/%61', '/a/b', '/a//b', '/a%2Fb', '/a%2fb', '/%', `${long}1`, `${long}2`];
  for (const path of paths) {
    const client = await relay.join(path);
    assert.equal(client.welcome.toString('hex'), '010001', `${path.slice(0, 20)} is not a room of its own`);
  }
});

relayTest('nothing crosses from one room to another', async (relay) => {
  const [a, b] = await relay.gather('/here', '/here');
  const [c, d] = await relay.gather('/there', '/there');
  c.send('10 aa');
  await d.expect('10 00 aa');
  await c.leave();
  await d.expect('03 00');
  await expectQuiet(a, b);
});

relayTest('a room starts afresh after its last member has left', async (relay) => {
  for (const member of await relay.gather('/room', '/room')) await member.leave();
  assertBytes((await relay.join('/room')).welcome, bytes('01 00 01'));
});

relayTest('reserved paths, and those below them, are never rooms', async (relay) => {
  for (const name of RESERVED) {
    for (const path of [`/${name}`, `//${name}/`, `/${name}/room`, `/${name}?relan=1`]) {
      const client = await relay.connectRaw();
      client.write(upgradeRequest(path));
      assert.equal(await client.status(), 404, path);
    }
  }
});

relayTest('names that only resemble a reserved path are rooms', async (relay) => {
  for (const path of ['/players', '/Admin', '/room/admin', '/bv', '/room?admin']) await relay.gather(path);
});

// A room's name is a secret: anyone who knows the name can join.
relayTest('the log tells of members without naming their room', async (relay) => {
  const [stayer, leaver, rogue] = await relay.gather('/hush-1', '/hush-1?relan=1', '/hush-1?key=hush-2');
  await leaver.leave();
  rogue.socket.send(bytes('10'), { mask: false });
  await stayer.take(2);
  for (const request of [upgradeRequest('/admin/hush-3'), upgradeRequest('/hush-4', { Upgrade: null })]) {
    const refused = await relay.connectRaw();
    refused.write(request);
    await refused.rest();
  }

  await relay.stop();
  assert.match(relay.stderr, /joined[^]*left/);
  assert.doesNotMatch(relay.stderr, /hush/);
  assert.equal(relay.stdout, '');
});
