import { api } from './api.js';
import { button, field, form, h, table, update, when } from './dom.js';
import { matcher, searchBox } from './search.js';

/** @typedef {import('./api.js').Ban} Ban */

const MAX_SHOWN = 500;

/** @param {Ban} ban */
const targetOf = (ban) => [ban.ip, ban.mac].filter(Boolean).join(' and ');

/** @param {Ban} ban the API's answer to a new ban */
export function banNews(ban) {
  if (!ban.existed) return `Banned ${targetOf(ban)}.`;
  return `${targetOf(ban)} was already banned, as "${ban.name}". Nothing was changed.`;
}

/**
 * @param {FormData} data
 * @param {HTMLFormElement} element
 */
async function addBan(data, element) {
  const [ip, mac, name] = ['ip', 'mac', 'name'].map((key) => String(data.get(key)));
  if (ip.includes('/') && !confirm(`Ban the whole network ${ip}, and remove everyone in it?`)) return '';
  const ban = await api('bans', 'POST', { ip, mac, name });
  element.reset();
  return banNews(ban);
}

/** @param {Ban} ban */
function banRow(ban) {
  const lift = async () => {
    await api(`bans/${encodeURIComponent(ban.id)}`, 'DELETE');
    return `Lifted the ban on ${targetOf(ban)}.`;
  };
  const question = `Lift the ban on ${targetOf(ban)} (${ban.name})?`;
  return [
    ban.name, ban.ip, ban.mac, when(ban.at), ban.by,
    h('div.row', { 'data-of': ban.id }, button('Lift', lift, question)),
  ];
}

/** @returns {import('./api.js').Screen} */
export function bansScreen() {
  const live = h('section.card');
  const search = searchBox('Find a ban');
  const add = form('form.card.stack', addBan,
    h('div.fields', {},
      field('Address or network', 'ip', { placeholder: '192.0.2.0/24' }),
      field('MAC, for Babo Violent', 'mac'),
      field('Name or reason', 'name')),
    h('div', {}, h('button.primary', {}, 'Add ban')));
  const refresh = async () => {
    /** @type {Ban[]} */
    const bans = await api('bans');
    const matches = matcher(search.value);
    const found = bans.filter(({ name, ip, mac }) => matches({ texts: [name], addresses: [ip], mac }));
    const rows = found.reverse().slice(0, MAX_SHOWN).map(banRow);
    const more = found.length - MAX_SHOWN;
    update(live,
      table(['Name', 'Address', 'MAC', 'Since', 'By', ''], rows,
        bans.length > 0 ? `No ban matches "${search.value.trim()}".` : 'No bans.'),
      h('p.dim', { hidden: more <= 0 }, `And ${more} older ones. Search to find them.`));
  };
  // The search box stands next to the list, so that a phone shows both at once.
  return { nodes: [h('h1', {}, 'Bans'), add, search, live], refresh };
}
