// Runs the game in a room on the relay that served the page, and joins again whenever the match is lost.
import { Controls } from './controls.js';
import { Painter } from './draw.js';
import { runGuest } from './js/index.js';
import { ENDED, JOINING, element, showPanel, showTrouble } from './panel.js';
import { recallPlayer, rememberName } from './player.js';
import { chooseRoom } from './room.js';
import { SERVER_DOWN, troubleOf } from './troubles.js';

/** @typedef {import('./troubles.js').Trouble} Trouble */

const SETTINGS = ['bot', 'players', 'seed', 'delay', 'rate', 'frames'];
const FRAME_MS = 1000 / 60;
// The wait before joining again doubles from the first value to the second.
const [FIRST_RETRY_MS, LAST_RETRY_MS] = [1000, 5000];
const NEWS_MS = 6000;
const FEEDBACK_MS = 2500;

const query = new URLSearchParams(location.search);
const canvas = /** @type {HTMLCanvasElement} */ (element('arena'));
const nameField = /** @type {HTMLInputElement} */ (element('name'));
const linkField = /** @type {HTMLInputElement} */ (element('link'));
const controls = new Controls(canvas, element('dash'));
const painter = new Painter(canvas);
const room = chooseRoom(query);
const params = {
  ...Object.fromEntries(SETTINGS.map((key) => [key, query.get(key) ?? ''])),
  ...recallPlayer(query, nameField.maxLength),
  relan_url: 'invite' in room ? room.invite : '',
};

/** @type {ArrayBuffer | undefined} Kept, so that joining again needs no download. */
let program;
/** @type {import('./js/relan.js').Guest | undefined} */
let guest;
/** @type {Trouble | undefined} Stays on the screen until the page is in a match again. */
let trouble;
/** @type {number | undefined} When to join again, or 0 while the page is joining. */
let retryAt;
let retryMs = FIRST_RETRY_MS;
let news = { text: '', until: 0 };
let joining = Promise.resolve();
let steppedAt = 0;

/** @param {Trouble} reason */
function report(reason) {
  trouble = { news: trouble?.news, ...reason };
  retryAt = reason.next === 'retry' ? performance.now() + retryMs : undefined;
  retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
}

async function leave() {
  const leaving = guest;
  guest = undefined;
  await leaving?.stop();
}

async function download() {
  const response = await fetch(new URL('arena.wasm', import.meta.url));
  return response.ok ? response.arrayBuffer() : undefined;
}

async function join() {
  if ('problem' in room) {
    document.body.classList.add('roomless');
    const detail = room.problem;
    return report({ headline: 'Cannot join this room', detail, next: 'nothing', elsewhere: true });
  }
  linkField.value = room.link;
  await leave();
  program ??= await download().catch(() => undefined);
  if (!program) return report(SERVER_DOWN);
  let said = '';
  try {
    guest = await runGuest(program, {
      params,
      log: (line) => console.log((said = line)),
      imports: { arena: { pad: () => controls.read(), stepped: () => void (steppedAt = performance.now()) } },
    });
  } catch (error) {
    const detail = said || String(error);
    return report({ headline: 'The game did not start', detail, next: 'button', elsewhere: true });
  }
  guest.ended.then((ending) => {
    if (ending.reason !== 'trap') return;
    guest = undefined;
    report({ headline: 'The game has crashed', detail: String(ending.error), next: 'button' });
  });
}

function rejoin() {
  retryAt = 0;
  joining = joining.then(join);
}

/**
 * @param {WebAssembly.Exports} exports
 * @returns {import('./view.js').View}
 */
function readView(exports) {
  const start = /** @type {() => number} */ (exports.arena_view)();
  const bytes = new Uint8Array(/** @type {WebAssembly.Memory} */ (exports.memory).buffer, start);
  /** @type {import('./view.js').View} */
  const view = JSON.parse(new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0))));
  // The drone may still fly in the player's slot until the player's first frame.
  if (view.comets.some((comet) => comet.drone && comet.slot === view.slot)) view.slot = -1;
  return view;
}

/** @param {import('./view.js').View} view */
function showMatch(view) {
  if (trouble?.news) news = { text: trouble.news, until: performance.now() + NEWS_MS };
  trouble = retryAt = undefined;
  if (view.slot >= 0) retryMs = FIRST_RETRY_MS;
  painter.paint(view, Math.min(1, (performance.now() - steppedAt) / FRAME_MS));
  showPanel(view, performance.now() < news.until ? news.text : '');
  const own = view.comets.find((comet) => comet.slot === view.slot);
  if (own) controls.comet = painter.locate(own.place);
}

// A hidden tab is not painted, but each message from the room still advances its game. It joins again only
// once it is visible.
function paint() {
  requestAnimationFrame(paint);
  const view = guest && readView(guest.exports);
  if (view?.state === ENDED) {
    if (view.failureCode === 0) showMatch(view);
    leave();
    joining = joining.then(async () => report(await troubleOf(view)));
  } else if (view && !(trouble && view.state === JOINING)) {
    showMatch(view);
  }
  if (retryAt && performance.now() >= retryAt) rejoin();
  if (trouble) showTrouble(trouble, retryAt && Math.max(1, retryAt - performance.now()));
}

/**
 * Shows `text` in an element for a moment.
 * @param {string} id
 * @param {string} text
 */
function flash(id, text, afterwards = '') {
  element(id).textContent = text;
  setTimeout(() => (element(id).textContent = afterwards), FEEDBACK_MS);
}

element('copy').addEventListener('click', async () => {
  linkField.select();
  // navigator.clipboard exists only on pages from https or localhost.
  const copied = await navigator.clipboard?.writeText(linkField.value).then(() => true, () => false);
  flash('copy', copied || document.execCommand('copy') ? 'Copied' : 'Cannot copy', 'Copy');
});
nameField.addEventListener('change', () => {
  const name = nameField.value.trim();
  nameField.value = params.name = name || params.name;
  nameField.blur();
  flash('saved', name ? 'Saved' : 'A name cannot be empty');
  rememberName(params.name);
  /** @type {(() => void) | undefined} */ (guest?.exports.arena_rename)?.();
});
element('again').addEventListener('click', rejoin);
// Leave when frozen, so that the other players need not wait for this page to be dropped.
document.addEventListener('freeze', leave);
document.addEventListener('resume', rejoin);
// Changing only the part after '#' does not load the page again.
addEventListener('hashchange', () => location.reload());
addEventListener('pageshow', (event) => event.persisted && !('onresume' in document) && rejoin());

nameField.value = params.name;
rejoin();
paint();
