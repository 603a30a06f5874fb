// Runs a real OpenID Connect provider. Any password is accepted, and all users but "guest" have the role.
import { constants, generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';

import Provider from 'oidc-provider';

export const CLIENT = 'relan-admin';
export const ROLE = 'operator';

export function makeKey(alg = 'RS256') {
  const namedCurve = alg === 'ES512' ? 'P-521' : `P-${alg.slice(2)}`;
  const kinds = { R: ['rsa', { modulusLength: 2048 }], ES: ['ec', { namedCurve }], Ed: ['ed25519'] };
  const { privateKey } = generateKeyPairSync(...(kinds[alg.slice(0, 2)] ?? kinds.R));
  return { alg, kid: randomUUID(), privateKey };
}

export function encode(...parts) {
  return parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
}

export function makeToken({ alg, kid, privateKey }, claims) {
  const text = encode({ alg, kid }, claims);
  const bits = Number(alg.slice(2));
  const padding = alg.startsWith('PS') &&
    { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: bits / 8 };
  const key = { key: privateKey, dsaEncoding: 'ieee-p1363', ...padding };
  const signature = sign(alg === 'EdDSA' ? null : `sha${bits}`, Buffer.from(text), key);
  return `${text}.${signature.toString('base64url')}`;
}

// The provider returns 503 until use() sets its keys. Call use() again to rotate the keys.
export async function startProvider(t, { certificate, host = '127.0.0.1' } = {}) {
  let handle = (_, response) => response.writeHead(503).end();
  const server = certificate ? https.createServer(certificate) : http.createServer();
  server.on('request', (...exchange) => handle(...exchange)).listen(0, host);
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  await once(server, 'listening');
  const issuer = `${certificate ? 'https' : 'http'}://${host}:${server.address().port}`;
  const use = (keys, page = 'http://127.0.0.1/') => {
    handle = new Provider(issuer, {
      jwks: { keys: keys.map(({ kid, privateKey }) => ({ ...privateKey.export({ format: 'jwk' }), kid })) },
      clients: [{ client_id: CLIENT, token_endpoint_auth_method: 'none', redirect_uris: [page] }],
      clientBasedCORS: (_, origin) => page.startsWith(origin),
      pkce: { required: () => true },
      cookies: { keys: ['for tests'] },
      claims: { openid: ['sub'], profile: ['preferred_username', 'roles'] },
      conformIdTokenClaims: false,
      findAccount: (_, sub) => ({
        accountId: sub,
        claims: () => ({ sub, preferred_username: sub, roles: sub === 'guest' ? [] : [ROLE] }),
      }),
    }).callback();
  };
  const flags = ['--oidc-issuer', issuer, '--oidc-client-id', CLIENT, '--oidc-role', ROLE];
  return { issuer, use, flags };
}
