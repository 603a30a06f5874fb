// Tests arguments, exit codes and the ready line. Each case uses a loopback address, so that even a relay
// that starts by mistake is unreachable from the network.
import assert from 'node:assert/strict';
import net from 'node:net';
import { test } from 'node:test';

import { expectQuiet } from './helpers/client.js';
import { ANY_PORT, relayTest, runToExit, withRelay } from './helpers/relay.js';

async function expectExit(args, status, message) {
  const result = await runToExit(args);
  assert.equal(result.status, status, result.stderr);
  assert.match(result.stderr, message);
  assert.doesNotMatch(result.stderr, /listening on/);
  assert.equal(result.stdout, '');
}

function canListenOn(host) {
  return new Promise((resolve) => {
    const server = net.createServer().on('error', () => resolve(false));
    server.listen(0, host, () => server.close(() => resolve(true)));
  });
}

relayTest('with port 0 the ready line names the port that was chosen', async (relay) => {
  const [line] = relay.stderr.split('\n');
  assert.equal(line, `[relay] listening on ws://127.0.0.1:${relay.port}/<room> (max 32 peers per room)`);
  await relay.gather('/room');
});

for (const flag of ['-h', '--help']) {
  test(`${flag} prints the usage on stderr and exits 0`, () =>
    expectExit([ANY_PORT, flag], 0, /Usage: relan serve[^]*--max-peers[^]*--max-clients/));
}

for (const args of [
  ['--unknown'],
  ['-x'],
  ['--max-peers=0'],
  ['--max-peers', '256'],
  ['--max-clients', '0'],
  ['--max-peers=', '8'],
  ['--trust-proxy='],
  ['--trust-proxy=maybe'],
  ['--token', '--trust-proxy'],
  ['--proxy-hops', '0'],
  ['--trusted-proxies', '10.0.0.0/33'],
  ['--trusted-proxies', ','],
  ['--trust-proxy=no', '--proxy-hops=2'],
  ['--max-peers'],
  ['--max-clients'],
  ['--max-peers', 'many'],
  ['--max-peers', '8x'],
  ['--max-peers', '-1'],
  ['--max-peers', ''],
  ['--max-clients', '1.5'],
  ['--max-clients', '99999999999999999999999'],
  ['--tls-cert', 'chain.pem'],
  ['--tls-key', 'key.pem'],
]) {
  test(`${JSON.stringify(args)} exits 2 and names the option`, () =>
    expectExit([ANY_PORT, ...args], 2, new RegExp(args[0].split('=')[0])));
}

for (const address of ['127.0.0.1', '127.0.0.1:65536', '127.0.0.1:port']) {
  test(`the address ${address} exits 1`, () => expectExit([address], 1, /cannot listen on/));
}

relayTest('a port that is taken exits 1, and its owner carries on', async (relay) => {
  const address = `127.0.0.1:${relay.port}`;
  await expectExit([address], 1, new RegExp(`cannot listen on ${address}`));
  await relay.gather('/room');
});

test('a word that is no option is not passed over', () =>
  expectExit(['token', 'hunter2', ANY_PORT], 2, /^relan: a word is neither an option nor ADDR:PORT\. /));

test('the last address wins, wherever the options stand', (t) =>
  withRelay(t, ['127.0.0.1:1', '--max-peers', '5', ANY_PORT, '127.0.0.2:0'], async (relay) => {
    assert.equal(relay.host, '127.0.0.2');
    assert.match(relay.stderr, /max 5 peers/);
    await relay.gather('/room');
  }));

test('a value may follow an equals sign', (t) =>
  withRelay(t, ['--max-peers=8', `--listen=${ANY_PORT}`, '--token=--a=b'], async (relay) => {
    assert.match(relay.stderr, /max 8 peers/);
    assert.equal(await relay.status('/room'), 403);
  }));

// Containers often lack IPv6, so the test checks the behaviour in both cases.
test('[::1] is served where the system has it, and exits 1 elsewhere', async (t) => {
  if (!(await canListenOn('::1'))) return expectExit(['[::1]:0'], 1, /cannot listen on/);
  await withRelay(t, ['[::1]:0'], async (relay) => {
    assert.equal(relay.host, '[::1]');
    await expectQuiet(...(await relay.gather('/room', '/room')));
  });
});
