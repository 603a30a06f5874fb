// Helpers for testing the npm package's imports without a wasm guest, over real or fake WebSockets.

import { once } from 'node:events';
import WebSocket, { WebSocketServer } from 'ws';

import { createImports } from '../../../js/index.js';
import { eventually } from '../../relay/helpers/wait.js';

export const [CONNECTING, OPEN, CLOSED, FAILED] = [0, 1, 2, 3];
export const PAGE = 65536;
// Offsets in the guest's memory of the buffers for a call's input and output.
export const INPUT = 1024;
export const OUTPUT = 64;

// Stands in for a guest: owns a wasm memory and calls the imports directly.
export class Host {
  memory = new WebAssembly.Memory({ initial: 32 });
  lines = [];
  activity = 0;

  constructor(t, options) {
    this.made = createImports({
      WebSocket,
      memory: () => this.memory,
      log: (line) => this.lines.push(line),
      onActivity: () => this.activity++,
      ...options,
    });
    ({ gasm: this.gasm, 'gasm:net': this.net, wasi_snapshot_preview1: this.wasi } = this.made.imports);
    t.after(() => this.made.close());
  }

  view(at, length) {
    return Buffer.from(this.memory.buffer, at, length);
  }

  // Copies `data` to INPUT, and returns [pointer, length].
  put(data) {
    return [INPUT, Buffer.from(data).copy(this.view(INPUT))];
  }

  open(url) {
    return this.net.open(...this.put(url));
  }

  send(handle, data) {
    return this.net.send(handle, ...this.put(data));
  }

  // Returns the next message as text. If there is none, returns the import's result (0 or -1).
  recv(handle) {
    const length = this.net.recv(handle, OUTPUT, INPUT - OUTPUT);
    return length > 0 ? this.view(OUTPUT, length).toString() : length;
  }

  param(name) {
    const length = this.gasm.param(...this.put(name), OUTPUT, INPUT - OUTPUT);
    return length === -1 ? undefined : this.view(OUTPUT, length).toString();
  }

  reaches(handle, state) {
    return eventually(`state ${state}`, () => this.net.state(handle) === state);
  }
}

// Starts a WebSocket server on loopback. Each entry of `peers` is an accepted socket, with its received
// messages in `got` and, once closed, its `closeCode`.
export async function serve(t, options) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, ...options });
  const peers = [];
  server.on('connection', (peer, request) => {
    peers.push(Object.assign(peer, { got: [], path: request.url }));
    peer.on('message', (data, binary) => peer.got.push(binary ? data : `text: ${data}`));
    peer.on('close', (code) => (peer.closeCode = code));
  });
  t.after(() => {
    for (const peer of peers) peer.terminate();
    server.close();
  });
  await once(server, 'listening');
  return { url: `ws://127.0.0.1:${server.address().port}`, peers };
}

// Opens one link to a real server. `peer` is the server's end of the link.
export async function linked(t, path = '/') {
  const { url, peers } = await serve(t);
  const host = new Host(t);
  const handle = host.open(url + path);
  await host.reaches(handle, OPEN);
  return { host, handle, peer: peers[0] };
}

// Returns a fake of the browser's WebSocket class, and the list of its instances. The fake connects to
// nothing: the test fires its events with emit().
export function fakeSockets() {
  const sockets = [];
  class FakeSocket extends EventTarget {
    readyState = 0;
    bufferedAmount = 0;
    sent = [];

    constructor(url) {
      super();
      this.url = url;
      sockets.push(this);
    }

    emit(type, fields) {
      this.readyState = { open: 1, close: 3 }[type] ?? this.readyState;
      this.dispatchEvent(Object.assign(new Event(type), fields));
    }

    send(message) {
      this.sent.push(message);
      this.bufferedAmount += message.length;
    }

    close() {
      queueMicrotask(() => this.emit('close', { code: 1005, reason: '' }));
    }
  }
  return { sockets, WebSocket: FakeSocket };
}

export function fakeHost(t, options) {
  const { sockets, ...rest } = fakeSockets();
  return { sockets, host: new Host(t, { ...rest, ...options }) };
}

export function fakeLinked(t) {
  const { host, sockets } = fakeHost(t);
  const handle = host.open('ws://relay.test');
  sockets[0].emit('open');
  return { host, handle, socket: sockets[0] };
}
