// How a pair's probabilities are drawn: the line, its number, and the words that read it out.
import { setAttributes, svg } from "./dom.js";
import { arrow, labelSpot, pathThrough } from "./geometry.js";
import { VERDICT_SIGNS } from "./graph_key.js";

/** @import { Box, Point } from "./geometry.js" */

/**
 * @typedef {object} Edge One pair, from present/graph_content.py.
 * @property {string} cause
 * @property {string} effect
 * @property {number} forward The probability of cause → effect.
 * @property {number} backward
 * @property {boolean} oriented
 * @property {keyof typeof VERDICT_SIGNS | null} [verdict] Its grade against the truth. A missed edge points the true way.
 * @property {boolean} [doubted] Whether the checks found it untrustworthy.
 */
/** @typedef {Edge & {points: Point[], classes: string}} DrawnEdge */

/** Below this an ungraded edge is a hairline, which nobody takes for the owner of a bold number. */
const HAIRLINE = 0.25;

/** @type {(edge: Edge) => number} */
const linked = (edge) => Math.min(1, edge.forward + edge.backward);

/** @type {(edge: Edge) => boolean} */
const hasHead = (edge) => edge.oriented || edge.verdict === "missed";

/**
 * The probability of what is drawn: of the arrow, or for a line without a head, of an edge either way.
 * @type {(edge: Edge) => number}
 */
export const belief = (edge) => (hasHead(edge) ? edge.forward : linked(edge));

/** @type {(edge: Edge, atTarget: boolean) => string} */
export function edgeClasses({ oriented, doubted, verdict }, atTarget) {
  return [
    oriented ? "is-oriented" : "is-open",
    atTarget && "at-target",
    doubted && "is-doubted",
    verdict && `is-${verdict}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @type {(edge: Edge) => string[][]} */
export function edgeReadings(edge) {
  return [
    [`${edge.cause} → ${edge.effect}`, edge.forward.toFixed(3)],
    [`${edge.effect} → ${edge.cause}`, edge.backward.toFixed(3)],
    ["no edge", (1 - linked(edge)).toFixed(3)],
    ...(edge.doubted ? [["checks", "untrustworthy"]] : []),
    ...(edge.verdict ? [["against the truth", edge.verdict]] : []),
  ];
}

/** The paths of one edge. The last is wide and unseen, for the pointer. */
export const edgePaths = () => ["csi-shaft", "csi-head", "csi-reach"].map((name) => svg("path", { class: name }));

/**
 * Shapes the `edgePaths` in `group`.
 * @type {(group: SVGElement, edge: DrawnEdge, fontSize: number) => void}
 */
export function shapeEdge(group, edge, fontSize) {
  const missed = edge.verdict === "missed";
  const strength = belief(edge);
  const width = missed ? 2.5 : edge.doubted ? 1.5 : 1.1 + (strength ** 1.5 * fontSize) / 5;
  const { shaft, head } = hasHead(edge) ? arrow(edge.points, 8 + 1.9 * width) : { shaft: edge.points, head: "" };
  group.style.setProperty("--width", `${width}px`);
  group.style.setProperty("--strength", `${missed ? 1 : 0.2 + 0.8 * strength ** 1.3}`);
  for (const [i, d] of [pathThrough(shaft), head, pathThrough(edge.points)].entries())
    setAttributes(group.children[i], { d });
}

/** @type {(points: Point[]) => Box} */
function headBox(points) {
  const tip = points[points.length - 1];
  const middle = points.findLast(({ x, y }) => Math.hypot(x - tip.x, y - tip.y) >= 8) ?? tip;
  return { ...middle, w: 16, h: 16 };
}

/**
 * The numbers that find room, each with its box. The likeliest edges choose first, and one that finds none keeps its
 * number for the tooltip and the table. `edges` rise in belief.
 * @type {(edges: DrawnEdge[], boxes: Box[], target: string | null, sizeOf: (text: string) => {w: number, h: number})
 *   => {edge: DrawnEdge, text: string, spot: Box}[]}
 */
export function placeNumbers(edges, boxes, target, sizeOf) {
  const crowded = edges.length > 14;
  const least = crowded ? 0.5 : edges.length > 6 ? 0.2 : 0;
  /** @type {(edge: Edge) => boolean} */
  const isBold = (edge) => belief(edge) > 0.5 || Boolean(edge.verdict);
  // An arrowhead says more than a number, so none may cover it.
  const heads = edges.filter((edge) => isBold(edge) && hasHead(edge));
  const taken = [...boxes, ...heads.map(({ points }) => headBox(points))];
  return edges.toReversed().flatMap((edge) => {
    if (belief(edge) < least && !edge.verdict) return [];
    if (edge.doubted && crowded && edge.cause !== target && edge.effect !== target) return [];
    const sign = edge.verdict ? VERDICT_SIGNS[edge.verdict] : edge.doubted ? "!" : "";
    const text = `${sign} ${belief(edge).toFixed(2)}`.trim();
    /** @type {(rivals: DrawnEdge[]) => Box | undefined} */
    const clearOf = (rivals) =>
      labelSpot(
        edge.points,
        sizeOf(text),
        taken,
        rivals.map(({ points }) => points),
      );
    const others = edges.filter((other) => other !== edge);
    let spot = clearOf(others);
    if (isBold(edge)) spot ??= clearOf(others.filter((other) => other.verdict || belief(other) >= HAIRLINE));
    if (!spot) return [];
    taken.push(spot);
    return { edge, text, spot };
  });
}
