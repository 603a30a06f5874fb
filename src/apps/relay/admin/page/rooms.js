import { api } from './api.js';
import { button, bytes, card, h, table, update } from './dom.js';

/** @typedef {import('./api.js').Room} Room */

const MAX_SHOWN = 200;
const PLAIN = 'Not encrypted. Anyone who knows its name can join.';
const ENCRYPTED = 'Encrypted. Joining needs the invite, which this server does not have. "Sent" omits UDP.';

/** @returns {import('./api.js').Screen} */
export function roomsScreen() {
  const live = h('section.card');
  const oninput = () => dispatchEvent(new Event('refresh'));
  const label = 'Find by id, name or address';
  const search = h('input', { type: 'search', placeholder: label, 'aria-label': label, oninput });
  const refresh = async () => {
    /** @type {Room[]} */
    const rooms = await api('rooms');
    const wanted = /** @type {HTMLInputElement} */ (search).value.trim();
    const found = rooms.filter((room) =>
      [room.id, room.name, ...room.members.map((member) => member.remote)].some((s) => s?.includes(wanted)));
    const rows = found.slice(0, MAX_SHOWN).map((room) => [
      h('a', { href: `#/rooms/${room.id}` }, h('code', {}, room.id.slice(0, 8))),
      room.encrypted ? 'yes' : 'no',
      room.members.length,
      bytes(room.members.reduce((sum, member) => sum + member.received, 0)),
      room.node,
    ]);
    update(live,
      table(['Room', 'Encrypted', 'Members', 'Sent', 'Node'], rows,
        'No rooms. One appears when its first member joins.'),
      h('p.dim', { hidden: found.length <= MAX_SHOWN }, `And ${found.length - MAX_SHOWN} more.`));
  };
  return { nodes: [h('div.row', {}, h('h1', {}, 'Rooms'), search), live], refresh };
}

/**
 * @param {Room} room
 * @param {import('./api.js').Member} member
 */
function memberRow(room, member) {
  const name = `10.0.0.${member.index + 1}`;
  const kick = () => api(`rooms/${room.id}/members/${member.index}/kick`, 'POST');
  const ban = () => api('bans', 'POST', { ip: member.remote, name: `of room ${room.id.slice(0, 8)}` });
  return [
    name + (member.away ? ' (away)' : ''), member.remote, bytes(member.received), bytes(member.waiting),
    // 'data-of' keeps update() from reusing a button for another address's row.
    h('div.row', { 'data-of': member.remote },
      button('Kick', kick, `Kick ${name}?`),
      member.remote && button('Ban', ban, `Ban ${member.remote} from every room and game?`)),
  ];
}

/**
 * @param {string} id
 * @returns {import('./api.js').Screen}
 */
export function roomScreen(id) {
  const live = h('div.stack');
  const close = async () => {
    await api(`rooms/${id}`, 'DELETE');
    location.hash = '#/rooms';
  };
  const refresh = async () => {
    /** @type {Room} */
    const room = await api(`rooms/${id}`);
    const rows = room.members.map((member) => memberRow(room, member));
    update(live,
      h('div.row', {}, h('h1', {}, `Room ${id.slice(0, 8)}`),
        button('Close room', close, 'Close this room for all its members?')),
      card('Members', table(['Member', 'From', 'Sent', 'Waiting', ''], rows, '')),
      card('', h('p', {}, `On ${room.node}. ${room.encrypted ? ENCRYPTED : PLAIN}`),
        h('p', {}, button('Show its name', async () => room.name))));
  };
  return { nodes: [live], refresh };
}
