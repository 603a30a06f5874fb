// Tests the front page and the invite page in Chromium. RELAN_SCREENSHOTS names a folder for screenshots.
import assert from 'node:assert/strict';
import { execFileSync, execSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';

import { chromium } from 'playwright-core';

import { makeCertificate } from './helpers/certificates.js';
import { keyedInvite, keyedRoom } from './helpers/keyed.js';
import { enterOwnNetwork } from './helpers/namespace.js';
import { startProgram } from './helpers/program.js';
import { ANY_PORT, BINARY, Relay } from './helpers/relay.js';
import { scratchFolder } from './helpers/scratch.js';
import { PATIENCE_MS } from './helpers/wait.js';

// Browsers treat 127.0.0.1 as secure, so the tests of plain HTTP need another address.
const HOST = '192.0.2.1';
enterOwnNetwork([HOST]);

const DESK = { width: 1100, height: 800 };
const PHONE = { width: 360, height: 740 };
const AS_BROWSER = 'Accept: text/html,*/*;q=0.8\r\n';
const scratch = scratchFolder();
const relays = [];

async function startRelay(args, setup) {
  const started = new Relay(args, setup);
  relays.push(started);
  await started.ready();
  return started;
}

const executablePath = process.env.CHROMIUM ?? execSync('command -v chromium').toString().trim();
const browser = await chromium.launch({ executablePath });
after(() => {
  for (const one of relays) one.destroy();
  return browser.close();
});
const context = await browser.newContext({ ignoreHTTPSErrors: true });
context.setDefaultTimeout(PATIENCE_MS);
const page = await context.newPage();
const troubles = [];
page.on('pageerror', (error) => troubles.push(error.message));
page.on('console', (line) => /Policy|Trusted/.test(line.text()) && troubles.push(line.text()));
const relay = await startRelay([`${HOST}:0`]);
const site = `http://${HOST}:${relay.port}`;

// Loads `address` anew, and returns the visible text.
async function visit(address) {
  await page.goto('about:blank');
  await page.goto(address);
  assert.deepEqual(troubles, []);
  return page.innerText('body');
}

const command = () => page.innerText('#command');
const codeOf = (invite) => invite.slice(invite.lastIndexOf('/') + 1);

async function checkLayout(name) {
  for (const [size, viewport] of Object.entries({ phone: PHONE, desk: DESK })) {
    await page.setViewportSize(viewport);
    assert.ok(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'), name);
    const folder = process.env.RELAN_SCREENSHOTS;
    for (const colorScheme of folder ? ['dark', 'light'] : []) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `${folder}/${name}-${size}-${colorScheme}.png`, fullPage: true });
    }
  }
}

// Presses Copy, and returns what then pastes into another page.
async function copy() {
  await page.getByRole('button', { name: 'Copy' }).click();
  await page.getByRole('status').getByText('Copied').waitFor();
  await page.goto('data:text/html,<textarea></textarea>');
  await page.press('textarea', 'Control+V');
  return page.inputValue('textarea');
}

// Returns the words that a shell passes to relan for `line`.
function wordsOf(line) {
  const output = execFileSync('bash', ['-c', `relan() { printf '%s\\n' "$@"; }; ${line}`], { cwd: scratch });
  return output.toString().trimEnd().split('\n');
}

function ask({ host, port }, target, fields = '', method = 'GET') {
  const socket = net.connect(port, host);
  socket.write(`${method} ${target} HTTP/1.1\r\nHost: relay\r\n${fields}\r\n`);
  return text(socket);
}

// Starts a proxy in front of `relay` that records all that it gets, and removes `prefix` from each path.
async function startProxy(t, prefix) {
  const proxy = { received: '' };
  const server = net.createServer((client) => {
    const upstream = net.connect(relay.port, HOST).on('error', () => client.destroy());
    client.on('error', () => {}).on('close', () => upstream.destroy());
    client.on('data', (data) => {
      const sent = data.toString('latin1');
      proxy.received += sent;
      upstream.write(sent.replace(new RegExp(`^GET ${prefix}/?`), 'GET /'), 'latin1');
    });
    upstream.pipe(client);
  });
  await once(server.listen(0, HOST), 'listening');
  t.after(() => server.close());
  return Object.assign(proxy, { authority: `${HOST}:${server.address().port}` });
}

test('the front page says what this is, and its command can be copied over plain HTTP', async () => {
  assert.match(await visit(site), /This is a relan relay[^]*old LAN games/);
  assert.equal(await page.evaluate('isSecureContext'), false);
  assert.deepEqual(await page.getByRole('link').allInnerTexts(), ['Play Comets']);
  assert.equal(await page.getByRole('link').getAttribute('href'), `${site}/play`);
  await checkLayout('front');
  assert.equal(await copy(), `relan host --relay ${relay.url('')} -- GAME`);
});

test('a private relay with TLS asks for its token, and links to its admin page but to no game', async () => {
  const { cert, key } = makeCertificate('pages');
  fs.writeFileSync(`${scratch}/pem`, cert + key);
  const tls = ['--tls-cert', `${scratch}/pem`, '--tls-key', `${scratch}/pem`];
  const secrets = ['--token', 'secret', '--admin-token', 'the-admin-token', '--master-port', 'none'];
  const secure = await startRelay([ANY_PORT, ...tls, ...secrets]);
  const address = `https://127.0.0.1:${secure.port}/`;
  assert.match(await visit(address), /also replace TOKEN/);
  assert.deepEqual(await page.getByRole('link').allInnerTexts(), ['Admin page']);
  assert.equal(await page.getByRole('link').getAttribute('href'), `${address}admin/`);
  assert.equal(await copy(), `relan host --token TOKEN --relay ${secure.url('')} -- GAME`);
  const invite = keyedInvite(secure.url(''));
  await visit(`${address}#${codeOf(invite)}`);
  assert.equal(await command(), `relan join ${invite} -- GAME`);
});

for (const [prefix, removed] of [['', ''], ['/games/lan', '/games/lan'], ['/kept', '']]) {
  test(`the invite page at ${prefix}/ gives the host's invite, and sends no part of the code`, async (t) => {
    const proxy = await startProxy(t, removed);
    const base = `http://${proxy.authority}${prefix}/`;
    const run = (...words) => startProgram(t, [BINARY, ...words], { HOME: scratch });
    const host = run('host', '--token', 'any', '--relay', base, '--name', 'alice', '--', 'sleep', '600');
    const [, invite, address] = await host.logged(/relan join (relan:\S+)\n[^]*can open (\S+)\n/);
    assert.equal(address, `${base}#${codeOf(invite)}`);

    const requests = [];
    const record = (request) => requests.push(request);
    context.on('request', record);
    t.after(() => context.off('request', record));
    assert.match(await visit(address), /You are invited[^]*This room is encrypted/);
    if (!prefix) await checkLayout('invite');
    const shown = page.url();
    assert.equal(await copy(), `relan join ${invite} -- GAME`);
    assert.deepEqual(requests.map((request) => request.url()), [base]);
    await visit(address);
    assert.equal(await page.evaluate("fetch('/').then(() => 'sent', () => 'blocked')"), 'blocked');
    troubles.length = 0;
    await page.getByRole('link', { name: 'Play Comets' }).click();
    await page.waitForURL(`http://${proxy.authority}${removed}/play*`, { waitUntil: 'commit' });
    assert.doesNotMatch(proxy.received.match(/GET \S*\/play [^]*?\r\n\r\n/)[0], /Referer/i);
    await page.goto('about:blank');
    troubles.length = 0;

    const findAlice = 'until getent hosts alice; do sleep 0.1; done';
    const guest = run('join', shown, '--name', 'bob', '--', 'sh', '-c', findAlice);
    assert.equal(await guest.exited(), 0, guest.stderr);
    const seen = proxy.received + requests.map((request) => request.url()).join();
    const key = codeOf(invite).slice(0, 32);
    for (let at = 0; at + 8 <= key.length; at++) assert.ok(!seen.includes(key.slice(at, at + 8)));
  });
}

test('the invite page ignores what chat adds, and says when the code is damaged or missing', async () => {
  const invite = keyedInvite(relay.url(''));
  const code = codeOf(invite);
  await visit(`${site}/?from=chat#${code.slice(0, 9)}\u200b${code.slice(9)}\u201d).`);
  assert.equal(await command(), `relan join ${invite} -- GAME`);
  await page.evaluate(`location.hash = '${code.slice(0, -1)}'`);
  await page.getByRole('heading', { name: 'This invite is damaged' }).waitFor();
  assert.equal(await page.getByRole('button').count(), 0);
  assert.match(await visit(`${site}/${keyedRoom().name}`), /encrypted room[^]*Ask the host for the invite/);
});

test('a code that was sent to the server is called exposed, and is not repeated', async () => {
  const code = codeOf(keyedInvite(relay.url('')));
  for (const target of [`/${code}`, `/%23${code}`, `/?${code}`, `/${'a/'.repeat(200)}${code}#${code}`]) {
    assert.match(await visit(site + target), /no longer secret[^]*Ask the host for a new invite/);
    assert.ok(!(await page.content()).includes(code.slice(8, 16)));
  }
  await checkLayout('sent');
  assert.ok(!relay.stderr.includes(code.slice(8, 16)));
});

test('text from the address stays text, in the page and in a shell', async () => {
  for (const room of ['/friday', "/a;b&(c)*'d'?e=f&g", '/%3Cimg%20src=x%3E', '//example.test/x']) {
    assert.match(await visit(site + room), /This room is not encrypted/);
    assert.deepEqual(wordsOf(await command()), ['join', relay.url(room), '--', 'GAME']);
    assert.equal(await page.getByRole('link').getAttribute('href'), `${site}/play`);
  }
  const code = codeOf(keyedInvite(relay.url('')));
  for (const target of ['/$(id)', '/a?`id`', '/a?\\', '/a!!', '/%PATH%', '/$HOME/', `/#${code}?$(id)`]) {
    assert.match(await visit(site + target), /not safe to paste/, target);
    assert.equal(await page.textContent('#command'), '');
  }
  assert.match(await visit(`${site}/#<img src=x onerror=alert(1)>`), /damaged/);
  assert.equal(await page.locator('img').count(), 0);
});

test('only a browser gets the page, and only from "relan serve"', async (t) => {
  const head = await ask(relay, '/', AS_BROWSER, 'HEAD');
  assert.match(head, /^HTTP\/1.1 200 [^]*Referrer-Policy: no-referrer[^]*default-src 'none'[^]*\r\n\r\n$/);
  const oneLine = /^HTTP\/1.1 426 [^]*\r\n\r\nthis is a relan relay[^\n]*\n$/;
  for (const target of ['/', '/room']) {
    for (const fields of ['', 'Accept: */*\r\n']) assert.match(await ask(relay, target, fields), oneLine);
  }
  assert.match(await ask(relay, '/', AS_BROWSER, 'POST'), oneLine);

  fs.symlinkSync(path.resolve(BINARY), `${scratch}/gasm-relay`);
  const gasm = await startRelay([ANY_PORT], { command: [`${scratch}/gasm-relay`] });
  assert.match(await ask(gasm, '/', AS_BROWSER), oneLine);

  const words = [BINARY, 'host', '--lan', '--listen', '127.0.0.1:9000', '--', 'sleep', '600'];
  const host = startProgram(t, words, { HOME: scratch });
  await host.logged(/That address reaches/);
  assert.doesNotMatch(host.stderr, /http:/);
  const answer = await ask({ host: '127.0.0.1', port: 9000 }, '/', AS_BROWSER);
  assert.match(answer, /^HTTP\/1.1 404 [^]*\r\n\r\n$/);
  assert.doesNotMatch(answer, /relan/i);
});
