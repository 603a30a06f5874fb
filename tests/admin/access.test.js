// Tests who reaches the admin API: nobody in the clear from a public address, and admins despite strangers.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { test } from 'node:test';

import { makeCertificate, tlsFlags } from '../relay/helpers/certificates.js';
import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { CLIENT, ROLE, makeKey, makeToken } from './helpers/provider.js';
import { TOKEN, WITH_TOKEN, startServer } from './helpers/server.js';

const PUBLIC = '192.0.2.1';
const NOT_PUBLIC = ['10.1.2.3', '169.254.1.1', '100.64.0.1'];

enterOwnNetwork([PUBLIC, ...NOT_PUBLIC]);

const IN_THE_CLEAR = /plain HTTP from a public address \(192.0.2.1\).*--tls-cert.*--trust-proxy/;

test('over plain HTTP, a public address gets neither the page nor the API', async (t) => {
  const server = await startServer(t);
  const from = { localAddress: PUBLIC, headers: { 'X-Forwarded-Proto': 'https', 'X-Forwarded-For': '::1' } };
  for (const path of ['/admin', '/admin/', '/admin/main.js', '/admin/api/config']) {
    const { status, text } = await server.page(path, from);
    assert.equal(status, 403, path);
    assert.match(text, IN_THE_CLEAR);
  }
  await server.refuses('GET me', undefined, 403, /replace that token/, from);
  assert.equal((await server.metrics())['drops_total{part="admin",reason="in_the_clear"}'], 5);
  assert.equal((await server.page('/healthz', from)).status, 200);
  for (const localAddress of NOT_PUBLIC) await server.api('GET me', undefined, { localAddress });
});

test("behind a trusted proxy, the client's scheme decides", async (t) => {
  const server = await startServer(t, [...WITH_TOKEN, '--trust-proxy']);
  const through = (client, scheme) =>
    ({ headers: { 'X-Forwarded-For': client, ...(scheme && { 'X-Forwarded-Proto': scheme }) } });
  for (const scheme of ['http', 'HTTP, https']) {
    await server.refuses('GET me', undefined, 403, IN_THE_CLEAR, through(PUBLIC, scheme));
  }
  for (const scheme of [undefined, 'https', 'https, http']) {
    await server.api('GET me', undefined, through(PUBLIC, scheme));
  }
  await server.api('GET me', undefined, through('fd00::1', 'http'));
});

test('with --trust-proxy, a direct visitor from a public address is not taken for the proxy', async (t) => {
  const from = { localAddress: PUBLIC };
  const server = await startServer(t, [...WITH_TOKEN, '--trust-proxy']);
  await server.refuses('GET me', undefined, 403, IN_THE_CLEAR, from);
  const lookup = await server.page('/healthz/room', from);
  assert.equal(lookup.status, 403);
  assert.match(lookup.text, /--trusted-proxies/);
  assert.equal((await server.page('/healthz/room', { localAddress: NOT_PUBLIC[0] })).status, 404);

  const named = await startServer(t, [...WITH_TOKEN, '--trusted-proxies', PUBLIC]);
  assert.equal((await named.page('/healthz/room', from)).status, 404);
  await named.api('GET me', undefined, { ...from, headers: { 'X-Forwarded-For': '198.51.100.7' } });
});

test('with TLS, a public address signs in', async (t) => {
  const { cert: ca, certFile, keyFile } = makeCertificate('admin');
  const { host, port } = await startServer(t, [...WITH_TOKEN, ...tlsFlags(certFile, keyFile)]);
  const options = { host, port, ca, localAddress: PUBLIC, headers: { Authorization: `Bearer ${TOKEN}` } };
  const [response] = await once(https.get({ ...options, path: '/admin/api/me', agent: false }), 'response');
  assert.equal(response.resume().statusCode, 200);
});

test('a stranger at the same address cannot lock out a long token', async (t) => {
  const token = '0123456789abcdef'.repeat(2);
  const server = await startServer(t, ['--admin-token', token, '--master-port', 'none']);
  for (let i = 0; i < 10; i++) await server.refuses('GET me', undefined, 401, /refused/, { token: 'guess' });
  await server.refuses('GET me', undefined, 429, /Wait a minute/, { token: 'guess' });
  await server.api('GET me', undefined, { token });
});

test("a stranger's requests that wait for the provider do not keep an admin out", async (t) => {
  const provider = http.createServer().listen(0, '127.0.0.1');
  t.after(() => {
    provider.close();
    provider.closeAllConnections();
  });
  await once(provider, 'listening');
  const issuer = `http://127.0.0.1:${provider.address().port}`;
  const flags = ['--oidc-issuer', issuer, '--oidc-client-id', CLIENT, '--oidc-role', ROLE];
  const server = await startServer(t, [...WITH_TOKEN, ...flags]);
  const stranger = { token: makeToken(makeKey('EdDSA'), {}), localAddress: '127.0.0.2' };
  const asked = once(provider, 'request');
  const requests = Array.from({ length: 100 }, () => server.ask('GET me', undefined, stranger));
  // The first answer shows that the stranger has all the places that it can get.
  const [[, response]] = await Promise.all([asked, Promise.race(requests)]);
  assert.deepEqual(await server.api('GET me'), { who: 'token' });
  response.writeHead(502).end();
  for (const { status } of await Promise.all(requests)) assert.equal(status, 503);
});
