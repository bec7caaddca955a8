import { VERDICT_SIGNS } from "./graph_key.js";
import { button, table } from "./parts.js";

function grades(verdict, linked, hidden) {
  const edge = verdict ? `${VERDICT_SIGNS[verdict]} ${verdict}` : linked > 0.5 ? "direction open" : "";
  return [edge, hidden && `↔ ${VERDICT_SIGNS[hidden]} ${hidden}`].filter(Boolean).join(", ") || "rightly apart";
}

/** The graph's text alternative: every pair, the target's first, then the likeliest. */
export function pairTable(graph, onSelect) {
  const rank = (edge) => 2 * [edge.cause, edge.effect].includes(graph.target) + Math.max(edge.forward + edge.backward, edge.shared?.probability ?? 0);
  const rows = [...graph.edges, ...graph.faint]
    .sort((a, b) => rank(b) - rank(a))
    .map(({ cause, effect, forward, backward, verdict, shared }) => [
      onSelect ? button(`${cause} → ${effect}`, () => onSelect([cause, effect]), null) : `${cause} → ${effect}`,
      ...[forward, backward, Math.max(0, 1 - forward - backward)].map((p) => p.toFixed(2)),
      ...(shared ? [shared.probability.toFixed(2)] : []),
      ...(graph.graded ? [grades(verdict, forward + backward, shared?.verdict)] : []),
    ]);
  const headings = ["Pair", "This way", "Other way", "No edge", ...(graph.hidden_causes ? ["↔ Hidden cause"] : []), ...(graph.graded ? [`By the ${graph.graded_by}`] : [])];
  return table("The probability of every edge", headings, rows, graph.hidden_causes ? [1, 2, 3, 4] : [1, 2, 3]);
}
