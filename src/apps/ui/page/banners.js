// What needs the player's attention: an invite from a link, problems, friends' games, and running games.
import { button, byId, element, showList } from './dom.js';
import { gameTile, offers, play } from './library.js';
import { enter } from './start.js';
import { ask, openRoom, state } from './state.js';
import { isHint, listOf, sentence } from './wording.js';

/**
 * @typedef {{type: 'link', invite: string, leaves: boolean}
 *   | {type: 'problem', number: number, text: string, output: string}
 *   | {type: 'hint' | 'lost', number: number, text: string}
 *   | {type: 'friends'} & import('./library.js').Offer
 *   | {type: 'running', differing: string[], rival: string} & import('./state.js').Running} Banner
 */

const HINT_SECONDS = 120; // for which a hint has a banner. The hint stays in the chat
/** @type {Set<string>} */
const dismissedHints = new Set();

/**
 * @param {string[]} names
 * @returns {HTMLElement | false}
 */
function versionWarning(names) {
  const text = `Your copy differs from that of ${listOf(names)}. If joining fails, get the same version.`;
  return names.length > 0 && element('small.differs', text);
}

/**
 * @param {import('./library.js').Offer} offer
 * @returns {HTMLElement}
 */
function friendsBanner({ title, game, names, differing, host }) {
  const own = state.library.find((one) => one.handle === game);
  return element(
    'div.banner',
    gameTile(game, title),
    element(
      'span.grow',
      `${listOf(names)} ${names.length === 1 ? 'is' : 'are'} playing `,
      element('b', element('bdi', title)),
      !own && element('small', 'This game is not in your library. If you have it, choose Add a game.'),
      Boolean(own && own.title !== title) &&
        element('small', `In your library, that seems to be ${own?.title}.`),
      versionWarning(differing),
    ),
    own
      ? button(
          'primary',
          host ? 'Join game' : 'Start yours',
          () => play(own, { isPlain: true }),
          `${host ? 'Join game' : 'Start yours'}: ${title}`,
        )
      : '',
  );
}

/**
 * @param {import('./state.js').Running & {differing: string[], rival: string}} running
 * @returns {HTMLElement}
 */
function runningBanner({ game, title, note, state: stage, can_stop: canStop, differing, rival }) {
  return element(
    'div.banner.running',
    gameTile(game, title),
    element(
      'span.grow',
      element('b', title),
      ` is ${stage}`,
      note && element('small', note),
      rival &&
        element(
          'small.differs',
          `${rival} hosts this game too. To play together, one of you chooses Stop, and then Join game.`,
        ),
      versionWarning(differing),
    ),
    canStop && button('', 'Stop', () => ask('stop', { game }), `Stop ${title}`),
  );
}

/**
 * @param {Banner} banner
 * @returns {HTMLElement}
 */
function render(banner) {
  if (banner.type === 'friends') return friendsBanner(banner);
  if (banner.type === 'running') return runningBanner(banner);
  if (banner.type === 'link') {
    const warning =
      'Join only if you know who sent it. The room’s players can reach the games that you start there.';
    return element(
      'div.banner',
      element(
        'span.grow',
        element('b', 'You have opened an invite'),
        element('small', warning),
        element('small.line', banner.invite),
      ),
      element(
        'span.row',
        button('', 'Ignore', () => ask('dismiss', { what: 'offer' })),
        button('primary', banner.leaves ? 'Leave this room and join' : 'Join this room', () =>
          enter('join', { invite: banner.invite }),
        ),
      ),
    );
  }
  if (banner.type === 'lost')
    return element('div.banner.problem', `${sentence(banner.text)} Your game goes on without the room.`);
  const output = banner.type === 'problem' && banner.output;
  const dismiss = () => {
    if (banner.type === 'problem') return ask('dismiss', { what: banner.number });
    dismissedHints.add(banner.text);
    return showBanners();
  };
  return element(
    `div.banner.${banner.type}`,
    element(
      'span.grow',
      sentence(banner.text),
      output && element('details', element('summary', 'What the game printed last'), element('pre', output)),
    ),
    button('', 'Dismiss', dismiss),
  );
}

export function showBanners() {
  const room = openRoom();
  const { offer, problems } = state.start;
  const running = room?.games ?? [];
  const friends = offers();
  const hint = room && state.log.filter(isHint).at(-1);
  /** @type {Banner[]} */
  const banners = [];
  if (room?.failure) banners.push({ type: 'lost', number: 0, text: room.failure });
  if (offer && offer !== room?.invite)
    banners.push({ type: 'link', invite: offer, leaves: Boolean(state.room) });
  for (const one of friends) {
    if (!running.some(({ game }) => game === one.game)) banners.push({ type: 'friends', ...one });
  }
  for (const one of running) {
    const same = friends.find(({ game }) => game === one.game);
    const rival = (one.role === 'host' && same?.hostName) || '';
    banners.push({ type: 'running', ...one, differing: same?.differing ?? [], rival });
  }
  for (const problem of [...problems].reverse()) banners.push({ type: 'problem', ...problem });
  if (hint && !dismissedHints.has(hint.text) && Date.now() / 1000 < hint.time + HINT_SECONDS) {
    banners.push({ type: 'hint', number: hint.number, text: hint.text });
  }
  showList(byId('banners'), banners, render);
}
