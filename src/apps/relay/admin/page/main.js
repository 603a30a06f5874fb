// Shows the screen that the URL names, and refreshes it periodically.
import { Refused, api, sentence, signOut } from './api.js';
import { auditScreen } from './audit.js';
import { bansScreen } from './bans.js';
import { button, byId, card, focusOn, h, tell } from './dom.js';
import { markAge, markFresh, markTrouble, showBanner } from './freshness.js';
import { gameFormScreen } from './game-form.js';
import { gameScreen, gamesScreen } from './games.js';
import { overviewScreen } from './overview.js';
import { roomScreen, roomsScreen } from './rooms.js';
import { finishSignIn, renew, signInScreen } from './sign-in.js';

/** @typedef {import('./api.js').Screen} Screen */

const REFRESH_MS = 2000;
const PATIENCE_MS = 3000; // for a refresh, before the page says that the server does not answer
const SIGN_IN = 'sign in';
const TABS = { '': 'Overview', rooms: 'Rooms', games: 'Games', bans: 'Bans', audit: 'Audit' };

/**
 * @typedef {object} Visit One stay on one screen. The responses to an earlier visit are ignored.
 * @property {string} key the URL's hash, or SIGN_IN
 * @property {Screen} [screen] set once the screen is shown
 * @property {boolean} [isMissing] the screen says that its room or game does not exist
 * @property {boolean} [isBusy] a refresh runs; refreshes never overlap, so responses keep their order
 * @property {boolean} [isWanted] another refresh was requested meanwhile
 */

/** @type {Visit | undefined} */
let current;
let isRenewing = false;

/**
 * @param {string[]} place the segments of the URL's hash
 * @returns {Screen | Promise<Screen>}
 */
function screenAt([tab, id, action]) {
  if (tab === 'rooms') return id ? roomScreen(id) : roomsScreen();
  if (tab === 'games' && id === '~new') return gameFormScreen();
  if (tab === 'games' && id) return action === 'edit' ? gameFormScreen(id) : gameScreen(id);
  if (tab === 'games') return gamesScreen();
  if (tab === 'bans') return bansScreen();
  return tab === 'audit' ? auditScreen() : overviewScreen();
}

/** @param {string} key */
const placeOf = (key) => key.split('/').slice(1).map(encodeURIComponent);

async function leave() {
  signOut();
  isRenewing = false;
  history.replaceState(null, '', location.pathname);
  refresh();
  tell('Signed out.');
}

/**
 * Clears the previous screen at once, whether or not the server answers.
 * @param {string} key
 */
function begin(key) {
  const isSignedIn = key !== SIGN_IN;
  const open = placeOf(key)[0] ?? '';
  const links = Object.entries(isSignedIn ? TABS : {}).map(([tab, label]) =>
    h('a', { href: `#/${tab}`, 'aria-current': tab === open && 'page' }, label));
  byId('nav').replaceChildren(...links);
  if (!isSignedIn) {
    byId('#who').replaceChildren();
    showBanner('#warning', '');
  } else if (!byId('#who').hasChildNodes()) {
    byId('#who').append(h('div.row', {}, h('span.dim'), button('Sign out', leave)));
  }
  show([h('p.dim', {}, 'Loading…')]);
  markFresh();
  return { key };
}

/**
 * Replaces the screen, and starts it at its top for the eye and for the keyboard.
 * @param {Node[]} nodes
 */
function show(nodes) {
  const main = byId('main');
  main.replaceChildren(...nodes);
  const heading = main.querySelector('h1');
  document.title = heading ? `${heading.textContent} – relan admin` : 'relan admin';
  scrollTo(0, 0);
  focusOn(main.querySelector('[autofocus]') ?? heading ?? main);
}

/** @param {Visit} visit */
async function load(visit) {
  const isSignedIn = visit.key !== SIGN_IN;
  if (isSignedIn) {
    const { who, warning } = await api('me');
    if (visit !== current) return;
    byId('#who span').textContent = who;
    showBanner('#warning', warning ? sentence(warning) : '');
  }
  const screen = visit.screen ?? (await (isSignedIn ? screenAt(placeOf(visit.key)) : signInScreen()));
  await screen.refresh?.();
  if (visit !== current) return;
  if (!visit.screen) show(screen.nodes);
  Object.assign(visit, { screen, isMissing: false });
  markFresh(isSignedIn ? new Date() : undefined);
}

/**
 * @param {Visit} visit
 * @param {unknown} error
 */
async function handle(visit, error) {
  if (visit !== current) return;
  const status = error instanceof Refused ? error.status : 0;
  const message = error instanceof Error ? error.message : String(error);
  if (status === 401) {
    isRenewing = true;
    await renew().catch((failure) => visit === current && tell(failure));
    isRenewing = false;
    // Without a new token, the sign-in screen is due at once.
    if (sessionStorage.getItem('token') === null) refresh();
  } else if (status === 404) {
    const back = h('a', { href: `#/${placeOf(visit.key)[0]}` }, 'Back to the list');
    if (!visit.isMissing) show([h('h1', {}, 'Not found'), card('', h('p', {}, message), h('p', {}, back))]);
    Object.assign(visit, { screen: undefined, isMissing: true });
    markFresh();
  } else {
    markTrouble(message);
  }
}

function refresh() {
  markAge();
  if (isRenewing) return;
  const key = sessionStorage.getItem('token') === null ? SIGN_IN : location.hash;
  /** @type {Visit} */
  const visit = (current = current?.key === key ? current : begin(key));
  visit.isWanted = visit.isBusy;
  if (visit.isBusy) return;
  visit.isBusy = true;
  const slow = setTimeout(() => visit === current && markTrouble('The server does not answer.'), PATIENCE_MS);
  load(visit).finally(() => clearTimeout(slow)).catch((error) => handle(visit, error)).finally(() => {
    visit.isBusy = false;
    if (visit.isWanted && visit === current) refresh();
  });
}

history.scrollRestoration = 'manual';
await finishSignIn().catch(tell);
for (const event of ['hashchange', 'refresh', 'visibilitychange']) addEventListener(event, refresh);
setInterval(() => document.hidden || refresh(), REFRESH_MS);
refresh();
