// Builds and compares the bytes of relay messages.
import assert from 'node:assert/strict';

export const KIB = 1024;
export const MIB = 1024 * KIB;

export const WELCOME = 0x01;
export const JOIN = 0x02;
export const LEAVE = 0x03;
export const ACK = 0x05;
export const RESUME = 0x06;
export const AWAY = 0x07;
export const BACK = 0x08;
export const DATA = 0x10;
export const EXTENDED_DATA = 0x11;

export const ORDERED = 0;
export const DATAGRAM = 1;
export const BULK = 2;
export const EVERYONE = 0xff;

// Concatenates bytes, buffers and hex strings: bytes('10 01', index, payload).
export function bytes(...parts) {
  return Buffer.concat(parts.map((part) => {
    if (typeof part === 'number') return Buffer.of(part);
    if (typeof part !== 'string') return part;
    assert.match(part, /^([0-9a-f]{2} ?)*$/);
    return Buffer.from(part.replaceAll(' ', ''), 'hex');
  }));
}

export function u16(number) {
  return bytes(number >> 8, number & 0xff);
}

export function u32(number) {
  return bytes(u16(number >>> 16), u16(number & 0xffff));
}

export function range(length) {
  return Array.from({ length }, (_, i) => i);
}

// The period is prime, so a misplaced chunk or a misaligned mask changes the result.
export function pattern(size) {
  return Buffer.alloc(size, Buffer.from(range(251)));
}

// Returns a payload that starts with its sequence number.
export function numbered(number, size = 4) {
  const payload = pattern(size);
  payload.writeUInt32BE(number);
  return payload;
}

export function brief(buffer) {
  const start = buffer.toString('hex', 0, 48).replace(/(..)(?=.)/g, '$1 ');
  return `[${start}] (${buffer.length} bytes)`;
}

// Replaces deepEqual, which takes minutes to diff megabyte buffers.
export function assertBytes(actual, expected) {
  if (!actual.equals(expected)) assert.fail(`expected ${brief(expected)}, got ${brief(actual)}`);
}
