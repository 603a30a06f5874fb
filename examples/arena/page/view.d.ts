// The JSON that view.c writes. Lengths are in the units of game.h, and times are in frames.

export type Place = [x: number, y: number];

export interface Comet {
  slot: number;
  name: string;
  drone: number;
  /** RTT in microseconds, or 0 if unknown. */
  roundTrip: number;
  away: number;
  score: number;
  wins: number;
  /** How far the dash has recharged, up to 100. */
  charge: number;
  dashing: number;
  shielded: number;
  place: Place;
  speed: Place;
  tail: Place[];
}

export interface Event {
  kind: number;
  age: number;
  slot: number;
  amount: number;
  place: Place;
}

export interface View {
  rules: { pixel: number; rim: number; head: number; gate: number; leastToBank: number };
  hash: string;
  /** A relan_lockstep_state. */
  state: number;
  slot: number;
  frame: number;
  ready: number;
  delay: number;
  stalled: number;
  untilStart: number;
  untilFinish: number;
  linkDown: number;
  /** A relan_failure. */
  failureCode: number;
  failure: string;
  desync: string;
  /** `dropIn` is in milliseconds. */
  awaited: { slot: number; name: string; dropIn: number }[];
  gate: Place;
  /** The time left until the gate moves, in thousandths of the full time. */
  gateLeft: number;
  comets: Comet[];
  sparks: [x: number, y: number, age: number][];
  events: Event[];
}
