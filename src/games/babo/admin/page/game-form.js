import { api } from './api.js';
import { field, form, h } from './dom.js';
import { MODES } from './games.js';

/** @type {import('./api.js').Settings} */
const NEW = {
  name: '', gameType: 0, maxPlayers: 16, port: 0, maps: [], cvars: {}, adminUser: '', voteOn: [],
  private: false,
};

/**
 * @param {string} label
 * @param {string} name
 * @param {boolean} checked
 * @param {string} [value]
 */
function checkbox(label, name, checked, value) {
  return h('label.row', {}, h('input', { type: 'checkbox', name, checked, value }), label);
}

/** @param {FormData} data */
function read(data) {
  const text = (/** @type {string} */ name) => String(data.get(name) ?? '');
  const lines = text('cvars').split('\n').map((line) => line.trim().replace(/^set\s+/i, '')).filter(Boolean);
  const each = (/** @type {string[]} */ names, /** @type {(name: string) => unknown} */ value) =>
    Object.fromEntries(names.map((name) => [name, value(name)]));
  return {
    ...each(['name', 'password', 'adminUser', 'adminPassword'], text),
    ...each(['gameType', 'maxPlayers', 'port'], (name) => Number(text(name))),
    ...each(['private', 'clearPassword', 'clearAdminPassword'], (name) => data.has(name)),
    maps: data.getAll('maps'),
    voteOn: text('voteOn').split(/[\s,]+/).filter(Boolean),
    cvars: Object.fromEntries(lines.map((line) => line.match(/^([^\s=]*)[\s=]*(.*)$/s)?.slice(1) ?? [])),
  };
}

/**
 * @param {string} [id] none for a new game
 * @returns {Promise<import('./api.js').Screen>}
 */
export async function gameFormScreen(id) {
  /** @type {[string[], typeof NEW]} */
  const [maps, old] =
    await Promise.all([api('maps'), id ? api(`sessions/${id}`).then((g) => g.settings) : NEW]);
  const save = async (/** @type {FormData} */ data) => {
    const game = await api(id ? `sessions/${id}` : 'sessions', id ? 'PUT' : 'POST', read(data));
    location.hash = `#/games/${game.id}`;
  };
  const secret = (/** @type {boolean | undefined} */ isSet) =>
    ({ type: 'password', autocomplete: 'new-password', placeholder: isSet ? 'unchanged' : 'none' });
  const modes = MODES.map((mode, value) => h('option', { value, selected: value === old.gameType }, mode));
  const variables = Object.entries(old.cvars).map((pair) => pair.join(' ')).join('\n');
  const choices = [...new Set([...old.maps, ...maps])];
  const editor = form('form.card.stack', save,
    h('div.fields', {},
      field('Name', 'name', { value: old.name, required: true, maxlength: 63 }),
      h('label', {}, 'Mode', h('select', { name: 'gameType' }, ...modes)),
      field('Most players', 'maxPlayers', { value: old.maxPlayers, type: 'number', min: 1, max: 32 }),
      field('Port, to be listed', 'port',
        { value: old.port || '', type: 'number', min: 1024, max: 65535, placeholder: 'none' }),
      field('Password', 'password', { ...secret(old.hasPassword), maxlength: 15 }),
      field('In-game admin', 'adminUser', { value: old.adminUser, placeholder: 'none' }),
      field("That admin's password", 'adminPassword', secret(old.hasAdminPassword)),
      field('Players may vote on', 'voteOn',
        { value: old.voteOn.join(' '), placeholder: 'changemap kickid' })),
    checkbox('Keep it off the master list', 'private', old.private),
    old.hasPassword && checkbox('Remove the password', 'clearPassword', false),
    old.hasAdminPassword && checkbox("Remove the admin's password", 'clearAdminPassword', false),
    h('div', {}, h('h2', {}, 'Maps'), h('p.dim', {}, 'With none chosen, the server chooses.'),
      h('div.tiles', {}, ...choices.map((map) => checkbox(map, 'maps', old.maps.includes(map), map)))),
    h('label', {}, 'Variables, one on each line',
      h('textarea', { name: 'cvars', rows: 4, placeholder: 'sv_scoreLimit 30' }, variables)),
    h('div.row', {}, h('button.primary', {}, id ? 'Save and restart' : 'Create game'),
      h('a.button', { href: `#/games/${id ?? ''}` }, 'Cancel')));
  // The form needs no refresh, but this request renews a token that expires during editing.
  return { nodes: [h('h1', {}, id ? `Edit ${old.name}` : 'New game'), editor], refresh: () => api('me') };
}
