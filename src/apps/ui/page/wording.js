// relan's messages are those of the commands. This file puts the window's words in place of a terminal's.

const HIDE = '“Hide my IP address”';
const INTERNET = 'turn on “Let games use the internet” in Settings, and join again';

/** @type {[RegExp, string][]} */
const REPLACEMENTS = [
  [/^(hint|warning): /, ''],
  [/add --internet if it needs that/, `if it needs that, ${INTERNET}`],
  [/add --internet/, INTERNET],
  [
    /give 'relan host' or 'relan join' the option --allow-local (\d+)/,
    'add $1 to “Local ports” in Settings, and join again',
  ],
  [/use --relay with a relay that everyone can reach/, 'set a public relay in Settings'],
  [/use --relay as well|use --relay|meet at a relay, with 'relan host --relay'/g, 'set a relay in Settings'],
  [/used --relay/, 'has set a relay'],
  [
    /(host|from 'relan host') without --lan, --plain and --no-direct/,
    `$1 with “Host for this LAN only” and ${HIDE} off`,
  ],
  [/from 'relan host' with/, 'that was made with'],
  [
    /Only 'relan join' and 'relan ipx' look for the host in the DHT.*/,
    `With ${HIDE} on, relan cannot look for the host.`,
  ],
  [/--no-direct/g, HIDE],
  [/, or is run with --loss/, ''],
  [/ 'relan invite' shows the new one\./, ''],
  [/ To start a game in that room instead, use .*/, ''],
  [/need this newer one:\s+relan join /, 'need this newer one: '],
  [/Next time, write: relan join .*/, 'Next time, open it from your saved rooms.'],
  [/leave and write: relan join .*/, 'leave, and open it from your saved rooms.'],
  [/ with 'relan rooms forget NAME'/, ' first'],
  [/\.? The game goes on without the LAN\.$/, '.'],
];

/**
 * A line that starts with the name of a player or a file keeps that name's case.
 * @param {string} message
 * @returns {string}
 */
export function sentence(message) {
  const text = REPLACEMENTS.reduce(
    (sofar, [pattern, words]) => sofar.replace(pattern, words),
    message,
  ).trim();
  const startsWithName = /^(relan\b|\S*[./]\S|\S+ \(10\.0\.0\.\d+\))/.test(text);
  return startsWithName ? text : text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * @param {import('./state.js').Line} line
 * @returns {boolean}
 */
export function isHint(line) {
  return line.event === 'notice' && /^(hint|warning): /.test(line.text);
}

/**
 * @param {import('./state.js').Line} line
 * @returns {boolean} whether the line matters only while connecting
 */
export function isStep(line) {
  return line.event === 'notice' && /^(trying the host|looking for the host|found the host)/.test(line.text);
}

/**
 * @param {string[]} names
 * @returns {string}
 */
export function listOf(names) {
  return new Intl.ListFormat('en').format(
    names.length > 4 ? [...names.slice(0, 3), `${names.length - 3} others`] : names,
  );
}
