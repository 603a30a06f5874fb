// A small, strict runner for wasm guests that implements version 0 of gasm's ABI. It shares no code with the
// npm package, so the system tests can use it as an independent implementation.
//
//   node gasm-runner.js GUEST.wasm [NAME=VALUE...]
//
// It rejects a guest that imports anything outside the ABI, and traps wherever the ABI specifies a trap. Each
// line of standard input becomes the param line.N. End of input means that the player quits, unless there
// were no lines at all. SIGUSR2 pauses or resumes the frames, to imitate a hidden browser tab.
import { randomFillSync } from 'node:crypto';
import { readFileSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import WebSocket from 'ws';

const FRAME_MS = 1000 / 60;
const [CONNECTING, OPEN, CLOSED, FAILED] = [0, 1, 2, 3];
const [BAD_DESCRIPTOR, NOT_SEEKABLE] = [8, 70];

const [file, ...settings] = process.argv.slice(2);
const params = new Map(settings.map((setting) => setting.split(/=(.*)/s, 2)));
const links = [];

class Exit extends Error {
  constructor(code) {
    super(`exit ${code}`);
    this.code = code;
  }
}

// bytes() throws for a range outside the guest's memory. text() also throws for invalid UTF-8.
const bytes = (pointer, size) => new Uint8Array(guest.memory.buffer, pointer >>> 0, size >>> 0);
const text = (pointer, size) => new TextDecoder('utf-8', { fatal: true }).decode(bytes(pointer, size));
const view = () => new DataView(guest.memory.buffer);

function copyIfItFits(data, pointer, capacity) {
  if (data.length <= capacity >>> 0) bytes(pointer, data.length).set(data);
  return data.length;
}

function link(handle) {
  if (!links[handle - 1]) throw new Error(`gasm:net never gave the handle ${handle}`);
  return links[handle - 1];
}

const net = {
  open(pointer, size) {
    const url = text(pointer, size);
    if (!/^wss?:\/\//.test(url) || links.filter(({ held }) => held).length >= 16) return -1;
    const made = { socket: new WebSocket(url), state: CONNECTING, unread: [], held: true };
    const move = (state) => made.state <= OPEN && (made.state = state);
    made.socket.on('open', () => move(OPEN));
    made.socket.on('message', (data) => made.held && made.unread.push(data));
    made.socket.on('error', () => move(FAILED));
    made.socket.on('close', (code) => move(code === 1006 ? FAILED : CLOSED));
    return links.push(made);
  },
  state: (handle) => link(handle).state,
  send(handle, pointer, size) {
    if (link(handle).state !== OPEN || size === 0) return -1;
    link(handle).socket.send(bytes(pointer, size).slice());
    return 0;
  },
  recv(handle, pointer, capacity) {
    const { unread, state } = link(handle);
    if (unread.length === 0) return state > OPEN ? -1 : 0;
    return copyIfItFits(unread[0].length <= capacity >>> 0 ? unread.shift() : unread[0], pointer, capacity);
  },
  close(handle) {
    Object.assign(link(handle), { state: CLOSED, unread: [], held: false }).socket.close();
  },
};

const offered = {
  gasm: {
    log: (pointer, size) => void writeSync(1, `${text(pointer, size)}\n`),
    time_ms: () => performance.now(),
    param(name, size, pointer, capacity) {
      const value = params.get(text(name, size));
      return value === undefined ? -1 : copyIfItFits(Buffer.from(value), pointer, capacity);
    },
  },
  'gasm:net': net,
  wasi_snapshot_preview1: {
    fd_write(fd, list, count, written) {
      if (fd !== 1 && fd !== 2) return BAD_DESCRIPTOR;
      const word = (place) => view().getUint32(list + 4 * place, true);
      const parts = Array.from({ length: count }, (_, i) => bytes(word(2 * i), word(2 * i + 1)));
      view().setUint32(written, writeSync(1, Buffer.concat(parts)), true);
      return 0;
    },
    fd_close: () => 0,
    fd_seek: () => NOT_SEEKABLE,
    fd_fdstat_get(fd, pointer) {
      bytes(pointer, 24).fill(0)[0] = 2; // file type 2: character device
      return 0;
    },
    random_get(pointer, size) {
      randomFillSync(bytes(pointer, size));
      return 0;
    },
    proc_exit(code) {
      throw new Exit(code);
    },
  },
};

// Ends the run. As the ABI requires, open links get one second to close.
function quit(code) {
  process.exitCode = code;
  clearInterval(frames);
  input.removeAllListeners().close();
  process.stdin.destroy();
  for (const { socket } of links) socket.close();
  setTimeout(() => process.exit(), 1000).unref();
}

function attempt(action) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof Exit)) throw error;
    quit(error.code);
  }
}

const module = new WebAssembly.Module(readFileSync(file));
for (const { module: from, name } of WebAssembly.Module.imports(module)) {
  if (!offered[from]?.[name]) throw new Error(`the guest imports ${from}.${name}, which is not on offer`);
}
const guest = new WebAssembly.Instance(module, offered).exports;

let lines = 0;
const input = createInterface({ input: process.stdin });
input.on('line', (line) => params.set(`line.${lines++}`, line));
input.on('close', () => lines > 0 && attempt(() => {
  guest.gasm_exit?.();
  quit(0);
}));
let paused = false;
process.on('SIGUSR2', () => (paused = !paused));
const frames = setInterval(() => paused || attempt(guest.gasm_frame), FRAME_MS);
attempt(() => {
  guest._initialize?.();
  if (guest.gasm_abi_version() !== 0) throw new Error('the guest is for another version of the ABI');
  if (guest.gasm_init() !== 0) throw new Error('gasm_init failed');
});
