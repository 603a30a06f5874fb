// Tests WebSocket framing over both ws:// and wss://.
import assert from 'node:assert/strict';

import { DATA, MIB, assertBytes, bytes, pattern, range, u16, u32 } from './helpers/bytes.js';
import { bothSchemes } from './helpers/certificates.js';
import { expectQuiet } from './helpers/client.js';
import { frame, upgradeRequest } from './helpers/raw.js';
import { relayTestWith } from './helpers/relay.js';

const PROTOCOL_ERROR = 1002;
const BAD_TEXT = 1007;
const TOO_LARGE = 1009;

const NO_MASK = '00 00 00 00';

const BAD_UTF8 = {
  'a lone continuation byte': '80',
  'an overlong form of two bytes': 'c0 af',
  'an overlong form of three bytes': 'e0 9f bf',
  'an overlong form of four bytes': 'f0 8f bf bf',
  'the first surrogate': 'ed a0 80',
  'the last surrogate': 'ed bf bf',
  'a code point above U+10FFFF': 'f4 90 80 80',
  'five bytes': 'f8 88 80 80 80',
  'the byte ff': 'ff',
  'a character that is cut short': 'e2 82',
  'a character that is interrupted': 'e2 41 ac',
};
// The first and last code point of each valid UTF-8 range.
const GOOD_UTF8 = Buffer.from('\0\x7f\x80\u07ff\u0800\ud7ff\ue000\uffff\u{10000}\u{10ffff}');

// Splits a message into one frame per byte.
function fragments(opcode, payload) {
  const first = (i) => (i === 0 ? opcode : 0) | (i === payload.length - 1 ? 0x80 : 0);
  return [...payload].map((byte, i) => frame(first(i), byte));
}

const BREACHES = [
  ['unmasked frames', PROTOCOL_ERROR, {
    binary: bytes('82 02 10 aa'),
    text: bytes('81 01 41'),
    ping: bytes('89 00'),
    close: bytes('88 00'),
    continuation: bytes(frame(0x02, '10'), '80 01 aa'),
  }],
  ['reserved bits', PROTOCOL_ERROR, Object.fromEntries(range(7).flatMap((i) => [
    [`${i + 1} on data`, frame(0x82 | ((i + 1) << 4), '10 aa')],
    [`${i + 1} on a ping`, frame(0x89 | ((i + 1) << 4))],
  ]))],
  ['reserved opcodes', PROTOCOL_ERROR, Object.fromEntries(
    [3, 4, 5, 6, 7, 11, 12, 13, 14, 15].map((opcode) => [opcode, frame(0x80 | opcode, '10 aa')]))],
  ['fragments out of place', PROTOCOL_ERROR, {
    'a last continuation of nothing': frame(0x80, '10 aa'),
    'a continuation of nothing': frame(0x00, '10 aa'),
    'a continuation of a finished message': bytes(frame(0x01, '41'), frame(0x80, '41'), frame(0x80, '41')),
    'a message inside another': bytes(frame(0x02, '10 aa'), frame(0x82, '10 bb')),
    'text inside a message': bytes(frame(0x02, '10 aa'), frame(0x01, '41')),
  }],
  ['fragmented or long control frames', PROTOCOL_ERROR, {
    'a fragmented close': bytes(frame(0x08, '03'), frame(0x80, 'e8')),
    'a fragmented ping': frame(0x09),
    'a fragmented pong': frame(0x0a),
    'a long close': frame(0x88, u16(1000), Buffer.alloc(124, 'a')),
    'a long ping': frame(0x89, pattern(126)),
    'a long pong': frame(0x8a, pattern(126)),
  }],
  ['close codes that may not be sent', PROTOCOL_ERROR, {
    'half a code': frame(0x88, '03'),
    ...Object.fromEntries([0, 999, 1004, 1005, 1006, 1015, 1016, 1100, 2000, 2999, 5000, 65535].map(
      (code) => [code, frame(0x88, u16(code))])),
  }],
  ['lengths with the top bit set', PROTOCOL_ERROR, { binary: bytes('82 ff', u32(2 ** 31), u32(0), NO_MASK) }],
  ['oversized frames, by their header alone,', TOO_LARGE, {
    'one byte too many': bytes('82 ff', u32(0), u32(MIB + 1), NO_MASK),
    text: bytes('81 ff', u32(0), u32(MIB + 1), NO_MASK),
    '2^32 and 2': bytes('82 ff', u32(1), u32(2), NO_MASK),
    'a terabyte': bytes('82 ff', u32(256), u32(0), NO_MASK),
    'the largest continuation': bytes(frame(0x02, '10 aa'), '80 ff 7f ff ff ff ff ff ff ff', NO_MASK),
  }],
  ...Object.entries({
    'text messages': (text) => frame(0x81, text),
    'fragmented text messages': (text) => bytes(...fragments(0x01, text)),
    'close reasons': (text) => frame(0x88, u16(1000), text),
  }).map(([place, wrap]) => [`${place} with bad UTF-8`, BAD_TEXT, Object.fromEntries(
    Object.entries(BAD_UTF8).map(([name, text]) => [name, wrap(bytes(GOOD_UTF8, text))]))]),
];

// Joins a raw client as the room's third member.
async function seatRaw(relay, members) {
  const client = await relay.connectRaw();
  await client.upgrade('/room');
  await client.expect('82 03 01 02 03');
  for (const member of members) await member.expect('02 02');
  return client;
}

// Sends `input` between two messages, of which only the first may arrive.
async function expectClosedBy(relay, members, name, input, answer) {
  const client = await seatRaw(relay, members);
  client.write(bytes(frame(0x82, '10 01'), input, frame(0x82, '10 02')));
  assert.equal((await client.rest()).toString('hex'), answer.toString('hex'), name);
  client.destroy();
  for (const member of members) for (const message of ['10 02 01', '03 02']) await member.expect(message);
}

for (const [scheme, flags, setup] of bothSchemes()) {
  const roomTest = (name, body) => relayTestWith(flags, `${scheme}: ${name}`, async (relay) => {
    const members = await relay.gather('/room', '/room');
    await body(relay, members);
  }, setup);

  for (const [kind, code, cases] of BREACHES) {
    roomTest(`${kind} are closed with ${code}, and the room hears only LEAVE`, async (relay, members) => {
      for (const [name, input] of Object.entries(cases)) {
        await expectClosedBy(relay, members, name, input, bytes('88 02', u16(code)));
      }
      await expectQuiet(...members);
      const counter = code === TOO_LARGE ? 'message_too_large' : 'protocol_error';
      assert.equal((await relay.counters())[counter], Object.keys(cases).length);
    });
  }

  roomTest('every Close that may be sent is answered by one without a code', async (relay, members) => {
    const codes = [1000, 1001, 1002, 1003, 1007, 1008, 1009, 1010, 1011, 1012, 1013, 1014, 3000, 4000, 4999];
    const cases = {
      ...Object.fromEntries(codes.map((code) => [code, frame(0x88, u16(code))])),
      'no code': frame(0x88),
      'a reason': frame(0x88, u16(1000), GOOD_UTF8),
      'the longest reason': frame(0x88, u16(1000), Buffer.alloc(123, 'a')),
      'between fragments': bytes(frame(0x02, '10 aa'), frame(0x88), frame(0x80, 'bb')),
    };
    for (const [name, input] of Object.entries(cases)) {
      await expectClosedBy(relay, members, name, input, bytes('88 00'));
    }
    await relay.expectCounters({});
  });

  roomTest('a ping between fragments is answered before the message ends', async (relay, members) => {
    const client = await seatRaw(relay, members);
    for (const [i, part] of [frame(0x02), frame(0x00, DATA), frame(0x00), frame(0x00, 'aa bb')].entries()) {
      client.write(bytes(part, frame(0x8a, 'ee'), frame(0x89, pattern(122 + i))));
      await client.expect('8a', 122 + i, pattern(122 + i));
    }
    await expectQuiet(...members);
    client.write(frame(0x80));
    await members[0].expect('10 02 aa bb');
  });

  roomTest('good text may be split inside a character, around a ping that is no text', async (relay, all) => {
    const client = await seatRaw(relay, all);
    client.write(bytes(...fragments(0x01, GOOD_UTF8).map((part) => bytes(part, frame(0x89, 'ff')))));
    client.write(frame(0x82, '10 aa'));
    await client.expect(...range(GOOD_UTF8.length).map(() => '8a 01 ff'));
    await all[0].expect('10 02 aa');
  });

  roomTest('a message in 1,000 fragments is forwarded as one frame', async (relay, [a]) => {
    const reader = await seatRaw(relay, [a]);
    const writer = await relay.connectRaw();
    await writer.upgrade('/room');
    writer.write(bytes(...fragments(0x02, bytes(DATA, pattern(999)))));
    await reader.expect('82 02 02 03', '82 7e', u16(1001), '10 03', pattern(999));
  });

  roomTest('a whole visit may come one byte at a time', async (relay, [a, b]) => {
    const slow = await relay.connectRaw();
    const drip = async (...parts) => {
      for (const byte of bytes(...parts)) {
        slow.write(bytes(byte));
        // The round trip stops the relay from reading the bytes in one call.
        await b.ping();
      }
    };
    await drip(Buffer.from(upgradeRequest('/room')), frame(0x02, DATA, pattern(130)), frame(0x89, 'ee'));
    await drip('80 ff', u32(0), u32(0x10000), NO_MASK);
    slow.write(pattern(0x10000));
    await drip(frame(0x88, u16(1000), GOOD_UTF8));

    assert.equal(await slow.status(), 101);
    assertBytes(await slow.rest(), bytes('82 03 01 02 03', '8a 01 ee', '88 00'));
    await a.expect('02 02');
    await a.expect('10 02', pattern(130), pattern(0x10000));
    await a.expect('03 02');
  });
}
