// The size and the place of each node in a drawing. It touches no page, so Node can test it.
import { clamp, ring, separate } from "./geometry.js";

/** @import { Box, Frame, Point } from "./geometry.js" */

/**
 * @typedef {object} Seated A node, and where it would like to be.
 * @property {string} name
 * @property {number} [seat] Turns clockwise from the top of the ring. Without one, the centre.
 * @property {string} [role] Why it stands apart from the local set, if it does.
 * @property {Point} [spot] A place in the unit square, which is taken before the seat.
 * @property {boolean} [fixed] Whether it stays there, whoever else needs the room.
 */
/** @typedef {Box & {name: string, label: string, fixed?: boolean}} Placed */
/** @typedef {{widest: number, fontSize: number, count: number}} RingFit */
/** @typedef {(name: string, letters: number, fontSize: number) => {label: string, width: number}} Lettering */

const SMALLEST_FONT = 11;
// From the most comfortable to the tightest. The first in which no two names overlap is taken.
const SQUEEZES = [
  { shrink: 0, letters: 22, gap: { x: 12, y: 20 } },
  { shrink: 2, letters: 22, gap: { x: 10, y: 18 } },
  { shrink: 3, letters: 17, gap: { x: 10, y: 18 } },
  { shrink: 4, letters: 13, gap: { x: 8, y: 16 } },
  { shrink: 8, letters: 11, gap: { x: 6, y: 8 } },
  { shrink: 8, letters: 9, gap: { x: 4, y: 3 } },
];

/** @type {(fit: RingFit, frame: Frame) => (node: Seated) => Point} */
function startingPlaces({ widest, fontSize, count }, { width, height }) {
  const ry = Math.max(height / 2 - fontSize - 22, 20);
  const rx = clamp(width / 2 - widest / 2 - 14, 20, ry * 1.6);
  const seatAt = ring(rx, ry, clamp(count / 7, 1, 2.6));
  return ({ seat, spot }) => {
    if (spot) return { x: spot.x * width, y: spot.y * height };
    const offset = seat === undefined ? { x: 0, y: 0 } : seatAt(seat);
    return { x: width / 2 + offset.x, y: height / 2 + offset.y };
  };
}

/**
 * Pass the returned `fit` in again to keep the ring as it is, so that no node moves when others come and go.
 * @type {(nodes: Seated[], frame: Frame, letter: Lettering, fit?: RingFit) => {boxes: Placed[], fontSize: number, fit: RingFit}}
 */
export function layOut(nodes, frame, letter, fit) {
  const room = Math.sqrt((frame.width * frame.height) / Math.max(nodes.length, 7));
  const usualFont = clamp(Math.round(room / 10.5), 12, 19);
  for (let squeeze = 0; ; squeeze++) {
    const { shrink, letters, gap } = SQUEEZES[squeeze];
    const fontSize = Math.max(usualFont - shrink, SMALLEST_FONT);
    const h = fontSize * 2.1;
    const sizes = nodes.map(({ name }) => {
      const { label, width } = letter(name, letters, fontSize);
      return { name, label, w: Math.max(width + h * 0.8, h * 1.5), h };
    });
    // Were the ring to make room for one very long name, all the others would crowd the target.
    const widths = sizes.map(({ w }) => w).sort((a, b) => a - b);
    const widest = Math.min(widths[widths.length - 1], 1.25 * widths[Math.floor(widths.length / 2)]);
    const ringFit = fit ?? { widest, fontSize, count: nodes.length };
    const startOf = startingPlaces(ringFit, frame);
    const boxes = nodes.map((node, i) => ({ ...sizes[i], ...startOf(node), fixed: node.fixed }));
    if (separate(boxes, frame, gap) || squeeze === SQUEEZES.length - 1) return { boxes, fontSize, fit: ringFit };
  }
}
