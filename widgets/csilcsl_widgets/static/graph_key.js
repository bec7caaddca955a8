// What the marks of a drawn graph mean.
import { html, svg } from "./dom.js";
import { term } from "./terms.js";

export const VERDICT_SIGNS = { right: "✓", reversed: "↶", false: "✕", missed: "?" };

/** The words on a variable's tag. */
export function rolesOf(name, graph) {
  const { forced, recommended, chosen, entered = [], left = [], what_if } = graph;
  if (what_if) return what_if.levels.filter(([each]) => each === name).map(([, level]) => (level === null ? "as run" : `set to ${level}`));
  return [
    entered.includes(name) && "new",
    left.includes(name) && "left",
    forced.includes(name) && "forced",
    name === chosen && "your pick",
    name === recommended && name !== chosen && (chosen ? "advised" : "next"),
  ].filter(Boolean);
}

/** The entries of the key to a drawing, with or without the truth. */
export function graphLegend(graded, hiddenCauses, feedback) {
  const entry = (picture, words) =>
    html("li", {}, svg("svg", { width: 32, height: 18, "aria-hidden": true }, picture), words);
  const line = (classes, words, pointed = true) =>
    entry(
      svg(
        "g",
        { class: `csi-edge-key ${classes}` },
        svg("path", { class: "csi-shaft", d: pointed ? "M1,9H23" : "M1,9H31" }),
        svg("path", { class: "csi-head", d: pointed ? "M32,9L21,4V14Z" : "" }),
      ),
      words,
    );
  const open = line("is-open", term("direction open"), false);
  const wavy = svg(
    "g",
    { class: `csi-edge-key is-shared ${graded ? "" : "at-target"}` },
    svg("path", { class: "csi-shaft", d: "M8,9q2,-6 4,0t4,0t4,0t4,0" }),
    svg("path", { class: "csi-head", d: "M0,9L8,5V13ZM32,9L24,5V13Z" }),
  );
  const shared = hiddenCauses ? [entry(wavy, term("hidden cause"))] : [];
  const twoArrows = svg(
    "g",
    { class: `csi-edge-key is-loop ${graded ? "" : "at-target"}` },
    svg("path", { class: "csi-shaft", d: "M2,6Q13,0 25,4M30,12Q19,18 7,14" }),
    svg("path", { class: "csi-head", d: "M32,6.5L25.5,0L23,7.5ZM0,11.5L6.5,18L9,10.5Z" }),
  );
  const loop = feedback ? [entry(twoArrows, term("feedback"))] : [];
  if (graded) {
    return [...Object.entries(VERDICT_SIGNS).map(([verdict, sign]) => line(`is-${verdict}`, term(verdict, `${sign} ${verdict}`))), open, ...shared, ...loop];
  }
  const target = svg(
    "g",
    { class: "is-target" },
    svg("rect", { class: "csi-halo", x: 2, y: 1, width: 28, height: 16, rx: 8 }),
    svg("rect", { class: "csi-pill", x: 6, y: 5, width: 20, height: 8, rx: 4 }),
  );
  return [entry(target, term("target")), line("at-target", term("edge", "cause to effect")), open, ...shared, ...loop, html("li", {}, html("b", {}, "0.95"), term("probability"))];
}
