// How a pair's probabilities are drawn: the line, its number, and the words that read it out.
import { setAttributes, svg } from "./dom.js";
import { arrow, labelSpot, pathThrough, wave } from "./geometry.js";
import { VERDICT_SIGNS } from "./graph_key.js";

/** @import { Box, Point } from "./geometry.js" */

/**
 * @typedef {object} Edge One pair, from present/graph_content.py.
 * @property {string} cause
 * @property {string} effect
 * @property {number} forward The probability of cause → effect.
 * @property {number} backward
 * @property {number} [feedback] That of cause ⇄ effect, which both of those include, if the study looks for it.
 * @property {boolean} oriented
 * @property {keyof typeof VERDICT_SIGNS | null} [verdict] Its grade against the truth. A missed edge points the true way.
 * @property {Pick<Edge, "verdict" | "doubted">} [back] The arrow effect → cause, where that is drawn too.
 * @property {boolean} [doubted] Whether the checks found it untrustworthy.
 * @property {boolean} [outside] Its cause is outside the local set, so only this arrow was weighed.
 * @property {Shared} [shared] Its hidden common cause, if the study looks for those.
 */
/** @typedef {{probability: number, verdict: keyof typeof VERDICT_SIGNS | null, drawn: boolean}} Shared */
/** @typedef {Edge & {points: Point[], classes: string}} DrawnEdge */

/** Below this an ungraded edge is a hairline, which nobody takes for the owner of a bold number. */
const HAIRLINE = 0.25;

/** @type {(edge: Edge) => number} */
export const linked = (edge) => Math.min(1, edge.forward + edge.backward - (edge.feedback ?? 0));

/**
 * What is drawn for a pair: itself, and in a loop also the arrow back, which has a number and a grade of its own.
 * @type {(edge: Edge) => Edge[]}
 */
export function arrowsOf(edge) {
  if (!edge.back) return [edge];
  const turned = { cause: edge.effect, effect: edge.cause, forward: edge.backward, backward: edge.forward };
  return [edge, { ...edge, ...turned, ...edge.back, shared: edge.shared && { ...edge.shared, drawn: false } }];
}

/**
 * Whether the pair is drawn as its hidden cause alone: a wave with two heads. With an edge, the wave winds round that.
 * @type {(edge: Edge) => boolean}
 */
const isWave = (edge) => Boolean(edge.shared?.drawn) && linked(edge) <= 0.5 && !edge.verdict;

/** @type {(edge: Edge) => boolean} */
const hasHead = (edge) => isWave(edge) || edge.oriented || edge.verdict === "missed";

/**
 * The grade of what is drawn.
 * @type {(edge: Edge) => Edge["verdict"]}
 */
export const verdictOf = (edge) => (isWave(edge) ? edge.shared?.verdict : edge.verdict);

/**
 * The probability of what is drawn: of the arrow, or for a line without a head, of an edge either way.
 * @type {(edge: Edge) => number}
 */
export function belief(edge) {
  if (edge.shared && isWave(edge)) return edge.shared.probability;
  return hasHead(edge) ? edge.forward : linked(edge);
}

/** @type {(edge: Edge, atTarget: boolean) => string} */
export function edgeClasses(edge, atTarget) {
  const { oriented, doubted } = edge;
  const verdict = verdictOf(edge);
  return [
    isWave(edge) ? "is-shared" : oriented ? "is-oriented" : "is-open",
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
    [`${edge.effect} → ${edge.cause}`, edge.outside ? "not weighed" : edge.backward.toFixed(3)],
    ...(edge.feedback === undefined ? [] : [["both ways (feedback)", edge.feedback.toFixed(3)]]),
    ["no edge", (1 - linked(edge)).toFixed(3)],
    ...(edge.shared ? [["hidden common cause", edge.shared.probability.toFixed(3)]] : []),
    ...(edge.doubted ? [["checks", "untrustworthy"]] : []),
    ...(edge.verdict ? [["against the truth", edge.verdict]] : []),
    ...(edge.shared?.verdict ? [["hidden cause, against the truth", edge.shared.verdict]] : []),
  ];
}

/** The paths of one edge. The last is wide and unseen, for the pointer. */
export const edgePaths = () =>
  ["csi-shaft", "csi-head", "csi-wave", "csi-reach"].map((name) => svg("path", { class: name }));

/**
 * Shapes the `edgePaths` in `group`.
 * @type {(group: SVGElement, edge: DrawnEdge, fontSize: number) => void}
 */
export function shapeEdge(group, edge, fontSize) {
  const missed = verdictOf(edge) === "missed";
  const strength = belief(edge);
  const width = missed ? 2.5 : edge.doubted ? 1.5 : 1.1 + (strength ** 1.5 * fontSize) / 5;
  const [points, headLength] = [edge.points, 8 + 1.9 * width];
  let { shaft, head } = hasHead(edge) ? arrow(points, headLength) : { shaft: points, head: "" };
  if (isWave(edge)) {
    shaft = wave(points, headLength - 1, 4);
    head += arrow(points.toReversed(), headLength).head;
  }
  const winding = edge.shared?.drawn && !isWave(edge) ? pathThrough(wave(points, headLength, 7)) : "";
  setAttributes(group.children[2], { class: `csi-wave ${edge.shared?.verdict ? `is-${edge.shared.verdict}` : ""}` });
  group.style.setProperty("--width", `${width}px`);
  group.style.setProperty("--strength", `${missed ? 1 : 0.2 + 0.8 * strength ** 1.3}`);
  for (const [i, d] of [pathThrough(shaft), head, winding, pathThrough(points)].entries())
    setAttributes(group.children[i], { d });
}

/** @type {(points: Point[]) => Box} */
function headBox(points) {
  const tip = points[points.length - 1];
  const middle = points.findLast(({ x, y }) => Math.hypot(x - tip.x, y - tip.y) >= 8) ?? tip;
  return { ...middle, w: 16, h: 16 };
}

/** @type {(edge: Edge) => string} */
function numberText(edge) {
  const { shared, verdict } = edge;
  const own = [verdict ? VERDICT_SIGNS[verdict] : edge.doubted && "!", isWave(edge) || belief(edge).toFixed(2)];
  const hidden = shared?.drawn
    ? [shared.verdict && VERDICT_SIGNS[shared.verdict], "↔", shared.probability.toFixed(2)]
    : [];
  return [...own, shared?.drawn && !isWave(edge) && "·", ...hidden]
    .filter((word) => typeof word === "string")
    .join(" ");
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
  const isBold = (edge) => belief(edge) > 0.5 || Boolean(verdictOf(edge));
  // An arrowhead says more than a number, so none may cover it.
  const heads = edges.filter((edge) => isBold(edge) && hasHead(edge));
  const taken = [...boxes, ...heads.map(({ points }) => headBox(points))];
  return edges.toReversed().flatMap((edge) => {
    if (belief(edge) < least && !verdictOf(edge)) return [];
    if (edge.doubted && crowded && edge.cause !== target && edge.effect !== target) return [];
    const text = numberText(edge);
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
