// A member of a keyed room, as far as the relay can tell: proves the room's key, and uses the UDP port.
import assert from 'node:assert/strict';
import crypto from 'node:crypto';
import dgram from 'node:dgram';
import { once } from 'node:events';

import { WELCOME, assertBytes, bytes, u32 } from './bytes.js';
import { Changes } from './wait.js';

const [CHALLENGE, PROOF] = [0x09, 0x0a];
const [BIND, ADDRESS, FORWARD, FORWARDED] = [1, 2, 3, 4];
const UDP_FIELD = 6;
const PREKEY_SIZE = 48;
const TAG_SIZE = 16;
export const BIND_SIZE = 52;

const hash = (...parts) => crypto.createHash('blake2b512').update(bytes(...parts)).digest();
const hmac = (key, ...parts) => crypto.createHmac('blake2b512', key).update(bytes(...parts)).digest();
const rawKey = (key) => key.export({ type: 'spki', format: 'der' }).subarray(-32);

function hkdf(chainingKey, material) {
  const key = hmac(chainingKey, material);
  const first = hmac(key, 1);
  return [first, hmac(key, first, 2)];
}

function cipherWith(create, key, counter) {
  const nonce = Buffer.alloc(12);
  nonce.writeUInt32LE(counter, 4);
  return create('chacha20-poly1305', key.subarray(0, 32), nonce, { authTagLength: TAG_SIZE });
}

function seal(key, counter, associated, plain) {
  const cipher = cipherWith(crypto.createCipheriv, key, counter).setAAD(associated);
  return bytes(cipher.update(plain), cipher.final(), cipher.getAuthTag());
}

function open(key, counter, sealed) {
  const cipher = cipherWith(crypto.createDecipheriv, key, counter).setAuthTag(sealed.subarray(-TAG_SIZE));
  return bytes(cipher.update(sealed.subarray(0, -TAG_SIZE)), cipher.final());
}

// The relay knows a keyed room only by its signing key, so these rooms have no invite.
export function keyedRoom() {
  const { publicKey, privateKey } = crypto.generateKeyPairSync('ed25519');
  return { name: `keyed-${rawKey(publicKey).toString('hex')}`, publicKey: rawKey(publicKey), privateKey };
}

// Returns the invite of one fixed room on the relay at `relayUrl`, which has no trailing slash.
export function keyedInvite(relayUrl) {
  const text = `${relayUrl.replace('ws', 'relan')}/040020g30g2gc1r81450p30d1r7vsdzd`;
  const checksum = hash(Buffer.from(text)).readUInt32BE() >>> 2;
  const digit = (shift) => '0123456789abcdefghjkmnpqrstvwxyz'[(checksum >>> shift) % 32];
  return text + [25, 20, 15, 10, 5, 0].map(digit).join('');
}

// Answers as the responder of Noise NX. Returns PROOF, and the keys for the UDP port.
function answer(room, challenge) {
  const publicKey = crypto.createPublicKey({
    key: { kty: 'OKP', crv: 'X25519', x: challenge.toString('base64url') },
    format: 'jwk',
  });
  let chainingKey = bytes(Buffer.from('Noise_NX_25519_ChaChaPoly_BLAKE2b'), Buffer.alloc(64)).subarray(0, 64);
  let state = hash(hash(hash(chainingKey, Buffer.from('relan join 1'), room.publicKey), challenge));
  const agreeAndSeal = ({ privateKey }, plain) => {
    const [next, key] = hkdf(chainingKey, crypto.diffieHellman({ privateKey, publicKey }));
    const sealed = seal(key, 0, state, plain);
    [chainingKey, state] = [next, hash(state, sealed)];
    return sealed;
  };
  const [ephemeral, own] = [crypto.generateKeyPairSync('x25519'), crypto.generateKeyPairSync('x25519')];
  state = hash(state, rawKey(ephemeral.publicKey));
  const message = bytes(rawKey(ephemeral.publicKey), agreeAndSeal(ephemeral, rawKey(own.publicKey)),
    agreeAndSeal(own, crypto.randomBytes(PREKEY_SIZE)));
  const [toClient, toRelay] = hkdf(chainingKey, bytes());
  return { proof: bytes(PROOF, crypto.sign(null, state, room.privateKey), message), toClient, toRelay };
}

const readEndpoint = (from) => ({ ip: from.toString('hex', 0, 16), port: from.readUInt16BE(16) });

function readOffer(welcome) {
  for (let at = 3; at < welcome.length; at += 3 + welcome.readUInt16BE(at + 1)) {
    if (welcome[at] !== UDP_FIELD) continue;
    return { id: welcome.subarray(at + 3, at + 11), ...readEndpoint(welcome.subarray(at + 11)) };
  }
  return undefined;
}

// Returns the advertised IPv4 address. Without one, the tests' relays are on loopback.
function hostIn({ ip }) {
  return /^0+$/.test(ip) ? '127.0.0.1' : bytes(ip).subarray(12).join('.');
}

// Returns the Client, with `udpKeys`, and with `offer` if the relay offers a UDP port.
export async function joinKeyed(relay, room, { path = `/${room.name}`, ...options } = {}) {
  const client = await relay.connect(`${path}?relan=1`, options);
  const challenge = await client.next();
  assert.equal(challenge[0], CHALLENGE);
  const { proof, ...udpKeys } = answer(room, challenge.subarray(1));
  client.send(proof);
  const welcome = await client.next();
  assert.equal(welcome[0], WELCOME);
  return Object.assign(client, { welcome, index: welcome[1], offer: readOffer(welcome), udpKeys });
}

// A member's UDP socket. It is connected, so like a NAT it discards packets from any other address.
export class UdpClient {
  #member;
  #socket;
  #counter = 0;
  #inbox = [];
  #changes = new Changes();

  // `from` is the socket's own address.
  static async open(t, member, { host = hostIn(member.offer), port = member.offer.port, from } = {}) {
    const socket = dgram.createSocket(host.includes(':') ? 'udp6' : 'udp4');
    t.after(() => socket.close());
    await once(socket.bind(0, from), 'listening');
    socket.connect(port, host);
    await once(socket, 'connect');
    return new UdpClient(member, socket);
  }

  constructor(member, socket) {
    this.#member = member;
    this.#socket = socket.on('message', (packet) => {
      this.#inbox.push(packet);
      this.#changes.notify();
    });
  }

  get port() {
    return this.#socket.address().port;
  }

  // Resolves when the system has the packet.
  send(packet) {
    return new Promise((resolve) => this.#socket.send(packet, resolve));
  }

  async next() {
    await this.#changes.until('a UDP packet', () => this.#inbox.length > 0);
    return this.#inbox.shift();
  }

  #request(type, ...body) {
    const packet = bytes(type, this.#member.offer.id, u32(0), u32(this.#counter), ...body);
    return bytes(packet, seal(this.#member.udpKeys.toRelay, this.#counter++, packet, bytes()));
  }

  bindPacket(cookie = Buffer.alloc(8)) {
    return this.#request(BIND, cookie, Buffer.alloc(11));
  }

  // The answer also proves that the relay has handled this socket's earlier packets, and answered none.
  async askAddress(cookie) {
    const counter = this.#counter;
    await this.send(this.bindPacket(cookie));
    const packet = await this.next();
    assertBytes(packet.subarray(0, 9), bytes(ADDRESS, u32(0), u32(counter)));
    const plain = open(this.#member.udpKeys.toClient, counter, packet.subarray(9));
    return { ...readEndpoint(plain), cookie: plain.subarray(18, 26), isBound: plain[26] === 1 };
  }

  // Makes the relay forward to this socket.
  async bind() {
    assert.ok((await this.askAddress((await this.askAddress()).cookie)).isBound);
    return this;
  }

  forward(index, message) {
    return this.send(this.#request(FORWARD, index, message));
  }

  async expectForwarded(index, message) {
    assertBytes(await this.next(), bytes(FORWARDED, index, message));
  }
}

// Joins a keyed room, and binds a UDP socket, which is the result's `udp`.
export async function joinWithUdp(t, relay, room, udpOptions, options) {
  const member = await joinKeyed(relay, room, options);
  return Object.assign(member, { udp: await (await UdpClient.open(t, member, udpOptions)).bind() });
}
