// A known network: the local graph's pills and arrows, in layers and without probabilities.
import { GraphDrawing } from "./graph.js";

export class NetworkDrawing extends GraphDrawing {
  /** `places` are [name, x, y] in the unit square. `strength`, from 0 to 1, weighs the arrows. */
  showNetwork({ places, arcs }, hidden, target, strength) {
    const nodes = places.map(([name, x, y]) => ({ name, spot: { x, y } }));
    const unseen = (arc) => arc.some((name) => hidden.includes(name));
    this.show({
      arrangement: JSON.stringify(places),
      target,
      nodes: nodes.filter(({ name }) => !hidden.includes(name)),
      hidden_nodes: nodes.filter(({ name }) => hidden.includes(name)),
      hidden_arcs: arcs.filter(unseen),
      edges: arcs.filter((arc) => !unseen(arc)).map(([cause, effect]) => ({ cause, effect, forward: 0.3 + 0.7 * strength, backward: 0, oriented: true })),
      forced: [],
      chosen: null,
    });
  }

  seated(node) {
    return node;
  }

  drawNumbers() {}

  readings({ cause, effect }) {
    return [[`${cause} → ${effect}`]];
  }

  withTooltip(node) {
    return node;
  }
}
