// Tests the admin page's feedback, staleness, search and focus in Chromium, on a desktop and on a phone.
// RELAN_SCREENSHOTS names a folder for screenshots.
import assert from 'node:assert/strict';
import { execFileSync, execSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { after, describe, test } from 'node:test';

import { chromium } from 'playwright-core';

import { enterOwnNetwork } from '../relay/helpers/namespace.js';
import { PATIENCE_MS, eventually } from '../relay/helpers/wait.js';
import { NODES, startNode, startRedis } from './helpers/cluster.js';
import { CLIENT, ROLE } from './helpers/provider.js';
import { TOKEN, WITH_TOKEN, newFolder, startOnSmallDisk, startServer } from './helpers/server.js';

enterOwnNetwork(Object.values(NODES));

const DEVICES = {
  desktop: { viewport: { width: 1100, height: 760 } },
  phone: { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true },
};

const executablePath = process.env.CHROMIUM ?? execSync('command -v chromium').toString().trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

const press = (within, name) => within.getByRole('button', { name, exact: true }).click();
const rowOf = (page, hasText) => page.locator('tbody tr', { hasText });
const told = (page, hasText) => page.locator('#notice', { hasText }).waitFor();
const focused = (page) =>
  page.evaluate('document.activeElement.tagName + " " + document.activeElement.innerText');
const rowsOf = (page, count) =>
  eventually(`${count} rows`, async () => (await page.locator('tbody tr').count()) === count);

// Returns a tab for all the cases of one device. page.answer() answers confirmations.
async function newTab(device) {
  const page = await browser.newPage({ ...DEVICES[device], locale: 'en-GB' });
  page.setDefaultTimeout(PATIENCE_MS);
  page.on('pageerror', (error) => page.errors.push(error.message));
  page.on('dialog', (dialog) => {
    page.questions.push(dialog.message());
    page.answer(dialog);
  });
  await page.addInitScript(`if (location.hash) sessionStorage.setItem('token', '${TOKEN}')`);
  return Object.assign(page, { device });
}

// Opens the screen at `hash` signed in, or else the sign-in screen.
async function open(page, server, hash = '') {
  Object.assign(page, { errors: [], questions: [], answer: (dialog) => dialog.accept() });
  await page.goto(`http://${server.host}:${server.port}/admin/${hash}`);
}

async function look(page, name) {
  const { width } = DEVICES[page.device].viewport;
  assert.ok(await page.evaluate(`document.documentElement.scrollWidth <= ${width}`), name);
  const folder = process.env.RELAN_SCREENSHOTS;
  if (folder) await page.screenshot({ path: `${folder}/${name}-${page.device}.png` });
}

// Starts a server whose database has 40 more bans, and 1,200 audit entries after one in an older wording.
function startWithHistory(t) {
  const folder = newFolder();
  const numbers = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1200)';
  const at = "'2026-12-01T11:00:00Z'";
  const input = `${fs.readFileSync(new URL('state-1.sql', import.meta.url))}
    UPDATE games SET settings = json_set(settings, '$.port', 0);
    INSERT INTO audit VALUES (2, ${at}, 'Zoë', 'kick member', '', '00112233aabbccdd 4');
    ${numbers} INSERT INTO audit SELECT i + 2, ${at}, 'bob', 'command', '0a1b2c3d', 'sayall ' || i FROM n;
    ${numbers} INSERT INTO bans
      SELECT i + 1, 'ban' || i, 'Pest #' || i || '.', '203.0.113.' || i, '', ${at}, 'bob' FROM n LIMIT 40;`;
  execFileSync('sqlite3', [`${folder}/relan.db`], { input });
  return startServer(t, [...WITH_TOKEN, '--data', folder]);
}

const CASES = {
  async 'a kick or a ban of a member who has just left spares the newcomer'(t, page) {
    const server = await startServer(t);
    await server.join('/a');
    let member = await server.join('/a', { localAddress: '127.0.0.2' });
    const [{ id }] = await server.api('GET rooms');
    await open(page, server, `#/rooms/${id}`);
    for (const [action, host] of [['Kick', 2], ['Ban', 3]]) {
      page.answer = async (dialog) => {
        await member.leave();
        await eventually('the leave', async () => (await server.api(`GET rooms/${id}/members`)).length === 1);
        member = await server.join('/a', { localAddress: `127.0.0.${host + 1}` });
        await dialog.accept();
      };
      await press(rowOf(page, `127.0.0.${host}`), action);
      await told(page, 'That member has left the room');
    }
    assert.deepEqual(await server.api('GET bans'), []);
    await rowOf(page, '127.0.0.4').waitFor();
    await look(page, 'left');
    page.answer = (dialog) => dialog.accept();
    await press(rowOf(page, '127.0.0.4'), 'Kick');
    await told(page, 'Kicked 10.0.0.2.');
    assert.equal(await member.closed(), 4000);
    await press(page, 'Close room');
    await told(page, `Closed room ${id.slice(0, 8)}.`);
  },

  async 'Lift asks first, and a double click lifts one ban'(t, page) {
    const server = await startServer(t);
    for (const host of [1, 2, 3]) await server.api('POST bans', { ip: `192.0.2.${host}` });
    await open(page, server, '#/bans');
    const lift = page.getByRole('button', { name: 'Lift' }).first();
    page.answer = (dialog) => dialog.dismiss();
    await lift.click();
    assert.deepEqual(page.questions, ['Lift the ban on 192.0.2.3 (MANUAL-BAN)?']);
    page.answer = (dialog) => dialog.accept();
    await lift.click();
    await told(page, 'Lifted the ban on 192.0.2.3.');
    await rowsOf(page, 2);
    // The second click of a double click lands on the row that has moved up.
    await lift.hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    assert.equal(page.questions.length, 2);
    assert.equal((await server.api('GET bans')).length, 2);
  },

  async 'a search ignores case, and finds an address inside a banned network'(t, page) {
    const server = await startServer(t);
    await server.api('POST bans', { name: 'Dave', mac: '02:00:5e:10:00:01' });
    await server.api('POST bans', { name: 'Four', ip: '192.0.2.0/24' });
    await server.api('POST bans', { name: 'Six', ip: '2001:db8::/32' });
    await open(page, server, '#/bans');
    for (const [search, name] of [
      ['dave', 'Dave'], ['192.0.2.77', 'Four'], ['02-00-5E-10', 'Dave'], ['2001:DB8:0:1::7', 'Six'],
      ['192.0.0.0/16', 'Four'],
    ]) {
      await page.getByLabel('Find a ban').fill(search);
      const names = page.locator('td:first-child');
      await eventually(name, async () => (await names.allInnerTexts()).join() === name);
    }
    await page.getByLabel('Find a ban').fill('192.0.3.1');
    await page.getByText('No ban matches "192.0.3.1".').waitFor();
    await server.join('/Friday');
    await page.getByRole('link', { name: 'Rooms' }).click();
    await page.getByLabel('Find by id').fill('saturday');
    await page.getByText('No room matches').waitFor();
    await page.getByLabel('Find by id').fill('friday');
    await rowsOf(page, 1);
  },

  async 'the audit log names games and members, and is paged, and searched past 500 entries'(t, page) {
    const server = await startWithHistory(t);
    const ids = async (query) => (await server.api(`GET audit${query}`)).map((entry) => entry.id);
    await open(page, server, '#/audit');
    assert.match(await rowOf(page, 'sayall 1200').innerText(), /Flags/);
    await look(page, 'audit');
    for (const newest of [1100, 1000]) {
      await press(page, 'Older');
      await page.locator('tbody tr').first().getByText(`sayall ${newest}`, { exact: true }).waitFor();
    }
    await press(page, 'Newer');
    await page.locator('tbody tr').first().getByText('sayall 1100').waitFor();
    await page.getByLabel('Find in the log').fill('ZOË');
    await rowOf(page, '10.0.0.5 in room 00112233').waitFor();
    await rowsOf(page, 1);
    assert.deepEqual([(await ids('')).length, await ids('?before=4&limit=2')], [500, [2, 3]]);
  },

  async 'adding a ban says what happened, also the second time and on a full disk'(t, page) {
    const server = await startOnSmallDisk(t);
    await open(page, server, '#/bans');
    const add = async (ip, news) => {
      await page.getByLabel('Address or network').fill(ip);
      await press(page, 'Add ban');
      await told(page, news);
    };
    await add('192.0.2.0/24', 'Banned 192.0.2.0/24.');
    assert.match(page.questions[0], /whole network/);
    await add('192.0.2.0/24', 'was already banned');
    server.fillDisk();
    await add('198.51.100.1', /Banned 198.51.100.1. .*could not store/);
    await page.locator('#warning', { hasText: /1 ban, 1 audit entry.*disk is full/ }).waitFor();
    await look(page, 'full-disk');
  },

  async 'a failed sign-in names its cause'(t, page) {
    const provider = http.createServer((_, response) =>
      response.writeHead(502, { 'Access-Control-Allow-Origin': '*' }).end('<h1>Bad Gateway</h1>'));
    t.after(() => {
      provider.close();
      provider.closeAllConnections();
    });
    await once(provider.listen(0, '127.0.0.1'), 'listening');
    const issuer = `http://127.0.0.1:${provider.address().port}`;
    const flags = ['--oidc-issuer', issuer, '--oidc-client-id', CLIENT, '--oidc-role', ROLE];
    await open(page, await startServer(t, [...WITH_TOKEN, ...flags]));
    await page.getByLabel('Admin token').fill(`“${TOKEN}”`);
    await press(page, 'Sign in');
    await told(page, /has “ \(U\+201C\). Paste it without quotes/);
    await look(page, 'quotes');
    await page.getByRole('button', { name: 'Sign in at' }).click();
    await told(page, 'The provider is not working: it answered HTTP 502.');
  },

  async 'the focus follows the work, and a new screen opens at its top'(t, page) {
    const server = await startWithHistory(t);
    await open(page, server, '#/bans');
    await rowOf(page, 'Pest #12.').getByRole('button').focus();
    await server.api('POST bans', { name: 'Newest', ip: '192.0.2.1' });
    await page.evaluate("dispatchEvent(new Event('refresh'))");
    await rowOf(page, 'Newest').waitFor();
    assert.equal(await focused(page), 'BUTTON Lift');
    await page.keyboard.press('Enter');
    await rowOf(page, 'Pest #12.').waitFor({ state: 'detached' });
    assert.match(await focused(page), /^TR Pest #11/);
    await look(page, 'lifted');

    assert.ok(await page.evaluate('scrollY > 0'));
    await page.evaluate("location.hash = '#/audit'");
    await page.getByRole('heading', { name: 'Audit log' }).waitFor();
    assert.deepEqual([await focused(page), await page.evaluate('scrollY')], ['H1 Audit log', 0]);
  },

  // Last, because the tab keeps the fake clock.
  async 'a hang is shown wherever the page is scrolled, and signing out clears the screen'(t, page) {
    let server = undefined;
    // Hooks run in order, and startServer()'s hook cannot end a stopped process.
    t.after(() => server?.signal('SIGCONT'));
    server = await startWithHistory(t);
    // The page's own clock shows how soon the hang is noticed, whatever the machine's load.
    await page.clock.install();
    await open(page, server, '#/audit');
    await page.locator('tbody tr').last().scrollIntoViewIfNeeded();
    await page.clock.pauseAt(Date.now() + PATIENCE_MS);
    await eventually('live data', async () => (await page.locator('.stale').count()) === 0);
    server.signal('SIGSTOP');
    const banner = page.locator('#trouble');
    // Five seconds are enough, unless a response was still on its way.
    for (let second = 0; second < 10 && !(await banner.isVisible()); second++) await page.clock.runFor(1000);
    assert.match(await banner.textContent(), /does not answer. The data below is from \d\d:\d\d:\d\d/);
    assert.equal((await banner.boundingBox()).y, 0);
    assert.ok(Number(await page.evaluate("getComputedStyle(document.querySelector('main')).opacity")) < 1);
    await look(page, 'hang');
    server.signal('SIGCONT');
    await page.clock.resume();
    await banner.waitFor({ state: 'hidden' });
    assert.equal(await page.locator('.stale').count(), 0);

    await server.stop();
    await page.clock.runFor(2000);
    await banner.waitFor();
    await press(page, 'Sign out');
    assert.doesNotMatch(await page.locator('body').textContent(), /sayall|Audit|Sign out/);
    assert.equal(await page.evaluate('sessionStorage.length'), 0);
    await look(page, 'signed-out');
  },
};

describe('the admin page', { concurrency: 3 }, () => {
  for (const device of Object.keys(DEVICES)) {
    test(`on a ${device}`, async (all) => {
      const page = await newTab(device);
      for (const [name, run] of Object.entries(CASES)) {
        await all.test(name, async (t) => {
          await run(t, page);
          assert.deepEqual(page.errors, []);
        });
      }
    });
  }

  test('the outcomes of orders to other nodes are shown', async (t) => {
    const redis = await startRedis(t);
    const [a, b, c] = await Promise.all([...'abc'].map((name) => startNode(t, name)));
    const [pest] = await b.gather('/a', '/a');
    await eventually('the room', async () => (await a.api('GET rooms')).length === 1);
    const page = await newTab('phone');
    await open(page, a, `#/rooms/${(await a.api('GET rooms'))[0].id}`);
    await rowsOf(page, 2);
    redis.signal('SIGKILL');
    await page.getByText('Node b is out of reach').waitFor();
    await press(rowOf(page, '10.0.0.1'), 'Kick');
    await told(page, 'Waiting for node b to kick 10.0.0.1.');
    await look(page, 'order');
    await startRedis(t);
    await told(page, 'Kicked 10.0.0.1.');
    assert.equal(await pest.closed(), 4000);

    await c.join('/a');
    await eventually('the split room', async () => (await a.api('GET rooms')).length === 2);
    b.signal('SIGSTOP');
    try {
      await press(page, 'Close room');
      await told(page, 'Waiting for node b and node c to close room');
      await eventually('node c', async () => (await a.api('GET audit?find=done+by+node+c')).length === 1);
      await told(page, 'Waiting for node b and node c to close room');
    } finally {
      b.signal('SIGCONT');
    }
    await told(page, 'Closed room');
  });
});
