import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { JOIN, assertBytes, bytes } from './bytes.js';
import { Client } from './client.js';
import { Program } from './program.js';
import { RawClient, upgradeRequest } from './raw.js';

const READY = /listening on (wss?):\/\/(\S+):(\d+)\/.*\n/;

export const BINARY = process.env.RELAN || fileURLToPath(new URL('../../../build/relan', import.meta.url));
export const ANY_PORT = '127.0.0.1:0';

// One `relan serve` process and the clients connected to it.
export class Relay extends Program {
  scheme;
  host;
  port;
  // The certificate that clients of this relay trust.
  ca;

  #clients = [];

  constructor(args, { command = [BINARY, 'serve'], env, ca } = {}) {
    super([...command, ...args], { RELAN_GRACE: '0', ...env });
    this.ca = ca;
  }

  async ready() {
    const [, scheme, host, port] = await this.logged(READY);
    Object.assign(this, { scheme, host, port: Number(port) });
  }

  url(path) {
    return `${this.scheme}://${this.host}:${this.port}${path}`;
  }

  async stop() {
    for (const client of this.#clients) client.destroy();
    this.signal('SIGTERM');
    assert.equal(await this.exited(), 0);
  }

  // Stops the relay, and returns the counters in its last log line.
  async counters() {
    await this.stop();
    const [, list = ''] = await this.logged(/\[relay\] stopped(?:; dropped:((?: \w+=\d+)+))?\n$/);
    return Object.fromEntries([...list.matchAll(/(\w+)=(\d+)/g)].map(([, name, n]) => [name, Number(n)]));
  }

  // `address_slowed` is left out, because it depends on the speed of the machine.
  async expectCounters(expected) {
    const counters = await this.counters();
    delete counters.address_slowed;
    assert.deepEqual(counters, expected);
  }

  // Leaves nothing running, whatever state a failed test is in.
  destroy() {
    for (const client of this.#clients) client.destroy();
    this.signal('SIGKILL');
  }

  async connect(path, options) {
    const client = new Client(this.url(path), { ca: this.ca, ...options });
    this.#clients.push(client);
    await client.opened();
    return client;
  }

  // Uses TLS if `ca` is set.
  async connectRaw(options) {
    const host = this.host.replace(/^\[|\]$/g, '');
    const client = new RawClient({ host, port: this.port, ca: this.ca, ...options });
    this.#clients.push(client);
    await client.connected();
    return client;
  }

  // Returns the HTTP status of a handshake, and disconnects.
  async status(path, headers, options) {
    const client = await this.connectRaw(options);
    client.write(upgradeRequest(path, headers));
    const status = await client.status();
    client.destroy();
    return status;
  }

  async expectClosedAtOnce(options) {
    const client = await this.connectRaw(options);
    client.write(upgradeRequest('/spare'));
    assertBytes(await client.rest(), bytes());
    client.destroy();
  }

  async join(path, options) {
    const client = await this.connect(path, options);
    client.welcome = await client.next();
    assert.equal(client.welcome[0], 0x01, `no WELCOME at ${path}`);
    client.index = client.welcome[1];
    return client;
  }

  // Joins one member per path to the same empty room, and consumes the resulting JOINs.
  async gather(...paths) {
    const members = [];
    for (const path of paths) {
      const newcomer = await this.join(path);
      assertBytes(newcomer.welcome.subarray(1, 3), bytes(members.length, members.length + 1));
      for (const member of members) {
        assertBytes((await member.next()).subarray(0, 2), bytes(JOIN, newcomer.index));
      }
      members.push(newcomer);
    }
    return members;
  }
}

// Runs `relan serve` with arguments that make it exit by itself.
export async function runToExit(args, setup) {
  const relay = new Relay(args, setup);
  try {
    return { status: await relay.exited(), stdout: relay.stdout, stderr: relay.stderr };
  } finally {
    relay.destroy();
  }
}

// Runs `body` against a new relay, which must then exit with code 0 on SIGTERM.
export async function withRelay(t, args, body, setup) {
  const relay = new Relay(args, setup);
  try {
    await relay.ready();
    await body(relay);
    await relay.stop();
  } catch (error) {
    for (const line of relay.stderr.split('\n').slice(-80)) t.diagnostic(line);
    throw error;
  } finally {
    relay.destroy();
  }
}

export function relayTest(name, body) {
  relayTestWith([], name, body);
}

export function relayTestWith(options, name, body, setup) {
  test(name, (t) => withRelay(t, [ANY_PORT, ...options], body, setup));
}

// Runs tests concurrently. Meant for tests that mostly wait for the relay's timers.
export function sideBySide(name, declare) {
  describe(name, { concurrency: 8 }, declare);
}
