import { api } from './api.js';
import { field, form, h } from './dom.js';
import { MODES } from './games.js';

/** @type {import('./games.js').Settings} */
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

/**
 * Reads lines of "NAME VALUE", as the console's "set" takes them. The value is null if the line has none.
 * @param {string} text
 * @returns {[string, string | null][]}
 */
function readVariables(text) {
  const lines = text.split('\n').map((line) => line.trim().replace(/^set\s+/i, '')).filter(Boolean);
  return lines.map((line) => {
    const [name, value] = line.match(/^([^\s=]*)\s*=?\s*(.*)$/s)?.slice(1) ?? [];
    return [name, value ? value.replace(/^"(.*)"$/s, '$1') : null];
  });
}

/** @param {Record<string, string>} variables */
function writeVariables(variables) {
  const quoted = (/** @type {string} */ value) => (/^$|^[\s"=]|\s$/.test(value) ? `"${value}"` : value);
  return Object.entries(variables).map(([name, value]) => `${name} ${quoted(value)}`).join('\n');
}

/** @param {FormData} data */
function read(data) {
  const text = (/** @type {string} */ name) => String(data.get(name) ?? '');
  const each = (/** @type {string[]} */ names, /** @type {(name: string) => unknown} */ value) =>
    Object.fromEntries(names.map((name) => [name, value(name)]));
  return {
    members: {
      ...each(['name', 'password', 'adminUser', 'adminPassword'], text),
      ...each(['gameType', 'maxPlayers', 'port'], (name) => Number(text(name))),
      ...each(['private', 'clearPassword', 'clearAdminPassword'], (name) => data.has(name)),
    },
    lists: { maps: data.getAll('maps').map(String), voteOn: text('voteOn').split(/[\s,]+/).filter(Boolean) },
    variables: readVariables(text('cvars')),
  };
}

/** @typedef {ReturnType<typeof read>} Entered */

/**
 * Returns the variables that differ from `before`, with null for those that were removed.
 * @param {Entered['variables']} before
 * @param {Entered['variables']} after
 */
function changedVariables(before, after) {
  const [old, seen] = [new Map(before), new Set()];
  /** @type {Entered['variables']} */
  const changed = [];
  for (const [name, value] of after) {
    if (seen.has(name.toLowerCase())) throw new Error(`${name} is given twice. Remove one of its lines.`);
    seen.add(name.toLowerCase());
    if (old.get(name) === value) continue;
    if (value === null) throw new Error(`${name} needs a value. For an empty one, write "".`);
    changed.push([name, value]);
  }
  for (const [name] of before) if (!seen.has(name.toLowerCase())) changed.push([name, null]);
  return Object.fromEntries(changed);
}

/**
 * Returns only what the operator has changed. Another admin, a vote or the console may have changed the rest.
 * @param {Entered} before
 * @param {Entered} after
 * @param {typeof NEW} current the game's settings at this moment
 */
function editsOf(before, after, current) {
  const edits = Object.entries(after.members).filter(([name, value]) => before.members[name] !== value);
  for (const name of /** @type {const} */ (['maps', 'voteOn'])) {
    const added = after.lists[name].filter((item) => !before.lists[name].includes(item));
    const removed = before.lists[name].filter((item) => !after.lists[name].includes(item));
    const kept = current[name].filter((item) => !removed.includes(item));
    if (added.length + removed.length > 0) edits.push([name, [...new Set([...kept, ...added])]]);
  }
  const variables = changedVariables(before.variables, after.variables);
  if (Object.keys(variables).length > 0) edits.push(['cvars', variables]);
  return Object.fromEntries(edits);
}

/** @param {Entered} entered */
async function create({ members, lists, variables }) {
  const cvars = changedVariables([], variables);
  const game = await api('sessions', 'POST', { ...members, ...lists, cvars });
  location.hash = `#/games/${game.id}`;
  return `${game.status.name} has started on ${game.status.map}.`;
}

/**
 * @param {string} id
 * @param {Entered} before
 * @param {Entered} after
 */
async function edit(id, before, after) {
  /** @type {import('./games.js').Game} */
  const { settings, players } = await api(`sessions/${id}`);
  const edits = editsOf(before, after, settings);
  const hasEdits = Object.keys(edits).length > 0;
  if (hasEdits && players.length > 0 && !confirm('Save, and disconnect every player?')) return '';
  if (hasEdits) await api(`sessions/${id}`, 'PATCH', edits);
  location.hash = `#/games/${id}`;
  return hasEdits ? 'Saved. The game has restarted.' : 'Nothing was changed.';
}

/**
 * @param {string} [id] none for a new game
 * @returns {Promise<import('./api.js').Screen>}
 */
export async function gameFormScreen(id) {
  /** @type {[string[], typeof NEW]} */
  const [maps, old] =
    await Promise.all([api('maps'), id ? api(`sessions/${id}`).then((g) => g.settings) : NEW]);
  const save = (/** @type {FormData} */ data) => (id ? edit(id, initial, read(data)) : create(read(data)));
  const secret = (/** @type {boolean | undefined} */ isSet) =>
    ({ type: 'password', autocomplete: 'new-password', placeholder: isSet ? 'unchanged' : 'none' });
  const modes = MODES.map((mode, value) => h('option', { value, selected: value === old.gameType }, mode));
  const choices = [...new Set([...old.maps, ...maps])];
  const editor = form('form.card.stack', save,
    h('div.fields', {},
      field('Name', 'name', { value: old.name, required: true }),
      h('label', {}, 'Mode', h('select', { name: 'gameType' }, ...modes)),
      field('Most players', 'maxPlayers',
        { value: old.maxPlayers || NEW.maxPlayers, type: 'number', min: 1, max: 32, required: true }),
      field('Port, to be listed', 'port',
        { value: old.port || '', type: 'number', min: 1024, max: 65535, placeholder: 'none' }),
      field('Password', 'password', secret(old.hasPassword)),
      field('In-game admin', 'adminUser', { value: old.adminUser, placeholder: 'none' }),
      field("That admin's password", 'adminPassword', secret(old.hasAdminPassword)),
      field('Players may vote on', 'voteOn',
        { value: old.voteOn.join(' '), placeholder: 'such as changemap' })),
    checkbox('Keep it off the master list', 'private', old.private),
    old.hasPassword && checkbox('Remove the password', 'clearPassword', false),
    old.hasAdminPassword && checkbox("Remove the admin's password", 'clearAdminPassword', false),
    h('div', {}, h('h2', {}, 'Maps'), h('p.dim', {}, 'With none chosen, the server chooses.'),
      h('div.tiles', {}, ...choices.map((map) => checkbox(map, 'maps', old.maps.includes(map), map)))),
    h('label', {}, 'Variables, one on each line',
      h('textarea', { name: 'cvars', rows: 4, placeholder: 'sv_scoreLimit 30', spellcheck: 'false' },
        writeVariables(old.cvars))),
    h('div.row', {}, h('button.primary', {}, id ? 'Save and restart' : 'Create game'),
      h('a.button', { href: `#/games/${id ?? ''}` }, 'Cancel')));
  const initial = read(new FormData(/** @type {HTMLFormElement} */ (editor)));
  // The form needs no refresh, but this request renews a token that expires during editing.
  return { nodes: [h('h1', {}, id ? `Edit ${old.name}` : 'New game'), editor], refresh: () => api('me') };
}
