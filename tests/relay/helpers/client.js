import assert from 'node:assert/strict';
import WebSocket from 'ws';

import { DATA, assertBytes, brief, bytes } from './bytes.js';
import { Changes } from './wait.js';

// The code that the ws package reports for a Close frame without a status code.
export const NO_STATUS = 1005;

// A WebSocket client that queues messages for the test to take in order, so that none goes unnoticed.
export class Client {
  // The WELCOME message and the member's index, both set by Relay.join().
  welcome;
  index;
  // Pings received from the relay.
  pings = 0;

  #changes = new Changes();
  #inbox = [];
  #pongs = [];
  #opened = false;
  #error;
  #closeCode;

  constructor(url, options) {
    this.socket = new WebSocket(url, options);
    this.#on('open', () => (this.#opened = true));
    this.#on('message', (data, binary) => this.#inbox.push({ data, binary }));
    this.#on('ping', () => this.pings++);
    this.#on('pong', (data) => this.#pongs.push(data));
    this.#on('error', (error) => (this.#error = error));
    this.#on('close', (code) => (this.#closeCode = code));
  }

  #on(event, handler) {
    this.socket.on(event, (...values) => {
      handler(...values);
      this.#changes.notify();
    });
  }

  get #ended() {
    return this.#closeCode !== undefined;
  }

  async opened() {
    await this.#changes.until('the handshake', () => this.#opened || this.#ended);
    if (!this.#opened) throw this.#error;
  }

  send(...parts) {
    this.socket.send(bytes(...parts));
  }

  async next() {
    await this.#changes.until('a message', () => this.#inbox.length > 0 || this.#ended);
    assert.ok(this.#inbox.length > 0, `closed with ${this.#closeCode} while a message was expected`);
    const { data, binary } = this.#inbox.shift();
    assert.ok(binary, 'the relay sent a text message');
    return data;
  }

  async expect(...parts) {
    assertBytes(await this.next(), bytes(...parts));
  }

  async take(count) {
    const messages = [];
    for (let i = 0; i < count; i++) messages.push(await this.next());
    return messages;
  }

  // Returns the messages that precede `last`.
  async takeUntil(last, limit) {
    const messages = [];
    for (let i = 0; i <= limit; i++) {
      const message = await this.next();
      if (message.equals(last)) return messages;
      messages.push(message);
    }
    assert.fail(`no ${brief(last)} after ${limit} other messages`);
  }

  // The pong also proves that the relay has processed everything that this client sent earlier.
  async ping(payload = Buffer.alloc(0)) {
    this.socket.ping(payload);
    await this.#changes.until('a pong', () => this.#pongs.length > 0 || this.#ended);
    assert.ok(this.#pongs.length > 0, `closed with ${this.#closeCode} while a pong was expected`);
    assertBytes(this.#pongs.shift(), payload);
  }

  pinged(times) {
    return this.#changes.until(`ping ${times}`, () => this.pings >= times);
  }

  // Removes and returns the messages received so far.
  drain() {
    return this.#inbox.splice(0).map(({ data }) => data);
  }

  // Returns the status code of the relay's Close frame.
  async closed() {
    await this.#changes.until('the connection to close', () => this.#ended);
    return this.#closeCode;
  }

  async expectClose(code) {
    assert.equal(await this.closed(), code);
    assert.deepEqual(this.#inbox.map(({ data }) => brief(data)), [], 'unexpected messages before Close');
  }

  async leave() {
    this.socket.close();
    await this.closed();
  }

  destroy() {
    this.socket.terminate();
  }
}

// Exchanges a marker between two stock (gasm) members, which proves that both are still in the room and
// that neither has received anything else.
export async function expectQuiet(first, second) {
  const marker = Buffer.from('marker');
  first.send(DATA, marker);
  await second.expect(DATA, first.index, marker);
  second.send(DATA, marker);
  await first.expect(DATA, second.index, marker);
}
