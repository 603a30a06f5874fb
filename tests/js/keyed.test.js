// Tests a real guest (tests/ports/polling_guest.c) in a keyed room, with the npm package and a native member.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import WebSocket from 'ws';

import { runGuest } from '../../js/index.js';
import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { startProgram } from '../relay/helpers/program.js';
import { ANY_PORT, BINARY, withRelay } from '../relay/helpers/relay.js';
import { eventually } from '../relay/helpers/wait.js';

enterOwnNetwork();

const GUEST = fs.readFileSync(new URL('../../build/wasm/polling_guest.wasm', import.meta.url));

// The native member's game. Once the guest echoes a datagram, the game counts up on one TCP connection, and
// prints each number that comes back.
const GAME = `
const udp = require('dgram').createSocket('udp4');
const calls = setInterval(() => udp.send('ping', 7, '10.0.0.2', () => {}), 50);
udp.once('message', () => {
  clearInterval(calls);
  let count = 0;
  const stream = require('net').connect(7, '10.0.0.2', () => stream.write('0\\n'));
  require('readline').createInterface(stream).on('line', (line) => {
    console.log(line);
    stream.write(++count + '\\n');
  });
});
setTimeout(process.exit, 120000);`;

// Runs `body` with a native member in a new keyed room.
function withHost(t, body) {
  return withRelay(t, [ANY_PORT], async (relay) => {
    const game = [process.execPath, '-e', GAME];
    const host = startProgram(t, [BINARY, 'host', '--relay', relay.url(''), '--', ...game]);
    const [, invite] = await host.logged(/relan join (relan:\/\/\S+)\n/);
    const echoes = async () => {
      const count = () => host.stdout.split('\n').length;
      const goal = count() + 10;
      await eventually('echoes', () => count() >= goal);
    };
    await body({ relay, host, invite, echoes });
  });
}

async function startGuest(t, options) {
  const [sockets, lines] = [[], []];
  class Recorded extends WebSocket {
    messages = 0;
    // When this socket was closed, the most messages that a later socket had received.
    answersAtClose;

    constructor(url) {
      super(url);
      sockets.push(this);
      this.on('message', () => this.messages++);
    }

    close(...values) {
      this.answersAtClose ??= Math.max(0, ...sockets.slice(sockets.indexOf(this) + 1).map((s) => s.messages));
      super.close(...values);
    }
  }
  const guest = await runGuest(GUEST, { WebSocket: Recorded, log: (line) => lines.push(line), ...options });
  t.after(guest.stop);
  return { sockets, lines };
}

function openPage(t, location) {
  globalThis.location = location;
  t.after(() => delete globalThis.location);
}

test('a guest meets a native member, and resumes after a cut link and after a silent one', (t) =>
  withHost(t, async ({ relay, host, invite, echoes }) => {
    const { sockets } = await startGuest(t, { params: { relan_url: invite }, allow: ['127.0.0.1'] });
    await echoes();
    for (const fault of ['terminate', 'pause']) {
      const count = sockets.length;
      sockets.findLast((socket) => socket.readyState === WebSocket.OPEN)[fault]();
      await eventually('a new link', () => sockets.length > count);
      await echoes();
    }
    // A Close frame ends the membership, so the silent link must stay open past the new link's CHALLENGE.
    assert.ok(sockets.find((socket) => socket.isPaused).answersAtClose > 1);
    assert.doesNotMatch(relay.stderr, / left/);
    const numbers = host.stdout.split('\n').slice(0, -1);
    assert.deepEqual(numbers.map(Number), [...numbers.keys()]);
    for (const { url } of sockets) {
      assert.match(url, /^ws:\/\/127\.0\.0\.1:\d+\/keyed-[0-9a-f]{64}\?/);
      assert.ok(!url.includes(invite.slice(-32)));
    }
  }));

test('consent is asked for the relay of an invite', (t) =>
  withHost(t, async ({ invite, echoes }) => {
    const asked = [];
    const consent = (name) => asked.push(name) > 0;
    await startGuest(t, { params: { relan_url: invite }, consent });
    await echoes();
    assert.deepEqual(asked, ['127.0.0.1']);
  }));

test("a page's fragment gives the invite, and its query string does not", (t) =>
  withHost(t, async ({ invite, echoes }) => {
    const params = new URLSearchParams({ relan_url: invite });
    openPage(t, { search: `?${params}`, hash: '' });
    const refused = await startGuest(t);
    assert.match(refused.lines[0], /ignored an invite after '\?'/);

    openPage(t, { search: '?relan_url=ws://127.0.0.1:1/plain', hash: `#relan_url=${invite}` });
    await startGuest(t);
    await echoes();
    assert.deepEqual(refused.sockets, []);
    assert.ok(!refused.lines.join().includes(invite.slice(-32)));
  }));
