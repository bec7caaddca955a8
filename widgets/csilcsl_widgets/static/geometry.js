// Plane geometry for drawing graphs. It touches no page, so Node can test it.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {w: number, h: number}} Box Its centre and its size. */
/** @typedef {{width: number, height: number}} Frame */
/** @typedef {Box & {halo: number, tag?: Box | null}} Pill Edges keep `halo` away from it, and off its tag. */

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @type {(a: Point, b: Point) => number} */
const distance = (a, b) => Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);

/** @type {(a: Box, b: Box, gap?: number) => boolean} */
export function overlaps(a, b, gap = 0) {
  return Math.abs(a.x - b.x) < (a.w + b.w) / 2 + gap && Math.abs(a.y - b.y) < (a.h + b.h) / 2 + gap;
}

/**
 * How far a point lies outside the pill that fills `box`. Negative inside.
 * @type {(point: Point, box: Box) => number}
 */
function outsidePill(point, box) {
  const along = Math.max(Math.abs(point.x - box.x) - (box.w - box.h) / 2, 0);
  return Math.sqrt(along ** 2 + (point.y - box.y) ** 2) - box.h / 2;
}

/**
 * Maps turns clockwise from the top to points on an ellipse about the origin.
 * Names are wide, so `crowding` above 1 spaces them further along the top and bottom.
 * @type {(rx: number, ry: number, crowding: number) => (turn: number) => Point}
 */
export function ring(rx, ry, crowding) {
  const steps = 360;
  const points = Array.from({ length: steps + 1 }, (_, i) => {
    const angle = (2 * Math.PI * i) / steps;
    return { x: rx * Math.sin(angle), y: -ry * Math.cos(angle) };
  });
  let length = 0;
  const reached = points.map((point, i) => {
    const before = points[Math.max(i - 1, 0)];
    length += Math.hypot((point.x - before.x) / crowding, point.y - before.y);
    return length;
  });
  return (turn) => points[reached.findIndex((far) => far >= turn * length)];
}

/**
 * Nudges boxes `gap` apart and into the frame, and says whether that worked. Those marked `fixed` do not give way.
 * @type {(boxes: (Box & {fixed?: boolean})[], frame: Frame, gap: Point) => boolean}
 */
export function separate(boxes, { width, height }, gap) {
  for (let pass = 0; pass < 200; pass++) {
    for (const box of boxes) {
      box.x = clamp(box.x, box.w / 2 + 8, width - box.w / 2 - 8);
      box.y = clamp(box.y, box.h / 2 + 20, height - box.h / 2 - 18);
    }
    let moved = false;
    for (const [i, a] of boxes.entries()) {
      for (const b of boxes.slice(i + 1)) {
        const dx = (a.w + b.w) / 2 + gap.x - Math.abs(a.x - b.x);
        const dy = (a.h + b.h) / 2 + gap.y - Math.abs(a.y - b.y);
        if (dx <= 0 || dy <= 0 || (a.fixed && b.fixed)) continue;
        // The shortest way out may be blocked by the frame, so now and then the other one is tried.
        const jammed = pass >= 30 && pass % 10 === 0;
        const axis = dx < dy !== jammed ? "x" : "y";
        const push = (a[axis] < b[axis] ? -1 : 1) * ((axis === "x" ? dx : dy) / 2 + 0.5);
        if (!a.fixed) a[axis] += push;
        if (!b.fixed) b[axis] -= push;
        moved = true;
      }
    }
    if (!moved) return true;
  }
  return false;
}

/** @type {(from: Point, to: Point, bend: number, steps: number) => Point[]} */
function arc(from, to, bend, steps) {
  const cx = (from.x + to.x) / 2 - bend * (to.y - from.y);
  const cy = (from.y + to.y) / 2 + bend * (to.x - from.x);
  return Array.from({ length: steps + 1 }, (_, i) => {
    const t = i / steps;
    const [a, b, c] = [(1 - t) ** 2, 2 * t * (1 - t), t ** 2];
    return { x: a * from.x + b * cx + c * to.x, y: a * from.y + b * cy + c * to.y };
  });
}

/** @type {(points: Point[]) => number} */
export const lengthOf = (points) => points.slice(1).reduce((sum, point, i) => sum + distance(point, points[i]), 0);

/** Room for the largest arrowhead, and for a shaft that shows whether it is dashed. */
export const SHORTEST_EDGE = 38;
const BENDS = [0, 0.08, -0.08, 0.16, -0.16, 0.24, -0.24, 0.34, -0.34, 0.46, -0.46, 0.6, -0.6];
const BOWS = [0.5, -0.5, 0.75, -0.75, 1, -1, 1.3, -1.3, 1.8, -1.8];

/**
 * The arcs to try between two pills, the plainest first. Close ones get a bow, from their middles or their ends.
 * @type {(from: Box, to: Box, close: boolean) => [Point, Point, number][]}
 */
function waysBetween(from, to, close) {
  /** @type {(box: Box, side: number) => Point} */
  const end = (box, side) => ({ x: box.x + (side * (box.w - box.h)) / 2, y: box.y });
  /** @type {(bends: number[], sides: number[][]) => [Point, Point, number][]} */
  const ways = (bends, sides) => bends.flatMap((bend) => sides.map(([a, b]) => [end(from, a), end(to, b), bend]));
  const sides = [0, -1, 1].flatMap((a) => [0, -1, 1].map((b) => [a, b]));
  return [...ways(BENDS, [[0, 0]]), ...(close ? ways(BOWS, sides) : [])];
}

/**
 * Points from the rim of one pill to the rim of another, bent just enough to clear the rest and to be seen.
 * @type {(from: Pill, to: Pill, pills: Pill[], frame: Frame) => Point[]}
 */
export function route(from, to, pills, { width, height }) {
  const others = pills.filter((pill) => pill !== from && pill !== to);
  /** @type {(point: Point, pill: Pill) => boolean} */
  const isClear = (point, pill) =>
    outsidePill(point, pill) > pill.halo && !(pill.tag && outsidePill(point, pill.tag) < 3);
  /** @type {(way: [Point, Point, number]) => Point[]} */
  const inView = (way) => arc(...way, 120).filter((point) => isClear(point, from) && isClear(point, to));
  const close = lengthOf(inView([from, to, 0])) < 2 * SHORTEST_EDGE;

  let best = { points: /** @type {Point[]} */ ([]), cost: Infinity };
  for (const way of waysBetween(from, to, close)) {
    const points = inView(way);
    let cost = 20 * Math.max(0, SHORTEST_EDGE - lengthOf(points));
    for (const point of points.filter((_, i) => i % 5 === 0)) {
      cost += 5 * Math.max(0, 4 - point.x, 4 - point.y, point.x + 4 - width, point.y + 4 - height);
      for (const pill of others) cost += Math.max(0, 18 - outsidePill(point, pill));
    }
    if (cost < best.cost) best = { points, cost };
    if (cost === 0) break;
  }
  return best.points;
}

/**
 * A route bowed out to its left, so that the same route backwards makes a second arrow beside it.
 * Its ends move aside by `gap`, and its middle by up to three times that.
 * @type {(points: Point[], gap: number) => Point[]}
 */
export function lane(points, gap) {
  const last = points.length - 1;
  const bow = Math.min(lengthOf(points) / 9, 2 * gap);
  return points.map(({ x, y }, i) => {
    const [before, after] = [points[Math.max(i - 1, 0)], points[Math.min(i + 1, last)]];
    const aside = (gap + (4 * bow * i * (last - i)) / (last ** 2 || 1)) / (distance(before, after) || 1);
    return { x: x + aside * (after.y - before.y), y: y - aside * (after.x - before.x) };
  });
}

/** @type {(points: Point[]) => string} */
export function pathThrough(points) {
  return points.map(({ x, y }, i) => `${i ? "L" : "M"}${x.toFixed(1)},${y.toFixed(1)}`).join("");
}

/**
 * Splits a route into its shaft and an arrowhead of the given length.
 * @type {(points: Point[], length: number) => {shaft: Point[], head: string}}
 */
export function arrow(points, length) {
  const tip = points[points.length - 1];
  const shaft = points.filter((point) => distance(tip, point) >= length);
  const from = shaft.at(-1) ?? points[0];
  const scale = length / (distance(tip, from) || 1);
  const [dx, dy] = [(tip.x - from.x) * scale, (tip.y - from.y) * scale];
  /** @type {(side: number) => Point} */
  const corner = (side) => ({ x: tip.x - dx - side * dy, y: tip.y - dy + side * dx });
  return {
    shaft: [...shaft, { x: tip.x - 0.9 * dx, y: tip.y - 0.9 * dy }],
    head: `${pathThrough([tip, corner(0.45), corner(-0.45)])}Z`,
  };
}

/**
 * A wave along a route, which leaves `margin` free at each end. It begins and ends on the route.
 * @type {(points: Point[], margin: number, swing: number) => Point[]}
 */
export function wave(points, margin, swing) {
  const length = Math.max(lengthOf(points) - 2 * margin, 0);
  const steps = 12 * Math.max(Math.round(length / 17), 1);
  let [i, passed] = [1, 0];
  return Array.from({ length: steps + 1 }, (_, step) => {
    const far = margin + (length * step) / steps;
    while (i < points.length - 1 && passed + distance(points[i - 1], points[i]) < far) {
      passed += distance(points[i - 1], points[i]);
      i += 1;
    }
    const [from, to] = [points[i - 1], points[i]];
    const span = distance(from, to) || 1;
    const [ux, uy] = [(to.x - from.x) / span, (to.y - from.y) / span];
    const [ahead, aside] = [far - passed, swing * Math.sin((Math.PI * step) / 6)];
    return { x: from.x + ahead * ux - aside * uy, y: from.y + ahead * uy + aside * ux };
  });
}

/**
 * Four boxes that cover the surroundings of a frame, so that what keeps clear of them stays in view.
 * @type {(frame: Frame) => Box[]}
 */
export function walls({ width: w, height: h }) {
  return [
    { x: -w / 2, y: h / 2, w, h: 3 * h },
    { x: 1.5 * w, y: h / 2, w, h: 3 * h },
    { x: w / 2, y: -h / 2, w, h },
    { x: w / 2, y: 1.5 * h, w, h },
  ];
}

// From the middle outwards: 0.5, 0.46, 0.54, ...
const LABEL_STOPS = Array.from({ length: 21 }, (_, i) => 0.5 + 0.04 * Math.ceil(i / 2) * (-1) ** i);

/**
 * A box for a route's label, on the route or else touching it. It is clear of `taken`, and no route of `others`
 * passes under it, since the label would then seem to be theirs. Undefined if there is no such place.
 * @type {(points: Point[], size: {w: number, h: number}, taken: Box[], others: Point[][]) => Box | undefined}
 */
export function labelSpot(points, { w, h }, taken, others) {
  /** @type {(spot: Box, gap: number) => boolean} */
  const isFree = (spot, gap) =>
    !taken.some((box) => overlaps(spot, box, 2)) &&
    !others.some((other) =>
      other.some(({ x, y }) => Math.abs(x - spot.x) < w / 2 + gap && Math.abs(y - spot.y) < h / 2 + gap),
    );
  const along = LABEL_STOPS.map((t) => ({ ...points[Math.round(t * (points.length - 1))], w, h }));
  const [first, last] = [points[0], points[points.length - 1]];
  const span = distance(first, last) || 1;
  const [ux, uy] = [(last.x - first.x) / span, (last.y - first.y) / span];
  const aside = (Math.abs(uy) * w + Math.abs(ux) * h) / 2 + 2;
  const beside = along.flatMap((spot) =>
    [1, -1].map((side) => ({ ...spot, x: spot.x + side * aside * uy, y: spot.y - side * aside * ux })),
  );
  // On a short edge the label would hide the shaft.
  const on = lengthOf(points) > Math.min(w / Math.abs(ux), h / Math.abs(uy)) + 24 ? along : [];
  return on.find((spot) => isFree(spot, 2)) ?? beside.find((spot) => isFree(spot, 5));
}
