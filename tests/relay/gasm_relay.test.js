// Tests the program when invoked under the name gasm-relay.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { DATA, MIB, pattern, range } from './helpers/bytes.js';
import { makeCertificate } from './helpers/certificates.js';
import { NO_STATUS, expectQuiet } from './helpers/client.js';
import { enterOwnNetwork } from './helpers/namespace.js';
import { ANY_PORT, BINARY, relayTestWith, runToExit, withRelay } from './helpers/relay.js';
import { scratchFolder } from './helpers/scratch.js';

// In a private network namespace, the default address is free and unreachable from outside.
enterOwnNetwork();

const link = path.join(scratchFolder(), 'gasm-relay');
fs.symlinkSync(path.resolve(BINARY), link);
const GASM = { command: [link] };

const gasmTest = (flags, name, body, setup) => relayTestWith(flags, name, body, { ...GASM, ...setup });

for (const [name, setup, peers] of [['gasm-relay', GASM, 2], ['relan serve', {}, 32]]) {
  test(`${name} listens on 0.0.0.0:9000 by default`, (t) => withRelay(t, [], async (relay) => {
    const [line] = relay.stderr.split('\n');
    assert.equal(line, `[relay] listening on ws://0.0.0.0:9000/<room> (max ${peers} peers per room)`);
    relay.host = '127.0.0.1';
    await relay.gather('/room');
  }, setup));
}

gasmTest([], 'a room has two seats', async (relay) => {
  const [a, b] = await relay.gather('/room', '/room');
  const late = await relay.connect('/room');
  await late.expect('04');
  await late.expectClose(NO_STATUS);
  await expectQuiet(a, b);
});

gasmTest([], 'it takes 256 clients', async (relay) => {
  await Promise.all(range(256).map((i) => relay.join(`/${i}`)));
  assert.equal(await relay.status('/spare'), 503);
  await relay.expectCounters({ too_many_clients: 1 });
});

gasmTest(['--max-peers', '3', '--max-clients', '3'], 'it takes both limits', async (relay) => {
  await relay.gather('/room', '/room', '/room');
  assert.equal(await relay.status('/spare'), 503);
});

gasmTest(['--max-peers=999', '--max-clients=0'], 'it clamps both limits', async (relay) => {
  assert.match(relay.stderr, /max 255 peers/);
  await relay.join('/room');
  assert.equal(await relay.status('/spare'), 503);
  await relay.expectCounters({ too_many_clients: 1 });
});

test('it looks only at the last address', (t) =>
  withRelay(t, ['127.0.0.1:unused', ANY_PORT], (relay) => relay.gather('/room'), GASM));

const { flags, cert } = makeCertificate('relay');

gasmTest(flags, 'it takes a certificate', async (relay) => {
  assert.equal(relay.scheme, 'wss');
  await expectQuiet(...(await relay.gather('/room', '/room')));
}, { ca: cert });

gasmTest([], 'no path is reserved, and only the header limits a name', async (relay) => {
  for (const name of ['healthz', 'admin/room', 'play', 'n'.repeat(7000)]) await relay.gather(`/${name}`);
  assert.equal(await relay.status(`/${'n'.repeat(8192)}`), 431);
});

gasmTest([], 'RELAN_TOKEN means nothing to it', async (relay) => {
  assert.equal(await relay.status('/room'), 101);
}, { env: { RELAN_TOKEN: 'secret', RELAN_TOKN: 'secret' } });

gasmTest([], 'the other limits keep their defaults', async (relay) => {
  const [a, b] = await relay.gather('/room', '/room');
  a.send(DATA, pattern(MIB - 1));
  await b.expect('10 00', pattern(MIB - 1));
  a.send(DATA, pattern(MIB));
  await a.expectClose(1009);
});

test('its help lists its four options', async () => {
  const { status, stderr } = await runToExit([ANY_PORT, '--help'], GASM);
  assert.equal(status, 0);
  assert.match(stderr, /^Usage: gasm-relay /);
  const options = stderr.match(/(?<=^ {2})--[\w-]+/gm).sort();
  assert.deepEqual(options, ['--max-clients', '--max-peers', '--tls-cert', '--tls-key']);
});

for (const args of [['--token', 'x'], ['--trust-proxy'], ['--threads', '2'], ['--max-rate', '0']]) {
  test(`${args[0]} exits 2`, async () => {
    const { status, stderr } = await runToExit([ANY_PORT, ...args], GASM);
    assert.equal(status, 2);
    assert.match(stderr, new RegExp(args[0]));
  });
}
