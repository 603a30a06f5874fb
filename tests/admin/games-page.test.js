// Tests the admin page's screens for games in Chromium, at a desktop's and a phone's size. RELAN_SCREENSHOTS
// names a folder for screenshots.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import { after, test } from 'node:test';

import { chromium } from 'playwright-core';

import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { startProgram } from '../relay/helpers/program.js';
import { BINARY } from '../relay/helpers/relay.js';
import { PATIENCE_MS, eventually } from '../relay/helpers/wait.js';
import { seatPlayer } from './helpers/player.js';
import { TOKEN, WITH_TOKEN, newFolder, startServer } from './helpers/server.js';

enterOwnNetwork();

const SIZES = { desktop: { width: 1100, height: 760 }, phone: { width: 360, height: 740 } };

// The server's state is on a small disk of its own, which one test fills.
const [scripts, data] = [newFolder(), newFolder()];
fs.writeFileSync(`${scripts}/new.cfg`, 'set sv_gameName Scripted\nset sv_gameTimeLimit 0\n');
const mount = 'mount -t tmpfs -o size=512k none "$0" && exec "$@"';
const server = await startServer({ after }, [...WITH_TOKEN, '--data', data, '--babo', `${scripts}/new.cfg`],
  { command: ['unshare', '--mount', 'sh', '-c', mount, data, BINARY, 'serve'] });
const executablePath = process.env.CHROMIUM ?? execSync('command -v chromium').toString().trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

const press = (within, name) => within.getByRole('button', { name, exact: true }).click();
const rowOf = (page, hasText) => page.locator('tbody tr', { hasText });
const told = (page, text) => page.locator('#notice').getByText(text).waitFor();
const viewOf = (id) => server.api(`GET sessions/${id}`);

// Presses a button that asks a question. `answer` gets the question, and returns whether to go on.
async function pressAndAnswer(page, within, name, answer = () => true) {
  const asked = page.waitForEvent('dialog').then(async (dialog) =>
    (await answer(dialog.message())) ? dialog.accept() : dialog.dismiss());
  await Promise.all([asked, press(within, name)]);
}

for (const [size, viewport] of Object.entries(SIZES)) {
  const page = await browser.newPage({ viewport, locale: 'en-GB' });
  page.setDefaultTimeout(PATIENCE_MS);
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  await page.addInitScript(`sessionStorage.setItem('token', '${TOKEN}')`);
  const visit = (place) => page.goto(`http://127.0.0.1:${server.port}/admin/#/games${place}`);

  async function open(settings, screen = '') {
    const { id } = await server.api('POST sessions', settings);
    await visit(`/${id}${screen}`);
    await page.getByRole('heading', { name: settings.name, level: 1 }).waitFor();
    return id;
  }

  // Refreshes the page too, so that the test need not wait for its timer.
  async function seatAnn(id) {
    const ann = await seatPlayer(server, id, 'Ann');
    await page.evaluate("dispatchEvent(new Event('refresh'))");
    return ann;
  }

  async function inspect(name) {
    assert.ok(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'), name);
    assert.deepEqual(errors, []);
    const folder = process.env.RELAN_SCREENSHOTS;
    if (folder) await page.screenshot({ path: `${folder}/games-${name}-${size}.png`, fullPage: true });
  }

  for (const action of ['Kick', 'Ban']) {
    test(`${size}: ${action} spares a newcomer who took the slot while the question was open`, async () => {
      const id = await open({ name: `Stale ${action}` });
      const ann = await seatAnn(id);
      await pressAndAnswer(page, rowOf(page, 'Ann'), action, async () => {
        ann.destroy();
        await eventually('Ann to leave', async () => (await viewOf(id)).players.length === 0);
        return seatPlayer(server, id, 'Bob', { mac: '02:00:00:00:00:0b', localAddress: '127.0.0.2' });
      });
      await told(page, /has left/);
      assert.deepEqual([(await viewOf(id)).players[0].name, await server.api('GET bans')], ['Bob', []]);
    });
  }

  test(`${size}: an action on a row is reported and keeps the focus, on a full disk too`, async (t) => {
    const id = await open({ name: 'Rows', gameType: 1 });
    await seatAnn(id);
    await rowOf(page, 'Ann').getByRole('button', { name: 'To blue' }).press('Enter');
    await told(page, 'Ann is on the blue team.');
    await page.locator('button:focus', { hasText: 'To red' }).waitFor();
    const filler = `/proc/${server.pid}/root${data}/filler`;
    t.after(() => {
      fs.rmSync(filler);
      return eventually('the changes to be stored', async () => !(await server.api('GET me')).warning);
    });
    assert.throws(() => fs.writeFileSync(filler, Buffer.alloc(600_000)), /ENOSPC/);
    await pressAndAnswer(page, rowOf(page, 'Ann'), 'Kick');
    await told(page, /Ann is kicked.*could not store/);
    await page.locator('#warning').getByText(/audit entry.*disk is full/).waitFor();
    await page.getByText('Nobody is here.').waitFor();
    await page.locator('main :focus').waitFor();
    await inspect('full-disk');
  });

  test(`${size}: Edit keeps what others changed meanwhile, and no variable beats a field`, async () => {
    const cvars = { sv_scoreLimit: '9', sv_winLimit: '2', sv_joinMessage: '' };
    const id = await open({ name: 'Edited', maps: ['T-Hall', 'T-Pit'], cvars }, '/edit');
    for (const line of ['set sv_scoreLimit 77', 'set sv_gameName Renamed', 'addmap T-Old']) {
      await server.api(`POST sessions/${id}/command`, { line });
    }
    await page.getByLabel('Most players').fill('4');
    await page.getByLabel('T-Pit').uncheck();
    const variables = page.getByLabel('Variables');
    const lines = (await variables.inputValue()).replace('sv_winLimit 2', 'sv_topView false');
    await variables.fill(`${lines}\nsv_maxPlayer 9`);
    await press(page, 'Save and restart');
    await told(page, /maxPlayer is set by/);
    await inspect('edit');
    await variables.fill(lines);
    await press(page, 'Save and restart');
    await page.getByText('0 of 4').waitFor();
    const { name, maps, cvars: now } = (await viewOf(id)).settings;
    assert.deepEqual([name, maps], ['Renamed', ['T-Hall', 'T-Old']]);
    assert.deepEqual(now, { sv_joinMessage: '', sv_scoreLimit: '77', sv_topView: 'false' });
  });

  test(`${size}: Next map asks first, and shows at once that it goes to another map`, async (t) => {
    const id = await open({ name: 'Rotating' });
    const bots = [BINARY, 'babo', 'bots', server.url(`/bv2/${id}`), '--count', '4'];
    startProgram(t, bots, { XDG_STATE_HOME: newFolder() });
    await eventually('four bots to play', async () =>
      (await viewOf(id)).players.filter((player) => player.team >= 0).length === 4);
    await pressAndAnswer(page, page, 'Next map', () => false);
    assert.deepEqual([(await viewOf(id)).status.nextMap, (await viewOf(id)).status.rotation.length], ['', 6]);
    await pressAndAnswer(page, page, 'Next map');
    await told(page, 'The map changes to T-Flags in 10 s.');
    await page.locator('.card', { hasText: 'Changing to' }).getByText('T-Flags').waitFor();
    await inspect('next-map');
  });

  test(`${size}: the console answers each command, and asks before quit`, async () => {
    const id = await open({ name: 'Console', password: 'x' });
    const prompt = page.getByPlaceholder('A command');
    for (const [line, reply, left] of [
      ['set sv_scoreLimit 7', /sv_scoreLimit is now 7/, ''],
      ['banip 192.0.2.7', /192.0.2.7 is banned/, ''],
      ['set sv_password', /takes a value/, 'set sv_password'],
    ]) {
      await prompt.fill(line);
      await press(page, 'Run');
      await Promise.all([told(page, reply), page.getByRole('log').getByText(reply).waitFor()]);
      assert.equal(await prompt.inputValue(), left);
    }
    await prompt.fill('quit');
    await pressAndAnswer(page, page, 'Run');
    await told(page, /game is stopped/);
    await page.getByText('Stopped', { exact: true }).waitFor();
    await inspect('stopped');
    await press(page, 'Start');
    await told(page, /has started on T-Hall/);
    assert.ok((await viewOf(id)).status.passworded);
  });

  test(`${size}: new.cfg opens its game, which has no time limit, and New game opens the form`, async () => {
    await visit('');
    await page.getByRole('link', { name: 'Scripted' }).click();
    await page.getByText('No limit').waitFor();
    await visit('');
    await page.getByRole('link', { name: 'New game' }).waitFor();
    await inspect('list');
    await page.getByRole('link', { name: 'New game' }).click();
    await page.getByLabel('Name', { exact: true }).fill('Typed');
    await page.getByLabel('Password', { exact: true }).pressSequentially('sixteen-letters!');
    await press(page, 'Create game');
    await told(page, /up to 15 bytes/);
  });

  test(`${size}: the game of --first-game says that its changes are not kept`, async (t) => {
    const other = await startServer(t, [...WITH_TOKEN, '--first-game', '{"name": "First"}']);
    const [{ id }] = await other.api('GET sessions');
    await page.goto(`http://127.0.0.1:${other.port}/admin/#/games/${id}`);
    await page.getByText('made anew from --first-game').waitFor();
    await inspect('first-game');
    await page.getByRole('link', { name: 'Edit' }).click();
    await page.getByLabel('Password', { exact: true }).fill('x');
    await press(page, 'Save and restart');
    await told(page, /Saved.*could not store/);
  });
}
