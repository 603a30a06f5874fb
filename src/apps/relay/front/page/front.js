// Builds the visitor's command from the page's address. The script makes no request, so an invite's code,
// which is in the fragment, stays in the browser.

/** @typedef {{ view: string, command?: string }} Offer what the page shows, and the command to copy */

// What the server knows. Its `view` comes from the path and the query alone.
const server = { ...document.body.dataset };

// A keyed room's code, with the signature of a relay's token, and then the query of the relay's URL.
const CODE = /^[0-9a-z]{38,}(-[0-9a-z]+)?(\/?\?.+)?/i;
const BARE_WORD = /^[\w./:-]+$/;
// What sh, fish, cmd and PowerShell all read as text between double quotes.
const QUOTABLE_WORD = /^([\w./:[\]?=&+,;@~*()'#-]|%[0-9a-f]{2})+$/i;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} view
 * @param {string} start the command's words before `url`
 * @param {string} url
 * @returns {Offer}
 */
function offer(view, start, url) {
  if (!QUOTABLE_WORD.test(url)) return { view: 'unsafe' };
  return { view, command: `${start} ${BARE_WORD.test(url) ? url : `"${url}"`} -- GAME` };
}

/**
 * Returns the code without what chat programs add, or undefined if the fragment is not a code.
 * @param {string} fragment
 */
function codeIn(fragment) {
  const code = CODE.exec(fragment)?.[0];
  if (code?.includes('?')) return code;
  try {
    const text = decodeURIComponent(fragment).replace(/[\s\p{Cf}]/gu, '').replace(/[^\p{L}\p{N}]+$/u, '');
    return CODE.exec(text)?.[0] === text ? text : undefined;
  } catch {
    return undefined; // a '%' that encodes nothing
  }
}

// A proxy may serve the relay's front page at /PREFIX, without the slash.
function folder() {
  return location.pathname.replace(/\/?$/, '/');
}

/** @returns {Offer} */
function readAddress() {
  if (server.view === 'sent' || server.view === 'keyless') return { view: server.view };
  const origin = `${location.protocol === 'https:' ? 's' : ''}://${location.host}`;
  if (location.hash) {
    const code = codeIn(location.hash.slice(1));
    return code ? offer('keyed', 'relan join', `relan${origin}${folder()}${code}`) : { view: 'damaged' };
  }
  if (server.view === 'room') {
    return offer('room', 'relan join', `ws${origin}${location.pathname}${location.search}`);
  }
  const start = server.token === 'true' ? 'relan host --token TOKEN --relay' : 'relan host --relay';
  return offer('front', start, `ws${origin}${folder().slice(0, -1)}`);
}

function show() {
  const { view, command = '' } = readAddress();
  document.body.dataset.view = view;
  document.title = `${document.querySelector(`h1[data-for~="${view}"]`)?.textContent} · relan`;
  byId('command').textContent = command;
  byId('steps').hidden = !command;
  byId('copied').textContent = '';
}

/**
 * Browsers offer navigator.clipboard only over HTTPS, so plain HTTP needs the older way.
 * @returns {Promise<boolean>} whether the command was copied
 */
async function copyCommand() {
  try {
    await navigator.clipboard.writeText(byId('command').textContent ?? '');
    return true;
  } catch {
    getSelection()?.selectAllChildren(byId('command'));
    return document.execCommand('copy');
  }
}

function showLinks() {
  // The relay's root is as many folders up as the path that reached the server has.
  const up = '../'.repeat(Math.max(Number(server.depth) - 1, 0));
  const root = new URL(`./${up}`, location.origin + (server.view === 'front' ? folder() : location.pathname));
  byId('play').setAttribute('href', `${root}play`);
  byId('admin').setAttribute('href', `${root}admin/`);
  byId('game').hidden = server.play !== 'true';
  byId('operator').hidden = server.admin !== 'true';
  byId('token').hidden = server.token !== 'true';
}

byId('copy').addEventListener('click', async () => {
  const isCopied = await copyCommand();
  byId('copied').classList.toggle('failed', !isCopied);
  byId('copied').textContent =
    isCopied ? 'Copied.' : 'Your browser did not allow copying. The command is selected: copy it yourself.';
});
addEventListener('hashchange', show);
showLinks();
show();
