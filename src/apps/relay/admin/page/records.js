// The screens for bans and for the audit log.
import { api } from './api.js';
import { button, field, form, h, table, update, when } from './dom.js';

/** @typedef {Record<string, string>} Entry */

const MAX_SHOWN = 500;

/** @returns {import('./api.js').Screen} */
export function bansScreen() {
  const live = h('section.card');
  const label = 'Find a ban';
  const oninput = () => dispatchEvent(new Event('refresh'));
  const search = h('input', { type: 'search', placeholder: label, 'aria-label': label, oninput });
  const add = form('form.card.stack', async (data, element) => {
    await api('bans', 'POST', { ip: data.get('ip'), mac: data.get('mac'), name: data.get('name') });
    element.reset();
  }, h('div.fields', {},
    field('Address or network', 'ip', { placeholder: '192.0.2.0/24' }),
    field('MAC, for Babo Violent', 'mac'),
    field('Name or reason', 'name')),
  h('div', {}, h('button.primary', {}, 'Add ban')));
  const refresh = async () => {
    /** @type {Entry[]} */
    const bans = await api('bans');
    const wanted = /** @type {HTMLInputElement} */ (search).value.trim();
    const found = bans.filter((ban) => [ban.name, ban.ip, ban.mac].some((text) => text?.includes(wanted)));
    const rows = found.reverse().slice(0, MAX_SHOWN).map((ban) => [
      ban.name, ban.ip, ban.mac, when(ban.at), ban.by,
      // 'data-of' keeps update() from reusing a button for another ban's row.
      h('div.row', { 'data-of': ban.id }, button('Lift', () => api(`bans/${ban.id}`, 'DELETE'))),
    ]);
    update(live,
      table(['Name', 'Address', 'MAC', 'Since', 'By', ''], rows, 'No bans.'),
      h('p.dim', { hidden: found.length <= MAX_SHOWN }, `And ${found.length - MAX_SHOWN} older ones.`));
  };
  return { nodes: [h('div.row', {}, h('h1', {}, 'Bans'), search), add, live], refresh };
}

/** @returns {import('./api.js').Screen} */
export function auditScreen() {
  const live = h('section.card');
  const refresh = async () => {
    /** @type {Entry[]} */
    const entries = await api('audit');
    const rows = entries.reverse().map((one) => [when(one.at), one.who, one.action, one.session, one.detail]);
    update(live, table(['When', 'Who', 'Action', 'Game', 'Detail'], rows, 'Nothing has been changed yet.'));
  };
  return { nodes: [h('h1', {}, 'Audit log'), live], refresh };
}
