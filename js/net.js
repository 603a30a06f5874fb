// Implements createNet(), which builds the `gasm:net` imports: WebSocket connections addressed by handle.
import { CLOSED, CONNECTING, Link, OPEN } from './link.js';
import { GuestMemory, trap } from './memory.js';
import { Permission } from './permission.js';

const MAX_CONNECTIONS = 16;
const CLOSING_MS = 1000;

// Matches the `gasm.param` names that report a link's state. The player cannot set these.
export const LINK_PARAM = /^relan\.(closed|buffered)\.(.*)$/s;

// A guest's links, by handle.
class Links {
  #SocketClass;
  #permission;
  #onActivity;
  /** @type {Map<number, Link>} */
  #held = new Map();
  /** @type {Set<Link>} Links that the guest has closed but that may still be sending. */
  #closing = new Set();
  #lastHandle = 0;
  #shut = false;

  /** @param {import('./relan.js').NetOptions & import('./relan.js').LoaderOptions} options */
  constructor(options) {
    this.#SocketClass = options.WebSocket ?? globalThis.WebSocket;
    if (typeof this.#SocketClass !== 'function') {
      throw new TypeError(
        'relan: there is no WebSocket class here. Run `npm install ws`, and pass its class as the option ' +
        '`WebSocket`',
      );
    }
    this.#permission = new Permission(options);
    this.#onActivity = options.onActivity ?? (() => {});
  }

  /** @param {string} url */
  open(url) {
    if (this.#shut || this.#held.size >= MAX_CONNECTIONS || !/^wss?:\/\//.test(url)) return -1;
    const allowed = this.#permission.check(url);
    if (allowed === false) return -1;
    const link = new Link(this.#onActivity);
    if (allowed === true) {
      link.connect(this.#SocketClass, url);
    } else {
      allowed.then((yes) => {
        if (link.state !== CONNECTING) return;
        if (yes) link.connect(this.#SocketClass, url);
        else link.refuse();
        if (link.state !== CONNECTING) this.#onActivity();
      });
    }
    this.#held.set(++this.#lastHandle, link);
    return this.#lastHandle;
  }

  /**
   * Returns undefined for a closed handle, and traps for a handle that open() never returned.
   * @param {number} handle
   */
  get(handle) {
    if (!this.#wasGiven(handle)) trap(`gasm:net: open never gave the handle ${handle}`);
    return this.#held.get(handle);
  }

  /** @param {number} handle */
  close(handle) {
    const link = this.get(handle);
    if (!link) return;
    this.#held.delete(handle);
    this.#closing.add(link);
    link.close();
    link.finished.then(() => this.#closing.delete(link));
  }

  async closeAll() {
    this.#shut = true;
    for (const handle of this.#held.keys()) this.close(handle);
    let timer;
    await Promise.race([
      Promise.all([...this.#closing].map((link) => link.finished)),
      new Promise((resolve) => (timer = setTimeout(resolve, CLOSING_MS))),
    ]);
    clearTimeout(timer);
    for (const link of this.#closing) link.abort();
  }

  /** @param {string} name */
  param(name) {
    const [, topic, number = ''] = LINK_PARAM.exec(name) ?? [];
    if (!/^\d+$/.test(number) || !this.#wasGiven(Number(number))) return undefined;
    const link = this.#held.get(Number(number));
    if (!link) return '0';
    if (topic === 'buffered') return String(link.buffered);
    return link.state > OPEN ? link.ending : undefined;
  }

  /** @param {number} handle */
  #wasGiven(handle) {
    return handle >= 1 && handle <= this.#lastHandle;
  }
}

/** @type {typeof import('./relan.js').createNet} */
export const createNet = (options) => {
  const memory = new GuestMemory(options?.memory);
  const links = new Links(options);
  return {
    imports: {
      open: (url, length) => links.open(memory.text(url, length)),
      state: (handle) => links.get(handle)?.state ?? CLOSED,
      send(handle, data, length) {
        const message = memory.bytes(data, length);
        return links.get(handle)?.send(message) ?? -1;
      },
      recv(handle, buffer, capacity) {
        const space = memory.bytes(buffer, capacity);
        return links.get(handle)?.receive(space) ?? -1;
      },
      close: (handle) => links.close(handle),
    },
    param: (name) => links.param(name),
    close: () => links.closeAll(),
  };
};
