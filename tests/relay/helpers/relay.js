import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { JOIN, assertBytes, bytes } from './bytes.js';
import { Client } from './client.js';
import { RawClient } from './raw.js';
import { Changes } from './wait.js';

const BINARY = process.env.RELAN || fileURLToPath(new URL('../../../build/relan', import.meta.url));
const READY = /listening on ws:\/\/(\S+):(\d+)\/.*\n/;

export const ANY_PORT = '127.0.0.1:0';

// One `relan serve` process and the clients connected to it.
class Relay {
  stdout = '';
  stderr = '';
  host;
  port;

  #changes = new Changes();
  #clients = [];
  #child;
  #status;

  constructor(args) {
    this.#child = spawn(BINARY, ['serve', ...args], { stdio: ['ignore', 'pipe', 'pipe'] });
    for (const stream of ['stdout', 'stderr']) {
      this.#child[stream].setEncoding('utf8').on('data', (text) => {
        this[stream] += text;
        this.#changes.notify();
      });
    }
    this.#child.on('error', (error) => (this.stderr += `${error.message}. Build relan, or set RELAN.\n`));
    this.#child.on('close', (code, signal) => {
      this.#status = signal ?? code;
      this.#changes.notify();
    });
  }

  async ready() {
    await this.#changes.until('the ready line', () => READY.test(this.stderr) || this.#status !== undefined);
    assert.match(this.stderr, READY);
    const [, host, port] = READY.exec(this.stderr);
    this.host = host;
    this.port = Number(port);
  }

  signal(name) {
    this.#child.kill(name);
  }

  // Gives the exit code, or the name of the signal that killed the process.
  async exited() {
    await this.#changes.until('the relay to exit', () => this.#status !== undefined);
    // UBSan can report and carry on, which the exit code would not show.
    assert.doesNotMatch(this.stderr, /runtime error:|Sanitizer/);
    return this.#status;
  }

  async stop() {
    for (const client of this.#clients) client.destroy();
    this.signal('SIGTERM');
    assert.equal(await this.exited(), 0);
  }

  // Leaves nothing running, whatever state a failed test is in.
  destroy() {
    for (const client of this.#clients) client.destroy();
    this.signal('SIGKILL');
  }

  async connect(path, options) {
    const client = new Client(`ws://${this.host}:${this.port}${path}`, options);
    this.#clients.push(client);
    await client.opened();
    return client;
  }

  async connectRaw() {
    const client = new RawClient(this.host, this.port);
    this.#clients.push(client);
    await client.connected();
    return client;
  }

  async join(path, options) {
    const client = await this.connect(path, options);
    client.welcome = await client.next();
    assert.equal(client.welcome[0], 0x01, `no WELCOME at ${path}`);
    client.index = client.welcome[1];
    return client;
  }

  // Seats one member for each path of an empty room, and takes the JOINs that they get.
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
export async function runToExit(args) {
  const relay = new Relay(args);
  try {
    return { status: await relay.exited(), stdout: relay.stdout, stderr: relay.stderr };
  } finally {
    relay.destroy();
  }
}

// Runs `body` against a relay of its own, which must then stop on SIGTERM with exit code 0.
export async function withRelay(t, args, body) {
  const relay = new Relay(args);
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

export function relayTestWith(options, name, body) {
  test(name, (t) => withRelay(t, [ANY_PORT, ...options], body));
}
