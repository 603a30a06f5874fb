// Adapts an event-driven WebSocket to the polling interface of `gasm:net`.
export const CONNECTING = 0;
export const OPEN = 1;
export const CLOSED = 2;
export const FAILED = 3;

const MIB = 1024 * 1024;
const MAX_UNSENT = 4096;
const MAX_UNSENT_BYTES = 16 * MIB;
// A browser's WebSocket has no receive backpressure, so a link fails when it exceeds either limit.
const MAX_UNREAD = 65536;
const MAX_UNREAD_BYTES = 64 * MIB;
const MAX_REASON = 200;

// This package's close code for a host name that the player refused.
const NOT_ALLOWED = 1;
// Codes that a WebSocket reports when it received no close code.
const CLOSE_WITHOUT_CODE = 1005;
const NO_CLOSE_FRAME = 1006;

const SYSTEM_ERRORS = new Map([
  ['ECONNREFUSED', 'the connection was refused'],
  ['ECONNRESET', 'the connection was reset'],
  ['EHOSTUNREACH', 'there is no route to the host'],
  ['ENETUNREACH', 'there is no route to the host'],
  ['ENOTFOUND', 'the host name is unknown'],
  ['ETIMEDOUT', 'the connection timed out'],
]);

const encoder = new TextEncoder();

/**
 * The standard WebSocket, plus the methods that npm's `ws` adds.
 * @typedef {WebSocket & { terminate?(): void, on?(event: string, handler: Function): void }} Socket
 */

/** @param {any} error The thrown value. Undefined for a browser's error event. */
function inWords(error) {
  return SYSTEM_ERRORS.get(error?.code) ?? String(error?.message ?? '');
}

// A FIFO queue. Array.shift() is too slow for queues this long.
/** @template T */
class Queue {
  /** @type {(T | undefined)[]} */
  #items = [];
  #head = 0;

  get length() {
    return this.#items.length - this.#head;
  }

  get first() {
    return this.#items[this.#head];
  }

  /** @param {T} item */
  push(item) {
    this.#items.push(item);
  }

  dropFirst() {
    this.#items[this.#head++] = undefined;
    if (this.#head < this.length) return;
    this.#items = this.#items.slice(this.#head);
    this.#head = 0;
  }
}

// One WebSocket connection, with a receive queue that the guest polls.
export class Link {
  state = CONNECTING;
  // The close code and any reason, once the link is closed or has failed.
  ending = '0';
  // Resolves when the socket has closed.
  finished = Promise.resolve();

  /** @type {Socket | undefined} */
  #socket;
  #onActivity;
  /** @type {Queue<Uint8Array>} */
  #unread = new Queue();
  #unreadBytes = 0;
  /** @type {Queue<number>} The value of #sentBytes after each message that may still be unsent. */
  #unsent = new Queue();
  #sentBytes = 0;

  /** @param {() => void} onActivity */
  constructor(onActivity) {
    this.#onActivity = onActivity;
  }

  // Returns 0 unless the link is open, because a browser's bufferedAmount still counts bytes that can no
  // longer be sent.
  get buffered() {
    return this.state === OPEN ? (this.#socket?.bufferedAmount ?? 0) : 0;
  }

  /**
   * @param {new (url: string) => object} SocketClass
   * @param {string} url
   */
  connect(SocketClass, url) {
    try {
      // Strip the fragment: it is never sent, and a WebSocket rejects a URL that has one.
      this.#socket = /** @type {Socket} */ (new SocketClass(url.split('#', 1)[0]));
    } catch (error) {
      // The message of a syntax error quotes the URL, which may hold a secret.
      const malformed = /** @type {Error} */ (error).name === 'SyntaxError';
      this.#end(FAILED, 0, malformed ? 'the URL is malformed' : inWords(error));
      return;
    }
    this.#listen(this.#socket);
  }

  refuse() {
    this.#end(FAILED, NOT_ALLOWED, '');
  }

  /** @param {Uint8Array} message */
  send(message) {
    // Between the server's Close frame and the end of the connection, the socket fires no event and discards
    // messages, so check readyState too.
    if (this.state !== OPEN || this.#socket?.readyState !== OPEN || message.length === 0) return -1;
    // The socket reports only unsent bytes, so work out from those which messages have been sent.
    const buffered = this.buffered;
    while ((this.#unsent.first ?? Infinity) <= this.#sentBytes - buffered) this.#unsent.dropFirst();
    if (this.#unsent.length >= MAX_UNSENT || buffered + message.length > MAX_UNSENT_BYTES) return -1;
    this.#socket.send(message.slice());
    this.#sentBytes += message.length;
    this.#unsent.push(this.#sentBytes);
    return 0;
  }

  /** @param {Uint8Array} buffer */
  receive(buffer) {
    const message = this.#unread.first;
    if (!message) return this.state > OPEN ? -1 : 0;
    if (message.length <= buffer.length) {
      buffer.set(message);
      this.#unread.dropFirst();
      this.#unreadBytes -= message.length;
    }
    return message.length;
  }

  // Closes gracefully: the socket still sends its buffered messages.
  close() {
    this.#end(CLOSED, 0, '');
    this.#unread = new Queue();
    this.#socket?.close();
  }

  // Drops the connection without a Close frame where possible, which is only in Node.
  abort() {
    if (this.#socket?.terminate) this.#socket.terminate();
    else this.#socket?.close();
  }

  /** @param {Socket} socket */
  #listen(socket) {
    /** @type {(type: string, handle: (event: any) => void) => void} */
    const on = (type, handle) => socket.addEventListener(type, (event) => {
      if (this.state > OPEN) return;
      handle(event);
      this.#onActivity();
    });
    socket.binaryType = 'arraybuffer';
    this.finished = new Promise((resolve) => socket.addEventListener('close', () => resolve()));
    on('open', () => (this.state = OPEN));
    on('message', ({ data }) => {
      this.#keep(typeof data === 'string' ? encoder.encode(data) : new Uint8Array(data));
    });
    on('error', ({ error }) => this.#end(FAILED, 0, inWords(error)));
    on('close', ({ code, reason }) => {
      if (this.state === CONNECTING || code === NO_CLOSE_FRAME) this.#end(FAILED, 0, '');
      else this.#end(CLOSED, code === CLOSE_WITHOUT_CODE ? 0 : code, reason);
    });
    socket.on?.('unexpected-response', (/** @type {unknown} */ _request, /** @type {any} */ response) => {
      const refusal = response.headers['relan-refusal'];
      this.#end(FAILED, 0, `the server answered HTTP ${response.statusCode}${refusal ? `: ${refusal}` : ''}`);
      this.abort();
      this.#onActivity();
    });
  }

  /** @param {Uint8Array} message */
  #keep(message) {
    if (this.#unread.length >= MAX_UNREAD || this.#unreadBytes + message.length > MAX_UNREAD_BYTES) {
      this.#end(FAILED, 0, 'the game fell too far behind in reading');
      this.abort();
      return;
    }
    this.#unread.push(message);
    this.#unreadBytes += message.length;
  }

  /**
   * @param {number} state
   * @param {number} code
   * @param {string} reason Sanitized here, because it may come from the server and the guest may print it.
   */
  #end(state, code, reason) {
    if (this.state > OPEN) return;
    this.state = state;
    this.ending = `${code} ${reason.slice(0, MAX_REASON).replace(/[\p{C}\s]+/gu, ' ').trim()}`.trimEnd();
  }
}
