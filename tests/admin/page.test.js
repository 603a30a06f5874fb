// Tests the admin page in Chromium. RELAN_SCREENSHOTS names a folder for a screenshot of each screen.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { test } from 'node:test';

import { chromium } from 'playwright-core';

import { joinKeyed, keyedRoom } from '../relay/helpers/keyed.js';
import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { startProgram } from '../relay/helpers/program.js';
import { BINARY } from '../relay/helpers/relay.js';
import { PATIENCE_MS } from '../relay/helpers/wait.js';
import { introduce } from './helpers/player.js';
import { makeKey, startProvider } from './helpers/provider.js';
import { TOKEN, newFolder, startServer } from './helpers/server.js';

enterOwnNetwork();

const MARKUP = '<img src=x onerror=alert(1)>';
const DESK = { width: 1100, height: 760 };
const PHONE = { width: 360, height: 740 };

async function openPage(t, server) {
  const executablePath = process.env.CHROMIUM ?? execSync('command -v chromium').toString().trim();
  const browser = await chromium.launch({ executablePath });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: DESK, locale: 'en-GB' });
  page.setDefaultTimeout(PATIENCE_MS);
  page.troubles = [];
  page.on('pageerror', (error) => page.troubles.push(error.message));
  page.on('console', (line) => /Policy|Trusted/.test(line.text()) && page.troubles.push(line.text()));
  page.on('dialog', (dialog) => {
    if (dialog.type() !== 'confirm') page.troubles.push(`a script ran: ${dialog.message()}`);
    dialog.accept();
  });
  await page.goto(`http://127.0.0.1:${server.port}/admin/`);
  return page;
}

const press = (within, name) => within.getByRole('button', { name }).click();
const follow = (page, name) => page.getByRole('link', { name, exact: true }).click();
const rowOf = (page, hasText) => page.locator('tbody tr', { hasText });

// Checks that the screen has no <img>, which only injected markup could add, and fits a phone's width.
async function inspect(page, name) {
  assert.equal(await page.locator('main img').count(), 0);
  for (const size of [PHONE, DESK]) {
    await page.setViewportSize(size);
    assert.ok(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'), name);
    const folder = process.env.RELAN_SCREENSHOTS;
    if (folder) await page.screenshot({ path: `${folder}/${name}-${size.width}.png`, fullPage: true });
  }
}

async function signInAtProvider(t, name) {
  const provider = await startProvider(t);
  const server = await startServer(t, [...provider.flags, '--master-port', 'none']);
  provider.use([makeKey()], `http://127.0.0.1:${server.port}/admin/`);
  const page = await openPage(t, server);
  await press(page, 'Sign in at');
  await page.locator('[name=login]').fill(name);
  await page.locator('[name=password]').fill('any');
  await press(page, 'Sign-in');
  await press(page, 'Continue');
  return { server, page };
}

test('signed in at the provider, an operator makes a game, sees bots and a room, and bans', async (t) => {
  const { server, page } = await signInAtProvider(t, 'ann');
  await follow(page, 'Games');
  await follow(page, 'New game');
  await page.getByLabel('Name', { exact: true }).fill('Friday night');
  await page.getByLabel('Mode').selectOption('Team deathmatch');
  await page.getByLabel('T-Hall').check();
  await inspect(page, 'form');
  await press(page, 'Create game');
  await page.getByText('Nobody is here.').waitFor();
  const id = page.url().split('/').at(-1);

  const bots = [BINARY, 'babo', 'bots', server.url(`/bv2/${id}`), '--count', '4'];
  startProgram(t, bots, { XDG_STATE_HOME: newFolder() });
  await rowOf(page, 'Bot').nth(3).waitFor();
  const pest = await introduce(server, id, MARKUP, { localAddress: '127.0.0.2' });
  await rowOf(page, MARKUP).waitFor();
  await page.getByPlaceholder('A command').fill('sayall <b>hello</b>');
  await press(page, 'Run');
  await page.getByRole('log').getByText('<b>hello</b>').waitFor();
  await inspect(page, 'game');
  await press(rowOf(page, MARKUP), 'Ban');
  await pest.closed();
  assert.equal(await server.status('/room', {}, { localAddress: '127.0.0.2' }), 403);

  await follow(page, 'Rooms');
  await page.getByText('No rooms.').waitFor();
  const [first] = await server.gather('/room', '/room');
  await page.locator('tbody a').click();
  await rowOf(page, '10.0.0.2').waitFor();
  await inspect(page, 'room');
  await press(rowOf(page, '10.0.0.1'), 'Kick');
  assert.equal(await first.closed(), 4000);

  const keyed = await joinKeyed(server, keyedRoom());
  await follow(page, 'Rooms');
  await rowOf(page, 'yes').waitFor();
  await inspect(page, 'rooms');
  await rowOf(page, 'yes').locator('a').click();
  await page.getByText('Encrypted. Joining needs the invite').waitFor();
  await press(rowOf(page, '10.0.0.1'), 'Kick');
  assert.equal(await keyed.closed(), 4000);

  for (const tab of ['Bans', 'Audit']) {
    await follow(page, tab);
    await page.getByRole('heading', { name: tab }).waitFor();
    assert.match(await rowOf(page, MARKUP).innerText(), /\bann\b/);
    await inspect(page, tab.toLowerCase());
  }
  await follow(page, 'Overview');
  await page.locator('polyline').first().waitFor({ state: 'attached' });
  await inspect(page, 'overview');
  assert.deepEqual(page.troubles, []);
});

test('someone without the role is told so', async (t) => {
  const { page } = await signInAtProvider(t, 'guest');
  await page.getByText("lacks the role 'operator'").waitFor();
  assert.equal(await page.locator('nav a').count(), 0);
});

test('signed in by the token, an operator edits a game, lifts a ban and signs out', async (t) => {
  const server = await startServer(t);
  const settings = { name: MARKUP, password: 'x', maps: ['T-Pit', 'T-Hall'], cvars: { sv_scoreLimit: '9' } };
  const made = await server.api('POST sessions', settings);
  const page = await openPage(t, server);
  await page.getByLabel('Admin token').fill('wrong');
  await press(page, 'Sign in');
  await page.getByText('The token is refused').waitFor();
  await inspect(page, 'sign-in');
  await page.getByLabel('Admin token').fill(TOKEN);
  await press(page, 'Sign in');
  for (const link of ['Games', MARKUP, 'Edit']) await follow(page, link);
  await page.getByLabel('Most players').fill('4');
  await press(page, 'Save and restart');
  await page.getByText('0 of 4').waitFor();
  assert.deepEqual((await server.api('GET sessions'))[0].settings, { ...made.settings, maxPlayers: 4 });

  await follow(page, 'Bans');
  await page.getByLabel('Address or network').fill('2001:DB8::/32');
  await press(page, 'Add ban');
  await press(rowOf(page, '2001:db8::/32'), 'Lift');
  await page.getByText('No bans.').waitFor();
  await press(page, 'Sign out');
  await page.getByLabel('Admin token').waitFor();
  assert.deepEqual(page.troubles, []);
});

test('a token that ends is noticed on the form too', async (t) => {
  const page = await openPage(t, await startServer(t));
  await page.getByLabel('Admin token').fill(TOKEN);
  await press(page, 'Sign in');
  for (const link of ['Games', 'New game']) await follow(page, link);
  await page.getByLabel('Most players').waitFor();
  await page.evaluate("sessionStorage.setItem('token', 'ended')");
  await page.getByLabel('Admin token').waitFor();
});
