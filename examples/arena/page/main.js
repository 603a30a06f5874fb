// Starts the game in a room on the relay that served the page.
import { Controls } from './controls.js';
import { Painter } from './draw.js';
import { runGuest } from './js/index.js';
import { element, showBanner, showPanel } from './panel.js';
import { chooseRoom, randomBytes } from './room.js';

const SETTINGS = ['bot', 'players', 'seed', 'delay', 'rate', 'frames'];
const NAMES = ['Halley', 'Encke', 'Biela', 'Faye', 'Swift', 'Tuttle', 'Borrelly', 'Tempel', 'Holmes'];
const FRAME_MS = 1000 / 60;

const query = new URLSearchParams(location.search);
const canvas = /** @type {HTMLCanvasElement} */ (element('arena'));
const nameField = /** @type {HTMLInputElement} */ (element('name'));
const linkField = /** @type {HTMLInputElement} */ (element('link'));
const controls = new Controls(canvas, element('dash'));
const painter = new Painter(canvas);

/** @type {import('./js/relan.js').Guest | undefined} */
let guest;
let joining = Promise.resolve();
let steppedAt = 0;

/**
 * Ignores storage errors, because a browser may forbid storage.
 * @param {string} [name]
 */
function remember(name) {
  try {
    if (name) localStorage.setItem('comets.name', name);
    return localStorage.getItem('comets.name');
  } catch {
    return null;
  }
}

const room = chooseRoom(query);

async function leave() {
  const leaving = guest;
  guest = undefined;
  await leaving?.stop();
}

async function join() {
  if ('problem' in room) return showBanner('Cannot join this room', room.problem);
  linkField.value = room.link;
  await leave();
  const [name, number] = randomBytes(2);
  nameField.value = nameField.value.trim() || `${NAMES[name % NAMES.length]} ${10 + number % 90}`;
  const settings = Object.fromEntries(SETTINGS.map((key) => [key, query.get(key) ?? '']));
  let said = '';
  try {
    guest = await runGuest(new URL('arena.wasm', import.meta.url), {
      params: { ...settings, relan_url: room.invite, name: nameField.value },
      log: (line) => console.log((said = line)),
      imports: { arena: { pad: () => controls.read(), stepped: () => void (steppedAt = performance.now()) } },
    });
  } catch (error) {
    showBanner('The game did not start', said || String(error), true);
    return;
  }
  guest.ended.then((ending) => {
    if (ending.reason !== 'trap') return;
    guest = undefined;
    showBanner('The game has crashed', String(ending.error), true);
  });
}

function rejoin() {
  joining = joining.then(join);
}

/**
 * @param {WebAssembly.Exports} exports
 * @returns {import('./view.js').View}
 */
function readView(exports) {
  const start = /** @type {() => number} */ (exports.arena_view)();
  const bytes = new Uint8Array(/** @type {WebAssembly.Memory} */ (exports.memory).buffer, start);
  return JSON.parse(new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0))));
}

// A hidden tab is not painted, but each message from the room still advances its game.
function paint() {
  requestAnimationFrame(paint);
  if (!guest) return;
  const view = readView(guest.exports);
  painter.paint(view, Math.min(1, (performance.now() - steppedAt) / FRAME_MS));
  showPanel(view);
  const own = view.comets.find((comet) => comet.slot === view.slot);
  if (own) controls.comet = painter.locate(own.place);
}

element('copy').addEventListener('click', async () => {
  linkField.select();
  // navigator.clipboard exists only on pages from https or localhost.
  const copied = await navigator.clipboard?.writeText(linkField.value).then(() => true, () => false);
  if (copied || document.execCommand('copy')) element('copy').textContent = 'Copied';
});
nameField.addEventListener('change', () => {
  remember(nameField.value.trim());
  nameField.blur();
  rejoin();
});
element('again').addEventListener('click', rejoin);
// Leave when frozen: a frozen page would stall the other players for as long as it stayed a member.
document.addEventListener('freeze', leave);
document.addEventListener('resume', rejoin);
// Changing only the part after '#' does not load the page again.
addEventListener('hashchange', () => location.reload());
addEventListener('pageshow', (event) => event.persisted && !('onresume' in document) && rejoin());

nameField.value = (query.get('name') ?? remember() ?? '').slice(0, nameField.maxLength);
rejoin();
paint();
