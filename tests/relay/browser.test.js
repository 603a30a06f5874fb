// Tests the relay with Chromium as the client. Set CHROMIUM if `chromium` is not on the PATH.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { X509Certificate, createHash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { test } from 'node:test';

import { DATA, MIB, pattern } from './helpers/bytes.js';
import { makeCertificate } from './helpers/certificates.js';
import { enterOwnNetwork } from './helpers/namespace.js';
import { ANY_PORT, withRelay } from './helpers/relay.js';
import { scratchFolder } from './helpers/scratch.js';
import { Changes } from './helpers/wait.js';

// Chromium contacts the internet regardless of its flags.
enterOwnNetwork();

const certificate = makeCertificate('relay');
const publicKey = new X509Certificate(certificate.cert).publicKey.export({ type: 'spki', format: 'der' });

// The page echoes DATA and leaves on an empty DATA. It then posts a report and loads the next page.
const PAGE = `<!doctype html><script>
  const query = new URLSearchParams(location.search);
  const socket = new WebSocket(query.get('relay'));
  socket.binaryType = 'arraybuffer';
  let welcome = null;
  socket.onmessage = ({ data }) => {
    const message = new Uint8Array(data);
    if (message[0] === 0x01) welcome = [...message];
    if (message[0] !== 0x10) return;
    if (message.length === 2) return socket.close(1000, 'done');
    message[1] = 0x10;
    socket.send(message.subarray(1));
  };
  socket.onclose = async ({ code, wasClean }) => {
    const body = JSON.stringify({ origin: location.origin, welcome, code, wasClean });
    await fetch('/report', { method: 'POST', body });
    if (query.has('next')) location = query.get('next');
  };
</script>`;

// Starts a web server, which has a distinct origin.
async function openSite(t) {
  const changes = new Changes();
  let report;
  const server = http.createServer((request, response) => {
    let body = '';
    request.on('data', (text) => (body += text)).on('end', () => {
      if (request.method === 'POST') report = JSON.parse(body);
      response.writeHead(200, { 'Content-Type': 'text/html', Connection: 'close' }).end(PAGE);
      changes.notify();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    page: (query) => `${origin}/?${new URLSearchParams(query)}`,
    report: () => changes.until(`the report from ${origin}`, () => report).then(() => report),
  };
}

async function withChromium(t, url, body) {
  const home = scratchFolder();
  const browser = spawn(process.env.CHROMIUM || 'chromium', [
    '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
    '--disable-component-update', '--disable-sync', '--disable-dev-shm-usage', '--no-proxy-server',
    `--user-data-dir=${home}/profile`,
    `--ignore-certificate-errors-spki-list=${createHash('sha256').update(publicKey).digest('base64')}`,
    // The namespace maps the user to root, and Chromium's sandbox refuses to run as root.
    '--no-sandbox',
    url,
  ], {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
    env: { PATH: process.env.PATH, HOME: home, TMPDIR: home },
  });
  let log = '';
  browser.stderr.on('data', (text) => (log += text));
  await once(browser, 'spawn');
  const exit = once(browser, 'exit');
  try {
    await body();
  } catch (error) {
    for (const line of log.split('\n').slice(-20)) t.diagnostic(line);
    throw error;
  } finally {
    if (browser.exitCode === null && browser.signalCode === null) process.kill(-browser.pid, 'SIGKILL');
    await exit;
    browser.stderr.destroy();
  }
}

test('Chromium talks to a Node client over wss, from an allowed origin only', async (t) => {
  const [allowed, other] = [await openSite(t), await openSite(t)];
  await withRelay(t, [ANY_PORT, ...certificate.flags, '--origins', allowed.origin], async (relay) => {
    const node = await relay.join('/room');
    const url = relay.url('/room');
    await withChromium(t, other.page({ relay: url, next: allowed.page({ relay: url }) }), async () => {
      const refused = { origin: other.origin, welcome: null, code: 1006, wasClean: false };
      assert.deepEqual(await other.report(), refused);

      await node.expect('02 01');
      // Chromium fragments the largest message.
      for (const size of [1, 200, 70_000, MIB - 1]) {
        node.send(DATA, pattern(size));
        await node.expect('10 01', pattern(size));
      }
      node.send(DATA);
      await node.expect('03 01');
      const served = { origin: allowed.origin, welcome: [1, 1, 2], code: 1005, wasClean: true };
      assert.deepEqual(await allowed.report(), served);
    });
    assert.equal((await relay.counters()).wrong_origin, 1);
  }, { ca: certificate.cert });
});
