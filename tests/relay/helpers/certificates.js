// Certificates are made afresh, so that none can expire and no key lies in the repository.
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

// For loopback, and self-signed unless it has an issuer.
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

// Each scheme, with the relay's flags and the setup that its clients need.
export function bothSchemes() {
  const { flags, cert } = makeCertificate('relay');
  return [['ws', [], {}], ['wss', flags, { ca: cert }]];
}
