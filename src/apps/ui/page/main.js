// Chooses the screen for relan's state, and handles the window as a whole.
import { showBanners } from './banners.js';
import { byId, confirmed, on, setText } from './dom.js';
import { showLibrary } from './library.js';
import { showRoom } from './room.js';
import { showConnecting, showStart } from './start.js';
import { ask, connect, openRoom, state } from './state.js';
import { listOf } from './wording.js';

let screen = '';

function show() {
  const room = openRoom();
  const before = screen;
  screen = room ? 'room' : state.room || state.start.failure ? 'connecting' : 'start';
  for (const id of ['app', 'menu', 'footer']) byId(id).hidden = false;
  for (const id of ['start', 'connecting', 'room']) byId(id).hidden = id !== screen;
  if (room) showRoom(room);
  else if (screen === 'start') showStart();
  else showConnecting();
  showBanners();
  showLibrary();
  byId('leave').hidden = byId('connection').hidden = !room;
  setText(byId('connection'), room?.failure ? 'Disconnected' : room?.is_up ? 'Connected' : 'Reconnecting…');
  byId('connection').classList.toggle('warn', !room?.is_up);
  const stays =
    'If you close this window, you stay in the room and your games go on. Start relan again to come back.';
  setText(byId('footer'), room && !room.failure ? stays : '');
  if (screen !== before) byId(`${screen}-title`).focus({ preventScroll: true });
}

function showEnd() {
  for (const id of ['app', 'menu', 'leave', 'footer', 'connection']) byId(id).hidden = true;
  for (const open of document.querySelectorAll('dialog')) open.close();
  let [title, text] = ['This window is out of date', 'Start relan again, and it opens a new window.'];
  if (state.start) [title, text] = ['relan has ended', 'To go on, close this window and start relan again.'];
  if (state.start?.is_quitting) [title, text] = ['You have quit relan', 'You can close this window.'];
  byId('ended').hidden = false;
  byId('ended-title').textContent = title;
  byId('ended-text').textContent = text;
  byId('ended-title').focus();
  if (state.start?.is_quitting) closeAppWindow();
}

// A tab stays, because closing the last one would close the player's browser.
function closeAppWindow() {
  if (matchMedia('(display-mode: standalone)').matches) close();
}

/**
 * Asks first if a game would end, or if friends are in the room.
 * @param {'leave' | 'quit'} action
 */
async function leave(action) {
  const room = openRoom();
  const games = room ? (room.games.length > 0 ? room.games.map(({ title }) => title) : room.running) : [];
  const effects = [
    games.length > 0 && `This ends ${listOf(games)}.`,
    room?.members.length &&
      (room.host === room.address ? 'A friend takes over as the host.' : 'Your friends stay in the room.'),
  ].filter(Boolean);
  const [title, yes] =
    action === 'quit' ? ['Quit relan, and leave the room?', 'Quit'] : ['Leave the room?', 'Leave'];
  if (effects.length === 0 || (await confirmed(title, effects.join(' '), yes))) await ask(action);
}

on('leave', () => leave('leave'));
on('quit', () => leave('quit'));

// A second start of relan opens a new window, because a page cannot raise its own. The old one then closes.
const windows = new BroadcastChannel('windows');
windows.onmessage = closeAppWindow;
if (location.hash) windows.postMessage('opened');

connect(show, showEnd);
