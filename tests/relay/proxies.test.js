// Tests a relay behind a real nginx: how a client explains each misconfiguration, and whose address counts.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, test } from 'node:test';

import { makeCertificate } from './helpers/certificates.js';
import { enterOwnNetwork } from './helpers/namespace.js';
import { Program } from './helpers/program.js';
import { BINARY, Relay, relayTestWith, runToExit } from './helpers/relay.js';
import { scratchFolder } from './helpers/scratch.js';
import { eventually } from './helpers/wait.js';

const [ANN, BOB, OUTER, INNER] = ['192.0.2.1', '192.0.2.2', '198.51.100.1', '198.51.100.2'];

enterOwnNetwork([ANN, BOB, OUTER, INNER]);

const folder = scratchFolder();
const certificate = makeCertificate('front');
const TLS = `ssl_certificate ${certificate.certFile}; ssl_certificate_key ${certificate.keyFile};`;
const RELAY = 'proxy_pass http://127.0.0.1:9000;';
const HEADERS = 'proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;';
const UPGRADE = `proxy_http_version 1.1; ${HEADERS}`;
const FORWARD = `${UPGRADE} proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;`;
const NO_UPGRADE = /a proxy in front of it does not pass the WebSocket upgrade on .*proxy_http_version 1\.1/;

// Each case is a name, the body of a location, and the explanation.
const CASES = [
  ['bare', RELAY, NO_UPGRADE],
  ['http-1.0', `${RELAY} ${HEADERS}`, NO_UPGRADE],
  ...[301, 302, 307, 308].map((status) => [
    `moved-${status}`,
    `return ${status} https://relay.example$request_uri;`,
    new RegExp(`to https://relay.example/.*HTTP ${status}.*Use wss://relay.example/moved-${status} `),
  ]),
  ['password', `auth_basic on; auth_basic_user_file /dev/null; ${RELAY}`, /asks for a password \(HTTP 401/],
  ['proxy-password', 'return 407;', /asks for a password \(HTTP 407.*HTTPS_PROXY=/],
  ['denied', 'deny all;', /a proxy or a firewall forbids the request \(HTTP 403 from nginx\)/],
  ['down', 'proxy_pass http://127.0.0.1:9;', /HTTP 502 from nginx.*the relay behind it is down/],
  ...[503, 504].map((status) => [`down-${status}`, `return ${status};`, /the relay behind it is down/]),
  ['page', 'default_type text/html; return 200 "<p>Hello";', /an ordinary web page/],
];

const MANUAL = fs.readFileSync(new URL('../../docs/operators/operating.md', import.meta.url), 'utf8');
const DOCUMENTED = MANUAL.match(/```nginx\n([^`]*)```/)[1].replace(':9000', ':9002');

const TEMPORARY = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
const hop = (address, next) =>
  `server { listen ${address}:80; location / { proxy_bind ${address}; proxy_pass ${next}; ${FORWARD} } }`;

const CONFIG = `
  daemon off; master_process off; user root root; pid ${folder}/pid;
  events {}
  http {
    access_log off;
    ${TEMPORARY.map((use) => `${use}_temp_path ${folder};`).join(' ')}
    server {
      listen 127.0.0.1:8080; listen 127.0.0.1:8443 ssl; ${TLS}
      ${CASES.map(([name, body]) => `location /${name}/ { ${body} }`).join('\n')}
      location /good/ { ${RELAY} ${UPGRADE} }
      location /to-tls/ { proxy_pass http://127.0.0.1:9443; ${UPGRADE} }
    }
    server { listen ${OUTER}:8080; ${DOCUMENTED} }
    ${hop(OUTER, `http://${INNER}`)}
    ${hop(INNER, 'http://127.0.0.1:9001')}
  }`;

let programs = [];

before(async () => {
  fs.writeFileSync(`${folder}/nginx.conf`, CONFIG);
  const nginx = new Program(['nginx', '-e', 'stderr', '-c', `${folder}/nginx.conf`]);
  const relays = [new Relay(['127.0.0.1:9000']), new Relay(['127.0.0.1:9443', ...certificate.flags])];
  programs = [nginx, ...relays];
  await Promise.all(relays.map((relay) => relay.ready()));
  // nginx writes this file once it listens.
  await eventually('nginx', () => fs.existsSync(`${folder}/pid`) || !nginx.isRunning);
  assert.ok(nginx.isRunning, nginx.stderr);
});

after(() => programs.forEach((program) => program.signal('SIGKILL')));

function relan(...words) {
  const env = { HOME: folder, XDG_RUNTIME_DIR: folder, SSL_CERT_FILE: certificate.certFile };
  return runToExit(words, { command: [BINARY], env: { ...env, HTTPS_PROXY: '', https_proxy: '' } });
}

// Returns the doctor's report.
async function expectExplained(relay, explanation) {
  const results = await Promise.all([
    relan('doctor', `${relay}/hush`),
    relan('join', `${relay}/hush`, '--', 'true'),
    relan('host', '--relay', relay, '--', 'true'),
  ]);
  for (const { status, stdout, stderr } of results) {
    assert.match(stdout + stderr, explanation);
    assert.doesNotMatch(stdout + stderr, /hush|invite is whole/);
    assert.equal(status, 1);
  }
  return results[0].stdout;
}

for (const [name, , explanation] of CASES) {
  test(`the cause is named: ${name}`, () => expectExplained(`ws://127.0.0.1:8080/${name}`, explanation));
}

test('the lines that the explanation gives for nginx are enough', async () => {
  const { stderr } = await relan('join', 'ws://127.0.0.1:8080/bare/room', '--', 'true');
  assert.ok(stderr.includes(UPGRADE), stderr);
  assert.equal((await relan('host', '--relay', 'wss://127.0.0.1:8443/good', '--', 'true')).status, 0);
});

test("the manual's lines for nginx keep the admin page off plain HTTP", async (t) => {
  const relay = new Relay(['127.0.0.1:9002', '--trust-proxy', '--admin-token', 'the-admin-token'],
    { env: { XDG_STATE_HOME: folder } });
  t.after(() => relay.destroy());
  await relay.ready();
  assert.match(await (await fetch(`http://${OUTER}:8080/admin/`)).text(), /refused over plain HTTP/);
});

test('the relay tells any client that its upgrade was removed', async () => {
  const headers = { 'Sec-WebSocket-Key': 'a' };
  const response = await fetch('http://127.0.0.1:8080/bare/room', { headers });
  assert.match(response.headers.get('Relan-Refusal'), /a proxy in front of it/);
});

test('the doctor passes TLS before it blames the proxy', async () => {
  assert.match(await expectExplained('wss://127.0.0.1:8443/down', /HTTP 502/), /^ok +TLS.*\nFAIL +upgrade/m);
});

test('the wrong scheme is named, at the relay and at the proxy', async () => {
  for (const port of [9000, 8080]) {
    await expectExplained(`wss://127.0.0.1:${port}`, /answered in plain text.*write ws:\/\/ in place of wss/);
  }
  for (const port of [9443, 8443]) await expectExplained(`ws://127.0.0.1:${port}`, /write wss:\/\/ in place/);
  await expectExplained('wss://127.0.0.1:8443/to-tls', /proxy in front of it uses plain HTTP/);
});

// This namespace has no route to the address.
test("a private address is said to work only in the host's home", () =>
  expectExplained('ws://192.168.1.5:9000', /192\.168\.1\.5 is a private address.* only in the host's home/));

// Each client address may connect once.
function behindTwoProxies(flags, body) {
  const options = ['--max-connects', '1', ...flags];
  test(`behind two proxies: ${flags.join(' ')}`, async (t) => {
    const relay = new Relay(['127.0.0.1:9001', ...options]);
    t.after(() => relay.destroy());
    await relay.ready();
    await body((client, forged, to = { host: OUTER, port: 80 }) =>
      relay.status('/room', { 'X-Forwarded-For': forged }, { localAddress: client, ...to }));
    await relay.stop();
  });
}

for (const flags of [
  ['--proxy-hops', '2'],
  ['--trusted-proxies', '198.51.100.0/30, 2001:db8::/32'],
  ['--trusted-proxies', INNER, '--proxy-hops', '2'],
]) {
  behindTwoProxies(flags, async (status) => {
    assert.deepEqual([await status(ANN, null), await status(BOB, ANN)], [101, 101]);
    assert.deepEqual([await status(ANN, '203.0.113.1'), await status(BOB, OUTER)], [429, 429]);
  });
}

behindTwoProxies(['--trusted-proxies', `${INNER},${OUTER}`], async (status) => {
  const direct = { host: '127.0.0.1', port: 9001 };
  assert.deepEqual([await status(ANN, BOB, direct), await status(ANN, '203.0.113.1', direct)], [101, 429]);
  assert.equal(await status(BOB, null), 101);
});

relayTestWith(['--max-connects=1', '--proxy-hops=2'], 'each proxy may add its own line', async (relay) => {
  const status = (lines) => relay.status('/room', { 'X-Forwarded-For': lines });
  assert.deepEqual([await status([ANN, OUTER]), await status([BOB, OUTER])], [101, 101]);
  assert.deepEqual([await status([`203.0.113.1, ${ANN}`, OUTER]), await status(BOB)], [429, 429]);
});
