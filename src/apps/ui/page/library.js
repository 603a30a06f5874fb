// The list of games, and starting one.
import { editGame, explainSteam } from './dialogs.js';
import { button, byId, element, input, setText, showList, tile, toast } from './dom.js';
import { nameOf } from './room.js';
import { ask, openRoom, state } from './state.js';

/**
 * @typedef {import('./state.js').Game} Game
 * @typedef {{title: string, game: string, names: string[], differing: string[], host: string,
 *   hostName: string}} Offer a game that friends are playing. `host` is the address to join, or empty.
 *   `hostName` is set if that member has said that it hosts
 */

const KINDS = { native: '', windows: 'Wine', dos: 'DOS', steam: '' };
const collator = new Intl.Collator(undefined, { numeric: true });
/** @type {Map<string, number>} when each game had last been played as the page opened */
const playedAtFirst = new Map();
/** @type {unknown[]} */
let shown = [];

/** @returns {Offer[]} */
export function offers() {
  /** @type {Map<string, Offer>} */
  const all = new Map();
  for (const member of openRoom()?.failure ? [] : (openRoom()?.members ?? [])) {
    for (const { title, role, game, differs } of member.games) {
      // A program that we do not know may be no game.
      if (!game && role === 'unknown') continue;
      const offer = all.get(game || title) ?? {
        title,
        game,
        names: [],
        differing: [],
        host: '',
        hostName: '',
      };
      all.set(game || title, offer);
      offer.names.push(nameOf(member));
      if (differs) offer.differing.push(nameOf(member));
      const hasProfile = state.library.find((one) => one.handle === game)?.has_profile;
      if (!hasProfile || offer.hostName) continue;
      if (role === 'host') offer.hostName = nameOf(member);
      if (role === 'host' || (role === 'unknown' && !offer.host)) offer.host = member.address;
    }
  }
  return [...all.values()];
}

/**
 * Joins the friend who hosts the game. If nobody does, hosts the game.
 * @param {Game} game
 * @param {{isSetUp?: boolean, isPlain?: boolean}} [how] whether Steam has the launch options, and whether
 *   not to host
 */
export async function play(game, { isSetUp = game.has_steam_option, isPlain = false } = {}) {
  if (game.kind === 'steam' && !isSetUp) return explainSteam(game);
  if (!openRoom()) return toast('Host or join a room first. Then click a game to start it there.');
  const offer = offers().find((one) => one.game === game.handle);
  return ask('play', { game: game.handle, host: offer?.host ?? '', is_plain: isPlain });
}

/**
 * @param {string} handle
 * @param {string} title
 * @returns {HTMLElement}
 */
export function gameTile(handle, title) {
  return tile(title, handle && state.start.icons + handle);
}

/**
 * @param {{handle: string, title: string, detail: string, action: string}} card
 * @returns {HTMLElement}
 */
function gameCard({ handle, title, detail, action }) {
  const game = () => /** @type {Game} */ (state.library.find((one) => one.handle === handle));
  const second = element(
    'small.line',
    action && element('span.action', action),
    action && detail && ' · ',
    detail,
  );
  const start = button('game', gameTile(handle, title), () => play(game()), action && `${action} ${title}`);
  start.append(element('span.grow', element('span.title', title), second));
  start.title = title;
  const edit = () => (game().kind === 'steam' ? explainSteam(game()) : editGame(game()));
  return element('li', start, button('more', '⋯', edit, `Options of ${title}`));
}

/**
 * @param {string} text
 * @returns {string}
 */
function folded(text) {
  return text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();
}

/**
 * The order stays as it is while the page is open, so that no game moves from under the pointer.
 * @param {Game} one
 * @param {Game} other
 * @returns {number}
 */
function compare(one, other) {
  const [first, second] = [one, other].map(({ handle }) => playedAtFirst.get(handle) ?? 0);
  const rank = (/** @type {Game} */ game) => Number(game.has_profile || game.is_added);
  return second - first || rank(other) - rank(one) || collator.compare(one.title, other.title);
}

export function showLibrary() {
  const { library, start } = state;
  const room = openRoom();
  const running = room?.games.map(({ game }) => game) ?? [];
  const joinable = offers()
    .filter(({ host }) => host)
    .map(({ game }) => game);
  const filter = folded(input('filter').value.trim());
  const inputs = [library, JSON.stringify([Boolean(room), running, joinable, filter, start.is_searching])];
  if (inputs.every((one, index) => one === shown[index])) return;
  shown = inputs;
  for (const { handle, played } of library) if (!playedAtFirst.has(handle)) playedAtFirst.set(handle, played);
  /** @param {Game} game */
  const actionOf = (game) => {
    if (!room) return '';
    if (running.includes(game.handle)) return 'Running';
    if (joinable.includes(game.handle)) return 'Join';
    return game.has_profile ? 'Host' : 'Start';
  };
  const cards = library
    .filter(({ title }) => folded(title).includes(filter))
    .sort(compare)
    .map((game) => ({
      handle: game.handle,
      title: game.title,
      detail: [
        game.source,
        KINDS[game.kind],
        game.is_added && 'Added',
        game.joins_directly && !room && 'One-click join',
      ]
        .filter(Boolean)
        .join(' · '),
      action: actionOf(game),
    }));
  showList(byId('games'), cards, gameCard);
  setText(byId('count'), library.length > 0 ? String(library.length) : '');
  let note = filter
    ? 'No game matches your search.'
    : 'relan has found no games on this computer. Choose Add a game, and pick its program.';
  if (start.is_searching) note = 'Searching for games…';
  setText(byId('library-note'), cards.length === 0 ? note : '');
}

input('filter').oninput = showLibrary;
