// Generates certificates on each run, so that none expires and the repository holds no private key.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { scratchFolder } from './scratch.js';
import { PATIENCE_MS } from './wait.js';

const folder = scratchFolder();
let made = 0;

export function openssl(...args) {
  return execFileSync('openssl', args, { stdio: 'pipe', encoding: 'utf8', timeout: PATIENCE_MS });
}

export function fileWith(...texts) {
  const file = path.join(folder, `${made++}.pem`);
  fs.writeFileSync(file, texts.join(''));
  return file;
}

export function tlsFlags(certFile, keyFile) {
  return ['--tls-cert', certFile, '--tls-key', keyFile];
}

// Creates a certificate for loopback, self-signed unless `issuer` is given.
export function makeCertificate(name, { issuer, rsa = false } = {}) {
  const [certFile, keyFile] = [fileWith(), fileWith()];
  openssl(
    'req', '-x509', '-nodes', '-days', '2', '-subj', `/CN=${name}`, '-out', certFile, '-keyout', keyFile,
    '-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1',
    ...(rsa ? ['-newkey', 'rsa:2048'] : ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256']),
    ...(issuer ? ['-CA', issuer.certFile, '-CAkey', issuer.keyFile] : []),
  );
  const [cert, key] = [certFile, keyFile].map((file) => fs.readFileSync(file, 'utf8'));
  return { cert, key, certFile, keyFile, flags: tlsFlags(certFile, keyFile) };
}

// Returns ws and wss, each with the relay flags and client setup that the scheme needs.
export function bothSchemes() {
  const { flags, cert } = makeCertificate('relay');
  return [['ws', [], {}], ['wss', flags, { ca: cert }]];
}
