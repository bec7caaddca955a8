// Draws a local graph from plain data. It knows nothing of widgets, so any page can use it.
import { html, onResize, pointIn, reconcile, roving, setAttributes, shorten, svg, textWidth } from "./dom.js";
import { arrow, clamp, lane, pathThrough, route, walls } from "./geometry.js";
import {
  arrowsOf,
  belief,
  edgeClasses,
  edgePaths,
  edgeReadings,
  placeNumbers,
  shapeEdge,
  verdictOf,
} from "./graph_edges.js";
import { rolesOf } from "./graph_key.js";
import { layOut } from "./graph_layout.js";
import { badgeBox, badgeText, levelOf, movingShift, showBadge, showFlow } from "./graph_shifts.js";

/** @import { Box, Pill, Point } from "./geometry.js" */
/** @import { DrawnEdge, Edge } from "./graph_edges.js" */
/** @import { Placed, RingFit, Seated } from "./graph_layout.js" */

/**
 * @typedef {object} Graph One round, from present/graph_content.py.
 * @property {Seated[]} nodes
 * @property {Edge[]} edges
 * @property {string | null} target
 * @property {string[]} forced
 * @property {string | null} recommended
 * @property {string | null} chosen
 * @property {unknown} arrangement When it changes, the nodes take their seats anew.
 * @property {Seated[]} [hidden_nodes]
 * @property {string[][]} [hidden_arcs]
 * @property {string[] | null} [forceable] The variables that can be picked, if not all.
 * @property {string[] | null} [selected]
 * @property {boolean} [graded]
 * @property {import("./graph_shifts.js").WhatIf | null} [what_if] Its levels and shifts take the place of the tags.
 */
/** @typedef {Placed & Pill & {hidden: boolean, roles: string[], tag: Box | null}} NodeBox */
/** @typedef {SVGElement & {edge: DrawnEdge}} EdgeElement */

/** @type {Record<string, number[]>} */
const KEY_MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** Half the room between the two arrows of a loop, at their ends. The widest heads then just miss the other shaft. */
const LANE_GAP = 7;

/** @type {(arcs: string[][], cause: string, effect: string) => boolean} */
const leadsBack = (arcs, cause, effect) => arcs.some(([from, to]) => from === effect && to === cause);

export class GraphDrawing {
  /**
   * Draws into the element `stage`.
   * @param {HTMLElement} stage
   * @param {(name: string) => void} onPick Gets the name of a clicked node.
   * @param {(pair: string[]) => void} [onSelect] Gets the two names of a clicked edge.
   */
  constructor(stage, onPick, onSelect) {
    this.stage = stage;
    this.onPick = onPick;
    this.onSelect = onSelect;
    /** @type {Map<string, Point>} Places in the unit square. */
    this.dragged = new Map();
    /** @type {Record<string, NodeBox>} */
    this.boxes = {};
    /** @type {RingFit | undefined} */
    this.fit = undefined;
    this.fontSize = 12;
    this.layers = { hidden: svg("g"), edges: svg("g"), numbers: svg("g"), nodes: svg("g") };
    // The likeliest edge is drawn last, and reached first.
    this.settleEdges = roving(this.layers.edges, () => [...this.layers.edges.children].reverse());
    this.tooltip = html("div", { class: "csi-tooltip", role: "tooltip", hidden: "" });
    stage.classList.add("csi-drawing");
    stage.append(
      svg("svg", { role: "group", "aria-label": "Edges and variables" }, ...Object.values(this.layers)),
      this.tooltip,
    );
    this.dispose = onResize(stage, () => {
      this.fit = undefined;
      this.draw();
    });
  }

  /** @param {Graph} graph */
  show(graph) {
    if (graph.arrangement !== this.graph?.arrangement) {
      this.dragged.clear();
      this.fit = undefined;
    }
    this.graph = graph;
    this.stage.classList.toggle("is-what-if", Boolean(graph.what_if));
    this.tooltip.hidden = true;
    this.draw();
  }

  get frame() {
    return { width: this.stage.clientWidth, height: this.stage.clientHeight };
  }

  draw() {
    const { graph, layers } = this;
    if (!graph || !this.stage.clientWidth) return;
    const boxes = this.placeNodes(graph);
    this.boxes = Object.fromEntries(boxes.map((box) => [box.name, box]));
    const arrows = graph.edges.flatMap(arrowsOf);
    const arcs = arrows.map(({ cause, effect }) => [cause, effect]);
    const edges = arrows
      .map((edge) => ({
        ...edge,
        points: this.routeBetween(edge.cause, edge.effect, arcs),
        classes: edgeClasses(edge, !graph.graded && (edge.cause === graph.target || edge.effect === graph.target)),
      }))
      .filter((edge) => edge.points.length > 1)
      .sort((a, b) => belief(a) - belief(b));
    reconcile(
      layers.nodes,
      boxes,
      (/** @type {NodeBox} */ box) => box.name,
      (/** @type {NodeBox} */ box) => this.createNode(box.name),
      (/** @type {SVGElement} */ node, /** @type {NodeBox} */ box) => this.updateNode(node, box, graph),
    );
    reconcile(
      layers.edges,
      edges,
      // A lone arrow keeps its element when it turns round.
      (/** @type {Edge} */ { cause, effect }) =>
        JSON.stringify(leadsBack(arcs, cause, effect) ? [cause, effect] : [cause, effect].sort()),
      () => this.createEdge(),
      (/** @type {EdgeElement} */ node, /** @type {DrawnEdge} */ edge) => this.updateEdge(node, edge, graph),
    );
    if (this.onSelect) this.settleEdges();
    this.drawNumbers(edges, boxes, graph);
    this.drawHiddenArcs(graph.hidden_arcs ?? []);
  }

  /** @param {string[][]} arcs */
  drawHiddenArcs(arcs) {
    const drawn = arcs.flatMap(([cause, effect]) => {
      const points = this.routeBetween(cause, effect, arcs);
      if (points.length < 2) return [];
      const { shaft, head } = arrow(points, 12);
      return svg(
        "g",
        { class: "csi-hidden-arc", role: "img", "aria-label": `${cause} → ${effect}, hidden` },
        svg("path", { class: "csi-shaft", d: pathThrough(shaft) }),
        svg("path", { class: "csi-head", d: head }),
      );
    });
    this.layers.hidden.replaceChildren(...drawn);
  }

  /**
   * Where a node would like to be, unless it was dragged. The target keeps the centre of the ring.
   * @param {Seated} node
   * @returns {Seated}
   */
  seated({ name, seat }) {
    return name === this.graph?.target ? { name, fixed: true } : { name, seat };
  }

  /**
   * @param {Graph} graph
   * @returns {NodeBox[]}
   */
  placeNodes(graph) {
    const { frame, stage, dragged } = this;
    const nodes = [...graph.nodes, ...(graph.hidden_nodes ?? [])].map((node) =>
      dragged.has(node.name) ? { name: node.name, spot: dragged.get(node.name), fixed: true } : this.seated(node),
    );
    /** @type {import("./graph_layout.js").Lettering} */
    const letter = (name, letters, fontSize) => {
      const label = shorten(name, letters);
      return { label, width: textWidth(label, fontSize, stage) };
    };
    const { boxes, fontSize, fit } = layOut(nodes, frame, letter, this.fit);
    [this.fontSize, this.fit] = [fontSize, fit];
    return boxes.map((box, i) => {
      const apart = i < graph.nodes.length ? graph.nodes[i].role : "hidden";
      const hidden = Boolean(apart) && apart !== "outside";
      const roles = [...(apart ? [apart] : []), ...rolesOf(box.name, graph).map(String)];
      // A tag sits on the side away from the centre, where the fewest edges arrive.
      const side = box.y > frame.height / 2 + box.h ? 1 : -1;
      const w = textWidth(roles.join(" · "), 12, stage) + 12;
      const tag = { x: clamp(box.x, w / 2, frame.width - w / 2), y: box.y + side * (box.h / 2 + 7), w, h: 17 };
      const shift = graph.what_if && movingShift(graph.what_if, box.name);
      const badge = shift ? badgeBox(box, textWidth(badgeText(shift), 13, stage), boxes, graph.edges, frame) : null;
      return { ...box, halo: box.name === graph.target ? 8 : 5, hidden, roles, tag: roles.length ? tag : badge };
    });
  }

  /**
   * Routed in one order, so that an edge keeps its curve when it turns round.
   * @param {string} cause
   * @param {string} effect
   * @param {string[][]} arcs All that are drawn with it. If one leads back, the two bow apart.
   */
  routeBetween(cause, effect, arcs) {
    const [first, second] = [cause, effect].sort();
    const points = route(this.boxes[first], this.boxes[second], Object.values(this.boxes), this.frame);
    if (cause !== first) points.reverse();
    return leadsBack(arcs, cause, effect) ? lane(points, LANE_GAP) : points;
  }

  /** @param {string} name */
  createNode(name) {
    const node = svg(
      "g",
      { role: "button", tabindex: 0 },
      svg("title", {}, name),
      svg("rect", { class: "csi-halo" }),
      svg("rect", { class: "csi-pill" }),
      svg("text", { class: "csi-name" }),
      svg("g", { class: "csi-tag" }, svg("rect", { height: 17, y: -8.5, rx: 4 }), svg("text")),
    );
    /** @type {(Point & {from: Point, moved: boolean}) | null} */
    let grip = null;
    const pick = () => node.classList.contains("is-inert") || this.onPick(name);
    return setAttributes(node, {
      onpointerdown: (/** @type {PointerEvent} */ event) => {
        if (event.button) return;
        const { x, y } = this.boxes[name];
        grip = { x, y, from: pointIn(this.stage, event), moved: false };
        node.setPointerCapture(event.pointerId);
      },
      onpointermove: (/** @type {PointerEvent} */ event) => {
        if (!grip || !node.hasPointerCapture(event.pointerId)) return;
        const at = pointIn(this.stage, event);
        const [dx, dy] = [at.x - grip.from.x, at.y - grip.from.y];
        grip.moved ||= Math.hypot(dx, dy) > 4;
        if (grip.moved) this.move(name, { x: grip.x + dx, y: grip.y + dy });
      },
      onclick: () => {
        if (!grip?.moved) pick();
        grip = null;
      },
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        const [box, step] = [this.boxes[name], KEY_MOVES[event.key]];
        if (step) this.move(name, { x: box.x + 12 * step[0], y: box.y + 12 * step[1] });
        else if (event.key === "Enter" || event.key === " ") pick();
        else return;
        event.preventDefault();
        event.stopPropagation();
      },
    });
  }

  /**
   * @param {string} name
   * @param {Point} to
   */
  move(name, to) {
    this.dragged.set(name, { x: to.x / this.frame.width, y: to.y / this.frame.height });
    this.draw();
  }

  /**
   * @param {SVGElement} node
   * @param {NodeBox} box
   * @param {Graph} graph
   */
  updateNode(node, box, { target, forced, recommended, chosen, forceable, what_if }) {
    const { name, w, h, roles, hidden } = box;
    const shift = what_if ? movingShift(what_if, name) : undefined;
    const isSet = Boolean(what_if && levelOf(what_if, name));
    const refused = !hidden && forceable?.includes(name) === false;
    const states = {
      "is-target": name === target,
      "is-forced": !what_if && forced.includes(name),
      "is-next": what_if ? isSet : name === (chosen ?? recommended),
      "is-new": roles.includes("new"),
      "is-hidden": hidden,
      "is-inert": refused || (hidden && !(what_if && roles.includes("unmeasured"))),
    };
    setAttributes(node, {
      class: "csi-node",
      transform: `translate(${box.x.toFixed(1)},${box.y.toFixed(1)})`,
      "aria-label": [
        name,
        name === target && "target",
        ...roles,
        shift && badgeText(shift),
        refused && "cannot be forced",
      ]
        .filter(Boolean)
        .join(", "),
      "aria-pressed": isSet || name === chosen,
    });
    for (const [state, on] of Object.entries(states)) node.classList.toggle(state, on);
    const [title, halo, pill, label, tag] = node.children;
    /** @param {number} gap */
    const around = (gap) => ({
      x: -w / 2 - gap,
      y: -h / 2 - gap,
      width: w + 2 * gap,
      height: h + 2 * gap,
      rx: h / 2 + gap,
    });
    title.textContent = refused ? `${name} cannot be forced` : name;
    setAttributes(halo, around(4));
    setAttributes(pill, around(0));
    setAttributes(label, { "font-size": this.fontSize }).textContent = box.label;

    showBadge(node, shift, box.tag && { ...box.tag, x: box.tag.x - box.x, y: box.tag.y - box.y });
    setAttributes(tag, { display: roles.length ? null : "none" });
    tag.children[1].textContent = roles.join(" · ");
    if (!box.tag) return;
    setAttributes(tag, { transform: `translate(${box.tag.x - box.x},${box.tag.y - box.y})` });
    setAttributes(tag.firstChild, { x: -box.tag.w / 2, width: box.tag.w });
  }

  createEdge() {
    const node = svg("g", { role: this.onSelect ? "button" : "img" }, ...edgePaths());
    node.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      this.select(node.edge);
    });
    return this.withTooltip(node);
  }

  /**
   * @param {EdgeElement} node
   * @param {DrawnEdge} edge
   * @param {Graph} graph
   */
  updateEdge(node, edge, { selected, what_if }) {
    node.edge = edge;
    const readings = this.readings(edge).map((row) => row.join(" "));
    setAttributes(node, {
      class: `csi-edge ${edge.classes}`,
      "aria-label": readings.join(", "),
      "aria-pressed": this.onSelect && [edge.cause, edge.effect].every((name) => selected?.includes(name)),
    });
    shapeEdge(node, edge, this.fontSize);
    showFlow(node, edge, what_if);
  }

  /**
   * @param {DrawnEdge[]} edges
   * @param {NodeBox[]} boxes
   * @param {Graph} graph
   */
  drawNumbers(edges, boxes, { target }) {
    const size = clamp(this.fontSize - 2, 12, 16);
    /** @param {string} text */
    const sizeOf = (text) => ({ w: textWidth(text, size, this.stage) + 8, h: size + 5 });
    const taken = [...boxes, ...boxes.flatMap((box) => box.tag ?? []), ...walls(this.frame)];
    const numbers = placeNumbers(edges, taken, target, sizeOf).map(({ edge, text, spot: { x, y, w, h } }) => {
      const node = svg(
        "g",
        { class: `csi-number ${edge.classes}`, transform: `translate(${x},${y})`, "aria-hidden": true },
        svg("rect", { x: -w / 2, y: -h / 2, width: w, height: h, rx: 5 }),
        svg("text", { "font-size": size }, text),
      );
      node.classList.toggle("is-faint", belief(edge) < 0.5 && !verdictOf(edge));
      node.edge = edge;
      return this.withTooltip(node);
    });
    this.layers.numbers.replaceChildren(...numbers);
  }

  /** @param {Edge} edge */
  select({ cause, effect, outside }) {
    if (!outside) this.onSelect?.([cause, effect]);
  }

  /** @param {Edge} edge */
  readings(edge) {
    return edgeReadings(edge);
  }

  /** @param {EdgeElement} node */
  withTooltip(node) {
    const { tooltip, stage } = this;
    return setAttributes(node, {
      onpointermove: (/** @type {PointerEvent} */ event) => {
        const cells = this.readings(node.edge).flatMap(([what, value]) => [
          html("span", {}, what),
          html("b", {}, value),
        ]);
        tooltip.replaceChildren(...cells);
        tooltip.hidden = false;
        const { x, y } = pointIn(stage, event);
        const above = y - tooltip.offsetHeight - 14;
        tooltip.style.left = `${clamp(x - tooltip.offsetWidth / 2, 0, stage.clientWidth - tooltip.offsetWidth)}px`;
        tooltip.style.top = `${above < 0 ? y + 18 : above}px`;
      },
      onpointerleave: () => {
        tooltip.hidden = true;
      },
      onclick: () => this.select(node.edge),
    });
  }
}
