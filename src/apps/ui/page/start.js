// The screens before a room: hosting or joining, and the steps of connecting.
import { attempt, button, byId, confirmed, element, input, on, setText, showList } from './dom.js';
import { ask, state } from './state.js';
import { isHint, sentence } from './wording.js';

/** @returns {string} */
function savedName() {
  return state.start.settings.name || state.start.login_name;
}

async function saveName() {
  const name = input('name').value.trim();
  if (name !== savedName()) await ask('settings', { settings: { ...state.start.settings, name } });
  input('name').value = savedName();
}

/**
 * @param {string} action
 * @param {object} fields
 */
export async function enter(action, fields) {
  if (!byId('start').hidden) await saveName();
  await ask(action, fields);
  input('pasted').value = input('room-name').value = '';
  byId('host-error').textContent = byId('join-error').textContent = '';
}

/**
 * @param {{name: string, player: string}} room
 * @returns {HTMLElement}
 */
function savedRoom({ name }) {
  const forget = async () => {
    if (await confirmed(`Forget ${name}?`, 'To join this room again, you will need its invite.', 'Forget')) {
      await ask('forget_room', { room: name });
    }
  };
  return element(
    'li',
    element('b.grow.line', name),
    button('quiet.small', 'Forget', forget, `Forget the room ${name}`),
    button('', 'Open', () => enter('open', { room: name }), `Open the room ${name}`),
  );
}

export function showStart() {
  if (document.activeElement !== input('name')) input('name').value = savedName();
  byId('saved').hidden = state.start.rooms.length === 0;
  showList(byId('saved-rooms'), state.start.rooms, savedRoom);
}

export function showConnecting() {
  const { room, start, log } = state;
  const failure = room ? null : start.failure;
  const titles = {
    hosting: 'Opening your room…',
    joining: 'Joining…',
    leaving: 'Leaving the room…',
    open: '',
  };
  const failed = failure?.was_open ? 'You are out of the room' : 'That did not work';
  setText(byId('connecting-title'), room ? titles[room.state] : failed);
  const isOver = room?.state === 'leaving' || failure?.was_open;
  const first = room?.state === 'hosting' ? 'Setting up the room' : 'Connecting to the room';
  const steps = isOver
    ? []
    : [first, ...(failure?.steps ?? log).filter((line) => !isHint(line)).map((line) => sentence(line.text))];
  showList(byId('steps'), steps, (step) => element('li', step));
  byId('steps').className = failure ? 'failed' : 'busy';
  byId('steps').hidden = steps.length === 0;
  setText(byId('failure'), failure ? sentence(failure.text) : '');
  byId('back').hidden = !failure;
  // A removed player would only find the old room, which is empty.
  byId('retry').hidden = !failure || failure.text.includes('has removed you');
  byId('cancel').hidden = !room || room.state === 'leaving';
}

input('name').onchange = () => attempt(saveName);
on('host-form', () => enter('host', { room: input('room-name').value }), 'host-error');
on('join-form', () => enter('join', { invite: input('pasted').value }), 'join-error');
on('retry', () => ask('retry'));
on('back', () => ask('dismiss', { what: 'failure' }));
on('cancel', () => ask('leave'));

// An invite can be pasted anywhere on the first screen.
document.addEventListener('paste', (event) => {
  if (
    byId('start').hidden ||
    event.target instanceof HTMLInputElement ||
    document.querySelector('dialog[open]')
  )
    return;
  input('pasted').value = event.clipboardData?.getData('text') ?? '';
  input('pasted').focus();
  event.preventDefault();
});
