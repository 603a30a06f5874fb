import { api } from './api.js';
import { focusOn, h, table, update, when } from './dom.js';
import { searchBox } from './search.js';

/**
 * @typedef {{ id: number, at: string, who: string, action: string, session?: string, game?: string,
 *   detail?: string }} Entry
 */

const PAGE_SIZE = 100;

/**
 * Databases have entries whose detail is a room's whole id and a member's index, which no screen shows.
 * @param {Entry} entry
 */
function detailOf({ action, detail = '' }) {
  const [, room, index] = detail.match(/^([0-9a-f]{8})[0-9a-f]{8}(?: (\d+))?$/) ?? [];
  if (!room || !['kick member', 'close room'].includes(action)) return detail;
  return index ? `10.0.0.${Number(index) + 1} in room ${room}` : `room ${room}`;
}

/** @returns {import('./api.js').Screen} */
export function auditScreen() {
  const live = h('section.card');
  /** @type {number[]} For each page that has been turned, the id of its oldest entry. */
  let turned = [];
  const search = searchBox('Find in the log', () => (turned = []));
  const pager = (/** @type {string} */ label, /** @type {number[]} */ pages) => {
    const onclick = () => {
      turned = pages;
      scrollTo(0, 0);
      focusOn(live);
      dispatchEvent(new Event('refresh'));
    };
    return h('button', { type: 'button', onclick }, label);
  };
  const refresh = async () => {
    const [find, pages] = [search.value.trim(), turned];
    // One entry more than is shown tells whether there is an older page.
    const query = new URLSearchParams({ find, limit: String(PAGE_SIZE + 1) });
    if (pages.length > 0) query.set('before', String(pages.at(-1)));
    /** @type {Entry[]} */
    const entries = (await api(`audit?${query}`)).reverse();
    const rows = entries.slice(0, PAGE_SIZE).map((entry) => [
      h('span', { 'data-of': entry.id }, when(entry.at)),
      entry.who, entry.action, entry.game ?? entry.session, detailOf(entry),
    ]);
    update(live,
      table(['When', 'Who', 'Action', 'Game', 'Detail'], rows,
        find ? `No entry matches "${find}".` : 'Nothing has been changed yet.'),
      h('div.row.pages', { hidden: pages.length === 0 && entries.length <= PAGE_SIZE },
        h('span.dim', {}, `Page ${pages.length + 1}`),
        pages.length > 0 && pager('Newer', pages.slice(0, -1)),
        entries.length > PAGE_SIZE && pager('Older', [...pages, entries[PAGE_SIZE - 1].id])));
  };
  return { nodes: [h('div.row', {}, h('h1', {}, 'Audit log'), search), live], refresh };
}
