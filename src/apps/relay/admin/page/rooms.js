import { api, signOutSignal } from './api.js';
import { banNews } from './bans.js';
import { button, bytes, card, h, table, tell, update } from './dom.js';
import { matcher, searchBox } from './search.js';

/** @typedef {import('./api.js').Room} Room */
/** @typedef {{ id: string, node: string, state: string }} Order */

const MAX_SHOWN = 200;
const ORDER_POLL_MS = 500;
const PLAIN = 'Not encrypted. Anyone who knows its name can join.';
const ENCRYPTED = 'Encrypted. Joining needs the invite, which this server does not have. "Sent" omits UDP.';

/** @param {Order[]} orders */
const nodesOf = (orders) => orders.map(({ node }) => `node ${node}`).join(' and ');

/** @returns {import('./api.js').Screen} */
export function roomsScreen() {
  const live = h('section.card');
  const search = searchBox('Find by id, name or address');
  const refresh = async () => {
    /** @type {Room[]} */
    const rooms = await api('rooms');
    const matches = matcher(search.value);
    const found = rooms.filter(({ id, name, members }) =>
      matches({ texts: [id, name], addresses: members.map((member) => member.remote) }));
    const rows = found.slice(0, MAX_SHOWN).map((room) => [
      h('a', { href: `#/rooms/${room.id}`, 'data-of': room.id }, h('code', {}, room.id.slice(0, 8))),
      room.encrypted ? 'yes' : 'no',
      room.members.length,
      bytes(room.members.reduce((sum, member) => sum + member.received, 0)),
      room.node,
    ]);
    const more = found.length - MAX_SHOWN;
    update(live,
      table(['Room', 'Encrypted', 'Members', 'Sent', 'Node'], rows, rooms.length > 0
        ? `No room matches "${search.value.trim()}".`
        : 'No rooms. One appears when its first member joins.'),
      h('p.dim', { hidden: more <= 0 }, `And ${more} more. Search to find them.`));
  };
  return { nodes: [h('div.row', {}, h('h1', {}, 'Rooms'), search), live], refresh };
}

/**
 * Waits for the outcomes of orders that were passed to other nodes, and shows the result. The server ends
 * every order within five minutes. Signing out ends the wait.
 * @param {Order[]} orders
 * @param {string} what the action, as in "kick 10.0.0.2"
 * @param {string} done the news of success
 */
async function followOrders(orders, what, done) {
  const signedOut = signOutSignal();
  for (const order of orders) {
    while (order.state === 'pending') {
      await new Promise((resolve) => setTimeout(resolve, ORDER_POLL_MS));
      if (signedOut.aborted) return;
      order.state = await api(`orders/${order.id}`).then(
        ({ state }) => state, (error) => (error.status === 404 ? 'unanswered' : 'pending'));
      if (signedOut.aborted) return;
    }
  }
  const silent = orders.find(({ state }) => state === 'unanswered');
  if (silent) tell(new Error(`Node ${silent.node} did not confirm the order to ${what}.`));
  else if (orders.some(({ state }) => state === 'done')) tell(done);
  else tell(new Error(`Could not ${what}: nobody was left to remove on ${nodesOf(orders)}.`));
  dispatchEvent(new Event('refresh'));
}

/**
 * Kicks a member or closes a room, and returns the news.
 * @param {string} path
 * @param {string} method
 * @param {string} what as for followOrders()
 * @param {string} done
 */
async function dismiss(path, method, what, done) {
  const order = await api(path, method);
  if (!order?.state) return done;
  const orders = [order, ...(order.others ?? [])];
  followOrders(orders, what, done);
  return `Waiting for ${nodesOf(orders)} to ${what}. The outcome will show here and in the audit log.`;
}

/**
 * @param {Room} room
 * @param {import('./api.js').Member} member
 */
function memberRow(room, member) {
  const name = `10.0.0.${member.index + 1}`;
  const path = `rooms/${room.id}/members/${member.id}`;
  const kick = () => dismiss(`${path}/kick`, 'POST', `kick ${name}`, `Kicked ${name}.`);
  const ban = async () => banNews(await api(`${path}/ban`, 'POST'));
  const who = member.remote ? `${name} (${member.remote})` : name;
  return [
    name + (member.away ? ' (away)' : ''), member.remote, bytes(member.received), bytes(member.waiting),
    h('div.row', { 'data-of': member.id },
      button('Kick', kick, `Kick ${who}?`),
      member.remote && button('Ban', ban, `Ban ${who} and all at that address from every room and game?`)),
  ];
}

/**
 * @param {string} id
 * @returns {import('./api.js').Screen}
 */
export function roomScreen(id) {
  const live = h('div.stack');
  const label = `room ${id.slice(0, 8)}`;
  let showsName = false;
  const toggleName = async () => {
    showsName = !showsName;
    return '';
  };
  const close = async () => {
    const news = await dismiss(`rooms/${id}`, 'DELETE', `close ${label}`, `Closed ${label}.`);
    location.hash = '#/rooms';
    return news;
  };
  const refresh = async () => {
    /** @type {Room} */
    const room = await api(`rooms/${id}`);
    const rows = room.members.map((member) => memberRow(room, member));
    update(live,
      h('div.row', {}, h('h1', {}, `Room ${id.slice(0, 8)}`),
        button('Close room', close, `Close ${label}, and remove all its members?`)),
      h('p.bad', { hidden: !room.stale }, room.stale &&
        `Node ${room.node} is out of reach, so this is its last report. A kick waits for that node.`),
      h(room.stale ? 'section.card.stale' : 'section.card', {}, h('h2', {}, 'Members'),
        table(['Member', 'From', 'Sent', 'Waiting', ''], rows, '')),
      card('', h('p', {}, `On ${room.node}. ${room.encrypted ? ENCRYPTED : PLAIN}`),
        h('p.row', {}, button(showsName ? 'Hide its name' : 'Show its name', toggleName),
          showsName && h('code', {}, room.name))));
  };
  return { nodes: [live], refresh };
}
