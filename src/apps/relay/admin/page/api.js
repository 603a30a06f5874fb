// Client for the admin API. The types list only the fields that the page reads; openapi.yaml has all.

/**
 * @typedef {{ name: string, gameType: number, maxPlayers: number, port: number, maps: string[],
 *   cvars: Record<string, string>, adminUser: string, voteOn: string[], private: boolean,
 *   hasPassword?: boolean, hasAdminPassword?: boolean }} Settings
 * @typedef {{ map: string, gameType: number, players: number, maxPlayers: number, blueScore: number,
 *   redScore: number, gameTimeLeft: number }} Status
 * @typedef {{ id: number, netId: number, name: string, remote: string, team: number, score: number,
 *   kills: number, deaths: number, ping: number }} Player
 * @typedef {{ id: string, stored: boolean, settings: Settings, status?: Status, players: Player[],
 *   error?: string }} Game
 * @typedef {{ index: number, away: boolean, remote?: string, received: number, waiting: number }} Member
 * @typedef {{ id: string, name: string, encrypted?: boolean, node: string, members: Member[] }} Room
 * @typedef {{ nodes: Node[], refresh?: () => Promise<void> }} Screen DOM nodes, and how to update them.
 */

export class Refused extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message[0].toUpperCase() + message.slice(1) + '.');
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {string} method
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function api(path, method = 'GET', body) {
  const token = sessionStorage.getItem('token');
  const response = await fetch(`api/${path}`, {
    method,
    headers: { 'Content-Type': 'application/json', ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(15_000),
  }).catch(() => {
    throw new Refused('the server does not answer', 0);
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  throw new Refused(answer?.error ?? `the server answered ${response.status}`, response.status);
}
