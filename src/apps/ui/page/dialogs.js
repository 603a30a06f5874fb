// The dialogs: settings, adding and editing a game, and Steam's steps.
import { attempt, button, byId, confirmed, copyOnClick, dialog, element, input, on, toast } from './dom.js';
import { play } from './library.js';
import { ask, openRoom, state } from './state.js';

/** @typedef {import('./state.js').Game} Game */

/** @type {Game} the one in the editor or in Steam's steps */
let chosen;
let parentFolder = '';

/** @returns {HTMLInputElement[]} */
function settingFields() {
  return [...byId('settings-form').querySelectorAll('input')];
}

function openSettings() {
  const { settings, version, folder } = state.start;
  for (const field of settingFields()) {
    const value = settings[/** @type {keyof typeof settings} */ (field.name)];
    if (typeof value === 'boolean') field.checked = value;
    else field.value = value;
  }
  byId('about').textContent = `relan ${version}. Your settings, library and profiles are in ${folder}.`;
  byId('settings-error').textContent = '';
  dialog('settings').showModal();
}

async function saveSettings() {
  const fields = settingFields().map((field) => [
    field.name,
    field.type === 'checkbox' ? field.checked : field.value,
  ]);
  await ask('settings', { settings: { ...state.start.settings, ...Object.fromEntries(fields) } });
  dialog('settings').close();
}

/** @param {string} path */
async function addGame(path) {
  const { game } = await ask('add', { path });
  dialog('browser').close();
  editGame(/** @type {Game} */ (state.library.find(({ handle }) => handle === game)));
}

/** @param {string} path */
async function browse(path) {
  /** @type {{file?: string, path: string, parent: string, places: string[], is_cut: boolean,
   *   entries: {name: string, path: string, is_folder: boolean}[]}} */
  const folder = await ask('browse', { path });
  if (folder.file) return addGame(folder.file);
  const go = (/** @type {string} */ place) => () => attempt(() => browse(place), 'browser-error');
  input('path').value = folder.path;
  input('path').scrollLeft = input('path').scrollWidth;
  parentFolder = folder.parent;
  input('up').disabled = !folder.parent;
  const label = (/** @type {string} */ place) => place.split(/[/\\]/).filter(Boolean).at(-1) ?? 'Computer';
  byId('places').replaceChildren(
    ...folder.places.map((place, index) => button('small', index === 0 ? 'Home' : label(place), go(place))),
  );
  folder.entries.sort(
    (one, other) => Number(one.is_folder) - Number(other.is_folder) || one.name.localeCompare(other.name),
  );
  const rows = folder.entries.map(({ name, path: place, is_folder: isFolder }) =>
    element(
      'li',
      button(
        isFolder ? 'folder' : '',
        element('span.line', name),
        go(place),
        `${isFolder ? 'Open the folder' : 'Add'} ${name}`,
      ),
    ),
  );
  if (rows.length === 0) rows.push(element('li', element('p.dim', 'This folder has no programs.')));
  if (folder.is_cut)
    rows.push(element('li', element('p.dim', 'This folder has more. Type the program’s path above.')));
  byId('files').replaceChildren(...rows);
  byId('files').scrollTop = 0;
  return byId('files').focus();
}

/** @param {string} path */
function openBrowser(path) {
  const kinds = state.start.is_windows ? 'a Windows or a DOS program' : 'a Linux, Windows or DOS program';
  byId('browser-note').textContent = `Choose the file that starts the game: ${kinds}.`;
  dialog('browser').showModal();
  return attempt(() => browse(path), 'browser-error');
}

/** @param {Game} game */
export function editGame(game) {
  chosen = game;
  const how = {
    native: '',
    steam: '',
    windows: ' (runs in Wine)',
    dos: ' (runs in DOSBox, with IPX connected to the room)',
  };
  byId('editor-title').textContent = game.title;
  byId('editor-program').textContent = game.program + how[game.kind];
  input('game-title').value = game.title;
  input('game-arguments').value = game.arguments;
  input('game-folder').value = game.folder;
  byId('editor-note').hidden = !game.joins_directly;
  byId('start-plain').hidden = !game.joins_directly || !openRoom();
  byId('forget-game').hidden = !game.is_edited;
  byId('forget-game').textContent = game.is_added ? 'Remove from library' : 'Undo my changes';
  byId('editor-error').textContent = '';
  dialog('editor').showModal();
}

async function saveGame() {
  const [title, words, folder] = ['title', 'arguments', 'folder'].map(
    (field) => input(`game-${field}`).value,
  );
  const isSame = title === chosen.title && words === chosen.arguments && folder === chosen.folder;
  if (!isSame) await ask('edit', { game: chosen.handle, title, arguments: words, folder });
}

async function forgetGame() {
  const text = 'The game’s own files stay where they are.';
  if (chosen.is_added && !(await confirmed(`Remove ${chosen.title}?`, text, 'Remove'))) return;
  await ask('forget_game', { game: chosen.handle });
  dialog('editor').close();
}

/** @param {Game} game */
export function explainSteam(game) {
  chosen = game;
  const { is_windows: isWindows, steam_option: option } = state.start;
  byId('steam-title').textContent = `${game.title} and Steam`;
  byId('steam-flatpak').hidden = isWindows;
  input('steam-option').value = option;
  byId('steam-next').hidden = !openRoom();
  dialog('steam').showModal();
}

for (const closer of document.querySelectorAll('[data-closes]')) {
  closer.addEventListener('click', () => closer.closest('dialog')?.close());
}
on('open-settings', openSettings);
on('settings-form', saveSettings, 'settings-error');
on(
  'search-again',
  async () => {
    await saveSettings();
    await ask('search');
    toast('relan is searching for games.');
  },
  'settings-error',
);
on('add-game', () => openBrowser(''));
on(
  'path-form',
  () =>
    browse(
      input('path')
        .value.trim()
        .replace(/^"(.*)"$/, '$1'),
    ),
  'browser-error',
);
on('up', () => browse(parentFolder), 'browser-error');
on('editor-form', () => saveGame().then(() => dialog('editor').close()), 'editor-error');
on('forget-game', forgetGame, 'editor-error');
on(
  'start-plain',
  async () => {
    await saveGame();
    await ask('play', { game: chosen.handle, is_plain: true });
    dialog('editor').close();
  },
  'editor-error',
);
copyOnClick('steam-option', 'copy-option');
on('steam-next', () => {
  dialog('steam').close();
  return play(chosen, { isSetUp: true });
});
