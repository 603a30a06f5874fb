// Tests wss://, and the loading and reloading of certificates.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import tls from 'node:tls';

import { DATA, KIB, MIB, assertBytes, bytes, numbered, pattern, range } from './helpers/bytes.js';
import { fileWith, makeCertificate, openssl, tlsFlags } from './helpers/certificates.js';
import { expectQuiet } from './helpers/client.js';
import { enterOwnNetwork } from './helpers/namespace.js';
import { frame, upgradeRequest } from './helpers/raw.js';
import { ANY_PORT, relayTest, relayTestWith, runToExit, sideBySide, withRelay } from './helpers/relay.js';
import { Changes, stopwatch } from './helpers/wait.js';

// In a private network namespace, [::] is unreachable from outside and IPv6 is always enabled.
enterOwnNetwork();

const first = makeCertificate('first');
const second = makeCertificate('second', { rsa: true });
const TRUST = { ca: [first.cert, second.cert] };

const tlsTest = (flags, name, body) => relayTestWith([...first.flags, ...flags], name, body, TRUST);

async function presentedName(relay) {
  const client = await relay.connectRaw();
  const name = client.socket.getPeerCertificate().subject.CN;
  await client.upgrade('/probe');
  client.destroy();
  return name;
}

async function hangUp(relay, answer) {
  const from = relay.stderr.length;
  relay.signal('SIGHUP');
  await relay.logged(answer, from);
}

// Captures the ClientHello of a real client.
async function clientHello() {
  const changes = new Changes();
  let hello;
  const server = net.createServer((socket) => socket.once('data', (data) => {
    hello = data;
    socket.destroy();
    changes.notify();
  }));
  server.listen(0, '127.0.0.1', () => tls.connect(server.address().port, '127.0.0.1').on('error', () => {}));
  await changes.until('a ClientHello', () => hello).finally(() => server.close());
  return hello;
}

for (const version of ['TLSv1.2', 'TLSv1.3']) {
  const only = { minVersion: version, maxVersion: version };

  tlsTest([], `${version} carries messages on both sides of a record's size, and of 1 MiB`, async (relay) => {
    assert.equal(relay.scheme, 'wss');
    assert.equal((await relay.connectRaw(only)).socket.getProtocol(), version);
    const [a, b] = [await relay.join('/room', only), await relay.join('/room', only)];
    await a.expect('02 01');
    const sizes = [0, ...range(14).map((i) => 16 * KIB - 12 + i), 64 * KIB, MIB - 1, 1];
    for (const size of sizes) a.send(DATA, pattern(size));
    for (const size of sizes) await b.expect('10 00', pattern(size));
    await expectQuiet(a, b);
    await relay.expectCounters({});
  });

  tlsTest([], `${version}: a whole visit that ends with close_notify is heard`, async (relay) => {
    const witness = await relay.join('/room');
    const visitor = await relay.connectRaw(only);
    visitor.socket.end(bytes(Buffer.from(upgradeRequest('/room')), frame(0x82, '10 aa')));
    for (const message of ['02 01', '10 01 aa', '03 01']) await witness.expect(message);
  });
}

tlsTest([], 'TLS 1.0 and 1.1 are refused', async (relay) => {
  for (const version of ['TLSv1', 'TLSv1.1']) {
    const old = { minVersion: version, maxVersion: version, ciphers: 'DEFAULT@SECLEVEL=0' };
    await assert.rejects(relay.connectRaw(old), { code: 'ERR_SSL_TLSV1_ALERT_PROTOCOL_VERSION' });
  }
  await relay.expectCounters({ tls_failed: 2 });
});

tlsTest(['--max-rate', '0'], 'a backlog behind a full socket arrives whole', async (relay) => {
  const [stalled, sender] = await relay.gather('/room', '/room');
  stalled.socket.pause();
  for (const number of range(128)) sender.send(DATA, numbered(number, 64 * KIB));
  await sender.ping();
  stalled.socket.resume();
  for (const number of range(128)) await stalled.expect('10 01', numbered(number, 64 * KIB));
});

tlsTest([], 'ws:// to a TLS port gets 400, and is told to use wss://', async (relay) => {
  const plain = await relay.connectRaw({ ca: undefined });
  plain.write(upgradeRequest('/room'));
  assert.match(await plain.head(), /^HTTP\/1\.1 400 [^]*\r\nRelan-Refusal: .*wss:\/\//);
  await relay.gather('/room');
});

tlsTest([], 'bytes that are no TLS cost only their own connection', async (relay) => {
  const [a, b] = await relay.gather('/room', '/room');
  for (const input of [pattern(KIB), bytes('16 03 01 00 04 ff 00 00 00'), bytes('17 03 03 ff ff')]) {
    const rogue = await relay.connectRaw({ ca: undefined });
    rogue.write(input);
    await rogue.rest();
  }
  await expectQuiet(a, b);
  await relay.expectCounters({ tls_failed: 3 });
});

tlsTest([], 'a forged record ends its connection, and the room hears only LEAVE', async (relay) => {
  const [a, b] = await relay.gather('/room', '/room');
  const wire = net.connect(relay.port, relay.host).on('error', () => {});
  const tap = net.createServer((socket) => socket.on('error', () => {}).pipe(wire).pipe(socket));
  await new Promise((resolve) => tap.listen(0, '127.0.0.1', resolve));
  try {
    await (await relay.connectRaw({ port: tap.address().port })).upgrade('/room');
    wire.write(bytes('17 03 03 00 20', pattern(32)));
    for (const member of [a, b]) for (const message of ['02 02', '03 02']) await member.expect(message);
    await expectQuiet(a, b);
  } finally {
    wire.destroy();
    tap.close();
  }
});

tlsTest([], 'a shutdown says "going away" through TLS', async (relay) => {
  const members = await relay.gather('/room', '/room');
  relay.signal('SIGTERM');
  for (const member of members) await member.expectClose(1001);
  assert.equal(await relay.exited(), 0);
});

test('a chain with an intermediate satisfies a client that knows only the root', async (t) => {
  const root = makeCertificate('root');
  const intermediate = makeCertificate('intermediate', { issuer: root });
  const leaf = makeCertificate('leaf', { issuer: intermediate });
  const chain = fileWith(leaf.cert, intermediate.cert);
  await withRelay(t, [ANY_PORT, ...tlsFlags(chain, leaf.keyFile)], async (relay) => {
    assert.equal(await presentedName(relay), 'leaf');
    fs.writeFileSync(chain, leaf.cert);
    await hangUp(relay, /loaded the certificate/);
    await assert.rejects(relay.connectRaw(), { code: 'UNABLE_TO_VERIFY_LEAF_SIGNATURE' });
  }, { ca: root.cert });
});

test('[::] serves IPv6 and IPv4 in one room', (t) =>
  withRelay(t, ['[::]:0', ...first.flags], async (relay) => {
    // Some releases of Node 18 and 20 compare an IPv6 address with the DNS names.
    const named = { servername: 'localhost' };
    relay.host = '[::1]';
    const a = await relay.join('/room', named);
    relay.host = '127.0.0.1';
    const b = await relay.join('/room', named);
    await a.expect('02 01');
    await expectQuiet(a, b);
  }, TRUST));

const locked = openssl('pkey', '-in', first.keyFile, '-aes128', '-passout', 'pass:secret');

// In these cases, a file is given as its text, or as null if missing.
const UNUSABLE = [
  ['a missing certificate', null, first.key, 'certificate'],
  ['an empty certificate', '', first.key, 'certificate'],
  ['a certificate that is cut short', first.cert.slice(0, 300), first.key, 'certificate'],
  ['an intermediate that is cut short', first.cert + second.cert.slice(0, 300), first.key, 'certificate'],
  ['the files in each other\'s place', first.key, first.cert, 'certificate'],
  ['a missing key', first.cert, null, 'key'],
  ['another certificate\'s key', first.cert, makeCertificate('other').key, 'key'],
  ['a key of another kind', first.cert, second.key, 'key'],
  ['a key with a passphrase', first.cert, locked, 'key'],
];

function put(file, text) {
  if (text === null) fs.rmSync(file);
  else fs.writeFileSync(file, text);
}

for (const [name, cert, key, culprit] of UNUSABLE) {
  test(`${name} exits 1, and names the file and a remedy`, async () => {
    const files = { certificate: fileWith(), key: fileWith() };
    put(files.certificate, cert);
    put(files.key, key);
    const { status, stderr } = await runToExit([ANY_PORT, ...tlsFlags(files.certificate, files.key)]);
    assert.equal(status, 1, stderr);
    assert.ok(stderr.includes(`cannot use the ${culprit} '${files[culprit]}'`), stderr);
    assert.match(stderr, /Give a readable PEM file/);
    assert.doesNotMatch(stderr, /listening on/);
  });
}

for (const threads of ['1', '4']) {
  test(`SIGHUP takes only usable files, and drops nobody (--threads ${threads})`, async (t) => {
    const files = [fileWith(first.cert), fileWith(first.key)];
    const install = (...texts) => texts.forEach((text, i) => put(files[i], text));
    await withRelay(t, [ANY_PORT, '--threads', threads, ...tlsFlags(...files)], async (relay) => {
      const [a, b] = await relay.gather('/room', '/room');
      const halfWay = await relay.connectRaw();
      for (const [name, cert, key] of UNUSABLE) {
        install(cert, key);
        await hangUp(relay, /kept the old certificate: cannot use/);
        assert.equal(await presentedName(relay), 'first', name);
      }

      install(second.cert, second.key);
      assert.equal(await presentedName(relay), 'first');
      await hangUp(relay, /loaded the certificate/);
      assert.equal(await presentedName(relay), 'second');
      await expectQuiet(a, b);
      await halfWay.upgrade('/room');
      await a.expect('02 02');
    }, TRUST);
  });
}

relayTest('SIGHUP does no harm to a relay without TLS', async (relay) => {
  const [a, b] = await relay.gather('/room', '/room');
  await hangUp(relay, /no certificate/);
  await expectQuiet(a, b);
});

sideBySide('the handshake deadline', () => {
  for (const [name, flight] of [
    ['before its first byte', () => bytes()],
    ['inside ClientHello', async () => (await clientHello()).subarray(0, 40)],
    ['after ClientHello', clientHello],
  ]) {
    tlsTest(['--handshake-timeout', '1'], `closes a client that stalls ${name}`, async (relay) => {
      const input = await flight();
      const took = stopwatch();
      const stalled = await relay.connectRaw({ ca: undefined });
      stalled.write(input);
      await stalled.rest();
      took(1000);
      await relay.expectCounters({ handshake_timeout: 1 });
    });
  }

  tlsTest(['--handshake-timeout', '3'], 'closes a client that stalls after TLS', async (relay) => {
    const stalled = await relay.connectRaw();
    stalled.write('GET /room HTTP/1.1\r\n');
    assertBytes(await stalled.rest(), bytes());
    await relay.expectCounters({ handshake_timeout: 1 });
  });
});
