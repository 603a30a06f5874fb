// The room: its invite, its members and its chat.
import { button, byId, confirmed, copyOnClick, element, input, on, setText, showList, tile } from './dom.js';
import { ask, state } from './state.js';
import { isHint, isStep, listOf, sentence } from './wording.js';

/** @typedef {import('./state.js').Member} Member */
/**
 * @typedef {{name: string, role: string, address: string, playing: string, away: boolean,
 *   removable: string}} Row
 */

/**
 * @param {Member} member
 * @returns {string}
 */
export function nameOf(member) {
  return member.name ?? member.address;
}

/**
 * @param {Member} member
 * @returns {string}
 */
function describeLink(member) {
  if (member.away) return 'reconnecting';
  const path = member.path === 'direct' ? 'direct' : 'relayed';
  if (member.round_trip_us === null) return path;
  return `${member.round_trip_us < 1000 ? '<1' : Math.round(member.round_trip_us / 1000)} ms · ${path}`;
}

/**
 * @param {Row} row
 * @returns {HTMLElement}
 */
function memberRow({ name, role, playing, away, removable }) {
  const remove = async () => {
    const text = 'The room gets a new invite, so that this player cannot come back. Everyone else stays.';
    if (await confirmed(`Remove ${name}?`, text, 'Remove')) await ask('remove', { member: removable });
  };
  return element(
    away ? 'li.away' : 'li',
    tile(name),
    element(
      'span.grow',
      element('span.line', element('bdi', element('b', name)), role && element('span.dim', ` ${role}`)),
      element('small.link'),
      playing && element('small.line.playing', `Playing ${playing}`),
    ),
    removable && button('quiet.small', 'Remove', remove, `Remove ${name}`),
  );
}

/** @param {import('./state.js').OpenRoom} room */
function showMembers(room) {
  const isHost = room.host === room.address;
  const own = room.games.length > 0 ? room.games.map((game) => game.title) : room.running;
  /** @type {Row[]} */
  const rows = room.members.map((member) => ({
    name: nameOf(member),
    role: [member.address === room.host && 'host', !member.reads_chat && room.encrypted && 'no chat']
      .filter(Boolean)
      .join(', '),
    address: member.address,
    playing: listOf(member.games.map((game) => game.title)),
    away: member.away,
    removable: isHost ? (member.name ? member.host_name : member.address) : '',
  }));
  const role = isHost ? 'you, host' : 'you';
  rows.unshift({ name: room.name, role, address: '', playing: listOf(own), away: false, removable: '' });
  showList(byId('members'), rows, memberRow);
  // The ping changes often, and must not replace a row that has the focus.
  const links = [
    room.address ?? '',
    ...room.members.map((member) => `${member.address} · ${describeLink(member)}`),
  ];
  byId('members')
    .querySelectorAll('.link')
    .forEach((place, index) => setText(place, links[index]));
  setText(byId('players-title'), rows.length === 1 ? 'Waiting for your friends' : `${rows.length} players`);
}

/**
 * @param {import('./state.js').Line} line
 * @returns {HTMLElement}
 */
function logLine(line) {
  const made =
    line.event === 'chat'
      ? element(
          line.own ? 'p.own' : 'p',
          element('b', element('bdi', line.name ?? ''), ':'),
          element('bdi', line.text),
        )
      : element(isHint(line) ? 'p.notice.hint' : 'p.notice', sentence(line.text));
  made.title = new Date(1000 * line.time).toLocaleTimeString();
  return made;
}

/** @param {import('./state.js').OpenRoom} room */
export function showRoom(room) {
  const isHost = room.host === room.address;
  const host = room.members.find((member) => member.address === room.host);
  setText(
    byId('room-title'),
    room.room_name || (isHost ? 'Your room' : host ? `${nameOf(host)}’s room` : 'The room'),
  );
  if (input('invite').value !== room.invite) input('invite').value = room.invite;
  byId('new-invite').hidden = !isHost;
  byId('inviting').hidden = byId('players').hidden = Boolean(room.failure);
  showMembers(room);
  setText(
    byId('chat-note'),
    room.encrypted ? 'end-to-end encrypted' : 'is off, because this room is not encrypted',
  );
  input('message').disabled = input('send').disabled = !room.encrypted || Boolean(room.failure);
  const log = byId('log');
  const isAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 30;
  showList(
    log,
    state.log.filter((line) => !isStep(line)),
    logLine,
  );
  if (isAtEnd) log.scrollTop = log.scrollHeight;
}

copyOnClick('invite', 'copy');
on('new-invite', async () => {
  const text = 'The old invite stops working. The players who are here stay.';
  if (await confirmed('Replace the invite?', text, 'Replace')) await ask('new_invite');
});
on('chat-form', async () => {
  const text = input('message').value;
  input('message').value = '';
  await ask('chat', { text }).catch((error) => {
    input('message').value ||= text;
    throw error;
  });
  byId('log').scrollTop = byId('log').scrollHeight;
});
