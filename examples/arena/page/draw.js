// Draws a View on the canvas. The drawing keeps no game state, so it is also correct after a pause.

/** @typedef {import('./view.js').Place} Place */
/** @typedef {import('./view.js').View} View */
/** @typedef {import('./view.js').Comet} Comet */

export const COLOURS = [
  '#4cc9ff', '#ff6b9d', '#7dff9b', '#ff9f43', '#b892ff', '#f4f7ff', '#ff5c4d', '#2fe6d0',
];
const GOLD = '#ffd76a';
const TURN = 2 * Math.PI;
const MARGIN = 26;
const EVENT_FRAMES = 55;
const [BANK, THEFT] = [1, 2];

/**
 * Returns a pseudo-random number from 0 to 1 that depends only on the seed.
 * @param {number} seed
 */
const noise = (seed) => Math.abs(Math.sin(seed * 127.1) * 43758.5453) % 1;

/**
 * @param {number} width
 * @param {number} height
 */
function sheet(width, height) {
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
}

/** @param {string} colour */
function glowOf(colour) {
  const pen = sheet(64, 64);
  const light = pen.createRadialGradient(32, 32, 0, 32, 32, 32);
  for (const [stop, alpha] of [[0, 'c0'], [0.35, '40'], [1, '00']]) light.addColorStop(+stop, colour + alpha);
  pen.fillStyle = light;
  pen.fillRect(0, 0, 64, 64);
  return pen.canvas;
}

const GLOWS = new Map([...COLOURS, GOLD].map((colour) => [colour, glowOf(colour)]));

/**
 * @param {number} width
 * @param {number} height
 * @param {number} radius
 */
function paintSky(width, height, radius) {
  const pen = sheet(width, height);
  pen.fillStyle = '#070918';
  pen.fillRect(0, 0, width, height);
  pen.translate(width / 2, height / 2);
  const floor = pen.createRadialGradient(0, 0, 0, 0, 0, radius * 1.1);
  const shades = {
    0: '#1d1f55', 0.7: '#10153c', 0.86: '#141c52', 0.908: '#2a3a9a', 0.915: '#17205c', 1: '#070918',
  };
  for (const [stop, shade] of Object.entries(shades)) floor.addColorStop(+stop, shade);
  pen.fillStyle = floor;
  pen.fillRect(-width / 2, -height / 2, width, height);
  for (let star = 1; star < 260; star++) {
    const size = (0.6 + 1.4 * noise(star + 0.5) ** 3) * devicePixelRatio;
    pen.fillStyle = `rgb(200 210 255 / ${0.12 + 0.4 * noise(star + 0.75)})`;
    pen.fillRect((noise(star) - 0.5) * width, (noise(star + 0.25) - 0.5) * height, size, size);
  }
  for (const share of [0.33, 0.66, 1]) {
    pen.strokeStyle = share === 1 ? '#8fa2ff' : '#8fa2ff14';
    pen.lineWidth = radius / 200;
    pen.beginPath();
    pen.arc(0, 0, radius * share, 0, TURN);
    pen.stroke();
  }
  return pen.canvas;
}

export class Painter {
  #pen;
  /** @type {HTMLCanvasElement | undefined} */
  #sky;
  #unit = 1;
  #zoom = 1;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', { alpha: false }));
  }

  /**
   * Converts a position in the arena to a position on the canvas, in CSS pixels.
   * @param {Place} place
   * @returns {Place}
   */
  locate([x, y]) {
    const { clientWidth, clientHeight } = this.#pen.canvas;
    const scale = this.#zoom / this.#unit / devicePixelRatio;
    return [clientWidth / 2 + x * scale, clientHeight / 2 + y * scale];
  }

  /**
   * @param {View} view
   * @param {number} lead The elapsed fraction of the next frame, from 0 to 1.
   */
  paint(view, lead) {
    const pen = this.#pen;
    const { canvas } = pen;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map(
      (size) => Math.max(1, Math.round(size * devicePixelRatio)));
    this.#unit = view.rules.pixel;
    const rim = view.rules.rim / this.#unit;
    this.#zoom = Math.min(width, height) / 2 / (rim + MARGIN);
    if (this.#sky?.width !== width || this.#sky.height !== height) {
      this.#sky = paintSky(width, height, rim * this.#zoom);
      Object.assign(canvas, { width, height });
    }
    pen.resetTransform();
    pen.drawImage(this.#sky, 0, 0);
    if (view.frame === 0) return;
    pen.setTransform(this.#zoom, 0, 0, this.#zoom, width / 2, height / 2);
    Object.assign(pen, { lineCap: 'round', lineJoin: 'round', textAlign: 'center', textBaseline: 'middle' });
    this.#gate(view);
    for (const [x, y, age] of view.sparks) this.#spark(this.#point([x, y]), age);
    for (const comet of view.comets) this.#tail(comet, lead);
    for (const comet of view.comets) this.#head(view, comet, lead);
    for (const event of view.events) this.#event(event);
  }

  /**
   * @param {Place} place
   * @param {Place} speed
   * @returns {Place}
   */
  #point([x, y], speed = [0, 0], frames = 0) {
    return [(x + speed[0] * frames) / this.#unit, (y + speed[1] * frames) / this.#unit];
  }

  /** @type {(at: Place, radius: number, colour: string) => void} */
  #glow = ([x, y], radius, colour) => {
    const glow = /** @type {HTMLCanvasElement} */ (GLOWS.get(colour));
    this.#pen.drawImage(glow, x - radius, y - radius, 2 * radius, 2 * radius);
  };

  /** @type {(at: Place, radius: number, colour: string) => void} */
  #disc = (at, radius, colour) => {
    this.#pen.fillStyle = colour;
    this.#pen.beginPath();
    this.#pen.arc(...at, radius, 0, TURN);
    this.#pen.fill();
  };

  /**
   * Draws a ring or an arc. `share` (the arc's length) and `from` (its start) are in full turns.
   * @type {(at: Place, radius: number, colour: string, width: number, share?: number, from?: number) => void}
   */
  #ring = (at, radius, colour, width, share = 1, from = -0.25) => {
    Object.assign(this.#pen, { strokeStyle: colour, lineWidth: width });
    this.#pen.beginPath();
    this.#pen.arc(...at, radius, from * TURN, (from + share) * TURN);
    this.#pen.stroke();
  };

  /** @type {(at: Place, text: string, size: number, colour: string) => void} */
  #label = (at, text, size, colour) => {
    // Enforce a minimum size, so that the text is readable on a phone.
    const shown = Math.max(size, 10 * devicePixelRatio / this.#zoom);
    Object.assign(this.#pen, { font: `700 ${shown}px system-ui, sans-serif`, fillStyle: colour });
    Object.assign(this.#pen, { strokeStyle: '#0a0a20c0', lineWidth: shown / 4 });
    this.#pen.strokeText(text, ...at, 12 * shown);
    this.#pen.fillText(text, ...at, 12 * shown);
  };

  /** @param {View} view */
  #gate(view) {
    const at = this.#point(view.gate);
    const radius = view.rules.gate / this.#unit;
    const links = view.comets.find((comet) => comet.slot === view.slot)?.tail.length ?? 0;
    const open = links >= view.rules.leastToBank;
    this.#glow(at, radius * (open ? 2.8 + 0.2 * Math.sin(view.frame / 8) : 2.1), GOLD);
    this.#disc(at, radius - 4, '#0a0a20');
    for (let arm = 0; arm < 3; arm++) this.#ring(at, radius, GOLD, 5, 0.25, arm / 3 + view.frame / 240);
    this.#ring(at, radius + 9, `${GOLD}70`, 2, view.gateLeft / 1000);
    this.#label(at, open ? `+${links * (links + 1) / 2}` : 'GATE', open ? 24 : 14, GOLD);
  }

  /**
   * @param {Place} at
   * @param {number} age
   */
  #spark(at, age) {
    const pen = this.#pen;
    const size = Math.min(1, 0.3 + age / 30) * (10 + 1.5 * Math.sin(age / 9));
    this.#glow(at, 2.4 * size, GOLD);
    pen.fillStyle = '#fff6d8';
    pen.beginPath();
    for (let corner = 0; corner < 8; corner++) {
      const [angle, reach] = [corner / 8 * TURN + age / 70, corner % 2 ? 0.32 * size : size];
      pen.lineTo(at[0] + reach * Math.cos(angle), at[1] + reach * Math.sin(angle));
    }
    pen.fill();
  }

  /**
   * @param {Comet} comet
   * @param {number} lead
   */
  #tail(comet, lead) {
    const pen = this.#pen;
    const colour = COLOURS[comet.slot];
    const points = [comet.place, ...comet.tail].map((place) => this.#point(place, comet.speed, lead));
    Object.assign(pen, { strokeStyle: `${colour}60`, lineWidth: comet.shielded ? 18 : 3 });
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    pen.stroke();
    for (const point of points.slice(1)) {
      this.#glow(point, 20, colour);
      this.#disc(point, 6.5, colour);
      this.#disc(point, 2.8, '#fff6d8');
    }
  }

  /**
   * @param {View} view
   * @param {Comet} comet
   * @param {number} lead
   */
  #head(view, comet, lead) {
    const colour = COLOURS[comet.slot];
    const radius = view.rules.head / this.#unit;
    const at = this.#point(comet.place, comet.speed, lead);
    for (let ghost = 8; ghost > 0; ghost--) {
      const behind = this.#point(comet.place, comet.speed, lead - ghost * (comet.dashing ? 1.1 : 0.7));
      this.#disc(behind, radius * (1 - ghost / 10), colour + (comet.dashing ? '50' : '20'));
    }
    this.#glow(at, radius * (comet.dashing ? 5 : 3.4), colour);
    this.#disc(at, radius, colour);
    const [x, y] = comet.speed.map((part) => Math.max(-4, Math.min(4, part / this.#unit)));
    for (const side of [-5.5, 5.5]) this.#disc([at[0] + x + side, at[1] + y - 1], 3, '#0a0a20');
    const own = comet.slot === view.slot;
    const charge = comet.charge / 100;
    if (own) this.#ring(at, radius + 7, charge === 1 ? '#ffffff' : '#ffffff60', 2.5, charge);
    this.#label([at[0], at[1] - radius - 20], own ? 'You' : comet.name, 15, own ? '#ffffff' : colour);
  }

  /** @param {import('./view.js').Event} event */
  #event({ kind, age, slot, amount, place }) {
    if (age >= EVENT_FRAMES) return;
    const colour = COLOURS[slot];
    const [x, y] = this.#point(place);
    const spread = 1 - (1 - age / EVENT_FRAMES) ** 3;
    const reach = spread * (kind === BANK ? 70 + amount : 60);
    this.#pen.globalAlpha = 1 - (age / EVENT_FRAMES) ** 2;
    this.#ring([x, y], reach, colour, 6 * (1.05 - spread));
    for (let piece = 1; piece <= 14; piece++) {
      const [angle, far] = [piece / 14 * TURN, reach * (0.6 + 0.8 * noise(piece + amount))];
      this.#disc([x + far * Math.cos(angle), y + far * Math.sin(angle)], 2.5, kind === BANK ? GOLD : colour);
    }
    const text = kind === BANK ? `+${amount}` : `${kind === THEFT ? 'Stole' : 'Lost'} ${amount}`;
    this.#label([x, y - 30 - 40 * spread], text, kind === BANK ? 34 : 20, colour);
    this.#pen.globalAlpha = 1;
  }
}
