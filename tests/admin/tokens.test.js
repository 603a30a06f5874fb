// Tests the validation of tokens from an OpenID Connect provider.
import assert from 'node:assert/strict';
import { createHmac, createPublicKey } from 'node:crypto';
import { test } from 'node:test';

import { makeCertificate } from '../relay/helpers/certificates.js';
import { CLIENT, ROLE, encode, makeKey, makeToken, startProvider } from './helpers/provider.js';
import { WITH_TOKEN, startServer } from './helpers/server.js';

const key = makeKey();
let addresses = 0;

async function start(t, keys) {
  const provider = await startProvider(t);
  if (keys) provider.use(keys);
  const flags = [...provider.flags, '--oidc-agent-clients', 'robot', '--master-port', 'none'];
  const server = await startServer(t, flags);
  const exp = Math.floor(Date.now() / 1000) + 3600;
  const claims = { iss: provider.issuer, aud: CLIENT, sub: 'ann', exp, roles: [ROLE] };
  // Each request uses a new source address, because failures are rate-limited per IP.
  const from = (token) => ({ token, localAddress: `127.0.1.${++addresses}` });
  const who = async (token) => (await server.api('GET me', undefined, from(token))).who;
  const refuses = (token, reason, status = 401) =>
    server.refuses('GET me', undefined, status, reason, from(token));
  return { provider, claims, who, refuses };
}

test('each kind of key, and each place for the role, is accepted', async (t) => {
  const algorithms = ['RS384', 'RS512', 'PS256', 'PS384', 'PS512', 'ES256', 'ES384', 'ES512', 'EdDSA'];
  const keys = [key, ...algorithms.map((alg) => makeKey(alg))];
  const { claims, who } = await start(t, keys);
  for (const one of keys) assert.equal(await who(makeToken(one, claims)), 'ann');
  const roles = { roles: [ROLE] };
  for (const [changes, name] of [
    [{ roles: undefined, realm_access: roles, email: 'ann@example.com' }, 'ann@example.com'],
    [{ roles: undefined, resource_access: { [CLIENT]: roles }, aud: ['a', CLIENT] }, 'ann'],
    [{ aud: 'account', azp: CLIENT, preferred_username: 'Ann', name: 'A.' }, 'Ann'],
    [{ aud: 'account', azp: 'robot' }, 'ann'],
  ]) assert.equal(await who(makeToken(key, { ...claims, ...changes })), name);
});

test('expired, foreign, unsigned, forged and role-less tokens are refused', async (t) => {
  const { claims, refuses } = await start(t, [key]);
  for (const [changes, reason] of [
    [{ exp: claims.exp - 3601 }, /expired/],
    [{ exp: undefined }, /expired/],
    [{ nbf: claims.exp }, /not valid yet/],
    [{ aud: 'other' }, /another client/],
    [{ aud: ['robot'], azp: 'other' }, /another client/],
    [{ iss: `${claims.iss}/other` }, /another issuer/],
    [{ roles: undefined }, /lacks the role 'operator'/],
    [{ roles: ['operators'], resource_access: { other: { roles: [ROLE] } } }, /lacks the role/],
  ]) await refuses(makeToken(key, { ...claims, ...changes }), reason);

  await refuses(`${encode({ alg: 'none' }, claims)}.`, /not signed/);
  const head = { alg: 'RS256', kid: key.kid };
  await refuses(`${encode(head, claims)}.`, /has not signed/);
  const signature = makeToken(key, { ...claims, roles: [] }).split('.')[2];
  await refuses(`${encode(head, claims)}.${signature}`, /has not signed/);
  await refuses(makeToken({ ...makeKey(), kid: key.kid }, claims), /has not signed/);
  const text = encode({ ...head, alg: 'HS256' }, claims);
  const publicKey = createPublicKey(key.privateKey).export({ type: 'spki', format: 'pem' });
  await refuses(`${text}.${createHmac('sha256', publicKey).update(text).digest('base64url')}`, /not signed/);
});

test('a signature of the wrong size is refused, with each kind of key', async (t) => {
  const keys = ['RS256', 'PS256', 'ES256', 'EdDSA'].map((alg) => makeKey(alg));
  const { claims, refuses } = await start(t, keys);
  for (const one of keys) {
    const [head, body, signature] = makeToken(one, claims).split('.');
    const bytes = Buffer.from(signature, 'base64url');
    for (const wrong of [bytes.subarray(0, 1), bytes.subarray(1), Buffer.concat([Buffer.of(0), bytes])]) {
      await refuses(`${head}.${body}.${wrong.toString('base64url')}`, /has not signed/);
    }
  }
});

test('a new key works at once, and the old one then no more', async (t) => {
  const { provider, claims, who, refuses } = await start(t, [key]);
  assert.equal(await who(makeToken(key, claims)), 'ann');
  const newKey = makeKey();
  provider.use([newKey]);
  assert.equal(await who(makeToken(newKey, claims)), 'ann');
  await refuses(makeToken(key, claims), /has not signed/);
});

test('over https, only a trusted certificate for the right host is accepted', async (t) => {
  const [trusted, unknown] = [makeCertificate('trusted'), makeCertificate('unknown')];
  for (const [certificate, host, refusal] of [
    [trusted, '127.0.0.1'],
    [unknown, '127.0.0.1', /self-signed certificate/],
    [trusted, '127.0.0.2', /subject name matches/],
  ]) {
    const provider = await startProvider(t, { certificate, host });
    provider.use([key]);
    const server = await startServer(t, provider.flags, { env: { SSL_CERT_FILE: trusted.certFile } });
    const token = makeToken(key, { iss: provider.issuer, aud: CLIENT, sub: 'ann', exp: 4e9, roles: [ROLE] });
    if (refusal) await server.refuses('GET me', undefined, 503, refusal, { token });
    else assert.deepEqual(await server.api('GET me', undefined, { token }), { who: 'ann' });
  }
});

test('a provider that is down is named', async (t) => {
  const { claims, refuses } = await start(t);
  await refuses(makeToken(key, claims), /cannot get the provider's keys: .*HTTP 503/, 503);
});

test('tokens that cannot be checked do not shut out the fixed one', async (t) => {
  const provider = await startProvider(t);
  const server = await startServer(t, [...provider.flags, ...WITH_TOKEN]);
  const token = makeToken(key, {});
  for (let i = 0; i < 12; i++) await server.refuses('GET me', undefined, 503, /keys/, { token });
  assert.deepEqual(await server.api('GET me'), { who: 'token' });
});
