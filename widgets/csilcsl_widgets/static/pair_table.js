import { linked } from "./graph_edges.js";
import { VERDICT_SIGNS } from "./graph_key.js";
import { button, table } from "./parts.js";

function grades(verdict, linked, hidden, back) {
  const edge = verdict ? `${VERDICT_SIGNS[verdict]} ${verdict}` : linked > 0.5 ? "direction open" : "";
  return [edge, back && `← ${VERDICT_SIGNS[back]} ${back}`, hidden && `↔ ${VERDICT_SIGNS[hidden]} ${hidden}`].filter(Boolean).join(", ") || "rightly apart";
}

/** The graph's text alternative: every pair, the target's first, then the likeliest. */
export function pairTable(graph, onSelect) {
  const rank = (edge) => 2 * [edge.cause, edge.effect].includes(graph.target) + Math.max(linked(edge), edge.shared?.probability ?? 0);
  const rows = [...graph.edges, ...graph.faint]
    .sort((a, b) => rank(b) - rank(a))
    .map(({ cause, effect, forward, backward, feedback, verdict, back, shared, outside }) => [
      onSelect && !outside ? button(`${cause} → ${effect}`, () => onSelect([cause, effect]), null) : `${cause} → ${effect}`,
      ...[forward, outside ? null : backward, ...(graph.feedback ? [feedback] : []), 1 - linked({ forward, backward, feedback })].map((p) => (Number.isFinite(p) ? p.toFixed(2) : "")),
      ...(graph.hidden_causes ? [shared?.probability.toFixed(2) ?? ""] : []),
      ...(graph.graded ? [outside ? "" : grades(verdict, linked({ forward, backward, feedback }), shared?.verdict, back?.verdict)] : []),
    ]);
  const numbers = ["This way", "Other way", ...(graph.feedback ? ["⇄ Both"] : []), "No edge", ...(graph.hidden_causes ? ["↔ Hidden cause"] : [])];
  const headings = ["Pair", ...numbers, ...(graph.graded ? [`By the ${graph.graded_by}`] : [])];
  return table("The probability of every edge", headings, rows, numbers.map((_, i) => i + 1));
}
