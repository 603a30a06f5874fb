// A test client with a resumable membership. See "Resume" in docs/contributors/protocol.md.
import assert from 'node:assert/strict';

import {
  ACK, AWAY, BACK, DATAGRAM, EXTENDED_DATA, RESUME, WELCOME, assertBytes, brief, bytes, u32,
} from './bytes.js';
import { PATIENCE_MS } from './wait.js';

export const KEEP_SEAT = 0x01;
export const NEW_SEAT = 0x02;

const HEARTBEAT_MS = 100;

function isNumbered(message) {
  if (message.length === 0 || [WELCOME, ACK, RESUME].includes(message[0])) return false;
  return message[0] !== EXTENDED_DATA || message[1] !== DATAGRAM;
}

// Returns the values of WELCOME's fields, keyed by type.
export function welcomeFields(welcome) {
  assert.equal(welcome[0], WELCOME, `expected WELCOME, got ${brief(welcome)}`);
  const fields = {};
  for (let at = 3; at < welcome.length; at += 3 + welcome.readUInt16BE(at + 1)) {
    fields[welcome[at]] = welcome.subarray(at + 3, at + 3 + welcome.readUInt16BE(at + 1));
  }
  return fields;
}

// Returns a Client's or Holder's next message, skipping AWAY and BACK, which a busy machine can cause.
export async function nextNews(member) {
  for (let i = 0; i < 1000; i++) {
    const message = await member.next();
    if (message[0] !== AWAY && message[0] !== BACK) return message;
  }
  assert.fail('nothing comes but AWAY and BACK');
}

// A message counts as received only when the test takes it. Messages not yet taken when the link is cut
// therefore behave as if lost in transit.
export class Holder {
  link;
  attempt = 0;

  // From WELCOME.
  index;
  epoch;
  token;
  seconds;

  // The numbered messages of this membership.
  sent;
  received;
  // The count in the relay's latest ACK.
  acknowledged;

  #heartbeat;

  // `options` apply to each of the Holder's connections.
  static async join(relay, room, { hold = 60, ...options } = {}) {
    const holder = Object.assign(new Holder(), { relay, path: `${room}?relan=1&hold=${hold}`, options });
    const link = await relay.join(holder.path, options);
    holder.#takeSeat(link.welcome);
    holder.#use(link);
    return holder;
  }

  #takeSeat(welcome) {
    const { 2: epoch, 4: ticket } = welcomeFields(welcome);
    assert.equal(ticket?.length, 18);
    this.index = welcome[1];
    this.epoch = epoch.toString('hex');
    this.token = ticket.toString('hex', 0, 16);
    this.seconds = ticket.readUInt16BE(16);
    Object.assign(this, { sent: [], received: 0, acknowledged: 0 });
  }

  #use(link) {
    this.fallSilent();
    this.link = link;
    const heartbeat = setInterval(() => this.ack(), HEARTBEAT_MS).unref();
    link.socket.on('close', () => clearInterval(heartbeat));
    this.#heartbeat = heartbeat;
  }

  fallSilent() {
    clearInterval(this.#heartbeat);
  }

  // Ends the connection without a Close frame.
  cut() {
    this.link.destroy();
  }

  ack() {
    this.link.send(ACK, u32(this.received));
  }

  send(...parts) {
    const message = bytes(...parts);
    if (isNumbered(message)) this.sent.push(message);
    this.link.send(message);
  }

  // Returns whether the message is an ACK.
  #note(message) {
    if (isNumbered(message)) this.received++;
    if (message[0] !== ACK) return false;
    assert.equal(message.length, 5);
    const count = message.readUInt32BE(1);
    assert.ok(count >= this.acknowledged && count <= this.sent.length, `ACK ${count} of ${this.sent.length}`);
    this.acknowledged = count;
    return true;
  }

  // Returns the next message that is not an ACK.
  async next() {
    const deadline = performance.now() + PATIENCE_MS;
    while (performance.now() < deadline) {
      const message = await this.link.next();
      if (!this.#note(message)) return message;
    }
    assert.fail('nothing comes but ACKs');
  }

  async expect(...parts) {
    assertBytes(await this.next(), bytes(...parts));
  }

  // Returns the count in the next ACK.
  async nextAck() {
    const message = await this.link.next();
    assert.ok(this.#note(message), `expected ACK, got ${brief(message)}`);
    return this.acknowledged;
  }

  // Removes the messages received so far, and returns all except ACKs.
  drain() {
    return this.link.drain().filter((message) => !this.#note(message));
  }

  dial(token = this.token) {
    return this.relay.connect(`${this.path}&resume=${token}`, this.options);
  }

  sayResume(link, { flags = KEEP_SEAT, attempt = ++this.attempt, count = this.received } = {}) {
    link.send(RESUME, u32(attempt), u32(count), this.index, flags);
  }

  // Resumes the membership, and retransmits the messages that the relay has not received.
  async resume(link, fields) {
    link ??= await this.dial();
    this.fallSilent();
    this.sayResume(link, fields);
    this.#use(link);
    for (const message of this.sent.slice(await this.nextAck())) link.send(message);
  }

  // Expects a new membership, and returns its WELCOME.
  async rejoin(fields) {
    const link = await this.dial();
    this.fallSilent();
    this.sayResume(link, { flags: KEEP_SEAT | NEW_SEAT, ...fields });
    const welcome = await link.next();
    this.#takeSeat(welcome);
    this.#use(link);
    return welcome;
  }
}

// Exchanges a marker between a Holder and a stock (gasm) member, which proves that nothing else was sent.
export async function expectInTouch(holder, stock) {
  holder.send('10 aa');
  await stock.expect('10', holder.index, 'aa');
  stock.send('10 bb');
  await holder.expect('11 00', stock.index, 'bb');
}
