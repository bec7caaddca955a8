// One forced variable of What if: a slider with its number, or its states.
import { html, setAttributes } from "./dom.js";
import { button, fillSelect, segments } from "./parts.js";

/** @typedef {{name: string, level: string | null, states: string[], low: number, high: number, step: number}} Knob */
/** @typedef {HTMLElement & {show: (knob: Knob) => void}} KnobElement */
/** @typedef {(level: string) => Promise<void>} OnSet */

/** States that fit side by side, with the variable's name. */
const [MOST_BUTTONS, MOST_LETTERS] = [3, 20];

/** @type {(knob: Knob, onSet: OnSet) => {parts: Element[], show: (knob: Knob) => void}} */
function slider({ name }, onSet) {
  const range = html("input", { type: "range", "aria-label": `Level of ${name}` });
  const typed = html("input", { type: "number", step: "any", "aria-label": `Level of ${name}, as a number` });
  /** @type {string | null} */
  let latest = null;
  // Only the latest position follows one that is on its way.
  /** @param {string} level */
  async function send(level) {
    const isIdle = latest === null;
    latest = level;
    if (!isIdle) return;
    for (let sent = null; sent !== latest; await onSet(sent)) sent = latest;
    latest = null;
  }
  range.addEventListener("input", () => {
    typed.value = range.value;
    send(range.value);
  });
  typed.addEventListener("change", () => {
    if (typed.value === "") typed.value = range.value;
    range.value = typed.value;
    send(`${typed.valueAsNumber}`);
  });
  /** @type {string | null} */
  let shown = null;
  /** @param {Knob} knob */
  function show({ low, high, step, level }) {
    setAttributes(range, { min: low, max: high, step });
    if (latest === null && level !== shown) range.value = typed.value = level;
    shown = level;
  }
  return { parts: [typed, range], show };
}

/** @type {(knob: Knob, onSet: OnSet) => {parts: Element[], show: (knob: Knob) => void}} */
function chooser({ name, states }, onSet) {
  const choices = states.map((state) => [state, state]);
  if (states.length <= MOST_BUTTONS && [name, ...states].join("").length <= MOST_LETTERS) {
    const buttons = segments(`State of ${name}`, onSet);
    return { parts: [buttons.element], show: ({ level }) => buttons.show(choices, level) };
  }
  const select = html("select", { "aria-label": `State of ${name}`, onchange: () => onSet(select.value) });
  return { parts: [select], show: ({ level }) => fillSelect(select, choices, level) };
}

/** @type {(knob: Knob, onSet: OnSet, onRemove: () => void) => KnobElement} */
export function createKnob(knob, onSet, onRemove) {
  const given = { parts: [html("span", { class: "csi-caption" }, "as it was run")], show: () => {} };
  const { parts, show } = knob.states.length ? chooser(knob, onSet) : knob.step ? slider(knob, onSet) : given;
  const remove = setAttributes(button("×", onRemove, "csi-small"), { "aria-label": `Leave ${knob.name} alone` });
  const [first, ...rest] = parts;
  const row = html("li", {}, html("b", { title: knob.name }, knob.name), first, remove, ...rest);
  return Object.assign(row, { show });
}
