// Shows the screen that the URL names, and refreshes it periodically.
import { Refused, api } from './api.js';
import { button, byId, card, h, tell } from './dom.js';
import { gameFormScreen } from './game-form.js';
import { gameScreen, gamesScreen } from './games.js';
import { overviewScreen } from './overview.js';
import { auditScreen, bansScreen } from './records.js';
import { roomScreen, roomsScreen } from './rooms.js';
import { finishSignIn, renew, signInScreen } from './sign-in.js';

/** @typedef {import('./api.js').Screen} Screen */

const REFRESH_MS = 2000;
const TABS = { '': 'Overview', rooms: 'Rooms', games: 'Games', bans: 'Bans', audit: 'Audit' };

/** @type {{ key: string, screen: Screen } | undefined} */
let shown;

/**
 * @param {string[]} place the segments of the URL's hash
 * @returns {Screen | Promise<Screen>}
 */
function screenAt([tab, id, action]) {
  if (tab === 'rooms') return id ? roomScreen(id) : roomsScreen();
  if (tab === 'games' && id === 'new') return gameFormScreen();
  if (tab === 'games' && id) return action === 'edit' ? gameFormScreen(id) : gameScreen(id);
  if (tab === 'games') return gamesScreen();
  if (tab === 'bans') return bansScreen();
  return tab === 'audit' ? auditScreen() : overviewScreen();
}

/** @param {string} [current] the open tab; absent if the user is not signed in */
async function showHeader(current) {
  const links = Object.entries(current === undefined ? {} : TABS).map(([tab, label]) =>
    h('a', { href: `#/${tab}`, 'aria-current': tab === current && 'page' }, label));
  byId('nav').replaceChildren(...links);
  if (current === undefined) return byId('#who').replaceChildren();
  const signOut = button('Sign out', async () => sessionStorage.clear());
  // Show the sign-out button first, in case the token cannot be verified now.
  const name = h('span.dim', {});
  byId('#who').replaceChildren(h('div.row', {}, name, signOut));
  name.textContent = (await api('me')).who;
}

async function show() {
  const isSignedIn = sessionStorage.getItem('token') !== null;
  const key = isSignedIn ? location.hash : 'sign in';
  if (shown?.key === key) return shown.screen.refresh?.();
  const place = location.hash.split('/').slice(1).map(encodeURIComponent);
  await showHeader(isSignedIn ? place[0] ?? '' : undefined);
  const screen = await (isSignedIn ? screenAt(place) : signInScreen());
  await screen.refresh?.();
  byId('main').replaceChildren(...screen.nodes);
  shown = { key, screen };
}

/** @param {unknown} error */
async function handle(error) {
  if (error instanceof Refused && error.status === 401) return renew().catch(tell).then(refresh);
  if (error instanceof Refused && error.status === 404) {
    shown = undefined;
    return byId('main').replaceChildren(card('', h('p', {}, error.message)));
  }
  byId('#trouble').textContent = `${error instanceof Error ? error.message : error} Trying again.`;
  byId('#trouble').hidden = false;
}

let isBusy = false;
let isWanted = false; // a refresh was requested while another ran

// Refreshes never overlap, so an old response cannot overwrite a newer one.
function refresh() {
  isWanted = isBusy;
  if (isBusy) return;
  isBusy = true;
  show().then(() => void (byId('#trouble').hidden = true), handle).finally(() => {
    isBusy = false;
    if (isWanted) refresh();
  });
}

await finishSignIn().catch(tell);
for (const event of ['hashchange', 'refresh', 'visibilitychange']) addEventListener(event, refresh);
setInterval(() => document.hidden || refresh(), REFRESH_MS);
refresh();
