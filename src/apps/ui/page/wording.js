// relan's messages are those of the commands. This file puts the window's words in place of a terminal's.

/** @type {[RegExp, string][]} */
const REPLACEMENTS = [
  [/^(hint|warning): /, ''],
  [
    /add --internet if it needs that/,
    'if it needs that, turn on “Let games use the internet” in Settings, and join again',
  ],
  [
    /(?:use --relay as well|use --relay(?: with a relay)?|meet at a relay, with 'relan host --relay')/g,
    'set a relay in Settings',
  ],
  [
    /(?:host|from 'relan host') without --lan, --plain and --no-direct/,
    'with “Host for this LAN only” and “Hide my IP address” turned off',
  ],
  [/, or with “Host for/, ', or host with “Host for'],
  [/--no-direct/g, '“Hide my IP address”'],
  [/ 'relan invite' shows the new one\./, ''],
  [
    / Only friends whose (.*), need this newer one:\s+relan join /s,
    ' Only friends whose $1, need this newer one: ',
  ],
  [/(?:To come back, write|leave and write): relan join .*/, 'Open it from your saved rooms.'],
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
