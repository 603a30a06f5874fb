// A raw TCP or TLS client, for bytes that a WebSocket library hides or refuses to send.
import assert from 'node:assert/strict';
import net from 'node:net';
import tls from 'node:tls';

import { assertBytes, bytes } from './bytes.js';
import { Changes } from './wait.js';

// The example key of RFC 6455, section 1.3, and its Sec-WebSocket-Accept.
const KEY = 'dGhlIHNhbXBsZSBub25jZQ==';
export const ACCEPT = 's3pPLMBiTxaQ9kYGzzhZRbK+xOo=';

// In `overrides`, null omits a header and an array repeats the header.
export function upgradeRequest(path, overrides = {}) {
  const headers = {
    Host: 'localhost',
    Upgrade: 'websocket',
    Connection: 'Upgrade',
    'Sec-WebSocket-Key': KEY,
    'Sec-WebSocket-Version': '13',
    ...overrides,
  };
  const lines = Object.entries(headers).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => `${name}: ${value}`));
  return [`GET ${path} HTTP/1.1`, ...lines, '', ''].join('\r\n');
}

// A masked frame of up to 65,535 bytes. `first` holds FIN, the reserved bits and the opcode.
export function frame(first, ...parts) {
  const payload = bytes(...parts);
  const size = payload.length;
  const mask = bytes('a1 5c 07 e3');
  const length = size < 126 ? bytes(0x80 | size) : bytes(0x80 | 126, size >> 8, size & 0xff);
  return bytes(first, length, mask, payload.map((byte, i) => byte ^ mask[i % 4]));
}

export class RawClient {
  #changes = new Changes();
  #received = Buffer.alloc(0);
  #connected = false;
  #ended = false;

  // Set if the connection was reset or refused.
  error;

  constructor(options) {
    // Half-open, so that only the test decides when this end closes.
    this.socket = (options.ca ? tls : net).connect({ allowHalfOpen: true, ...options }).setNoDelay();
    this.#on(options.ca ? 'secureConnect' : 'connect', () => (this.#connected = true));
    this.#on('data', (data) => (this.#received = bytes(this.#received, data)));
    this.#on('error', (error) => (this.error = error));
    this.#on('end', () => (this.#ended = true));
    this.#on('close', () => (this.#ended = true));
  }

  #on(event, handler) {
    this.socket.on(event, (value) => {
      handler(value);
      this.#changes.notify();
    });
  }

  #take(size) {
    const taken = this.#received.subarray(0, size);
    this.#received = this.#received.subarray(size);
    return taken;
  }

  async connected() {
    await this.#changes.until('the connection', () => this.#connected || this.#ended);
    if (!this.#connected) throw this.error;
  }

  write(data) {
    this.socket.write(data);
  }

  // Returns the status line and the headers.
  async head() {
    const end = () => this.#received.indexOf('\r\n\r\n');
    await this.#changes.until('an HTTP response', () => end() >= 0 || this.#ended);
    assert.ok(end() >= 0, 'closed without an HTTP response');
    return this.#take(end() + 4).toString('latin1');
  }

  async status() {
    const head = await this.head();
    const status = Number(/^HTTP\/1\.1 (\d{3}) /.exec(head)?.[1]);
    if (status !== 101) assert.match(head, /\r\nRelan-Refusal: \w+ \w+/);
    return status;
  }

  async upgrade(path) {
    this.write(upgradeRequest(path));
    assert.equal(await this.status(), 101);
  }

  async expect(...parts) {
    const expected = bytes(...parts);
    await this.#changes.until('more bytes', () => this.#received.length >= expected.length || this.#ended);
    assertBytes(this.#take(expected.length), expected);
  }

  // Returns the remaining bytes once the relay ends the stream.
  async rest() {
    await this.#changes.until('the end of the stream', () => this.#ended);
    return this.#take(this.#received.length);
  }

  destroy() {
    this.socket.destroy();
  }
}
