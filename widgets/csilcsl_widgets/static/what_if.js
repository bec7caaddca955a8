import { html, reconcile, setAttributes } from "./dom.js";
import { counted } from "./fields.js";
import { createGauge, showGauge } from "./gauges.js";
import { act, follow, panel } from "./panel.js";
import { button, fillSelect } from "./parts.js";
import { createKnob } from "./what_if_knob.js";

/** @import { Shift } from "./gauges.js" */
/** @import { Knob, KnobElement } from "./what_if_knob.js" */

/**
 * @typedef {object} Content From views/what_if.py. While it is closed, only `open` is there.
 * @property {boolean} open
 * @property {Knob[]} knobs
 * @property {string[]} forceable
 * @property {string[][]} goals
 * @property {Shift[]} shifts The target's comes first.
 * @property {Shift[]} parts
 * @property {number} ran The rows of the experiment that tested the prediction, or 0.
 * @property {boolean} stale
 * @property {string} pondering
 * @property {boolean} simulated
 */

/** @type {(list: HTMLElement, shifts: Shift[]) => void} */
function showShifts(list, shifts) {
  const create = () => html("li", {}, html("span"), createGauge(), html("b"), html("small"));
  reconcile(
    list,
    shifts,
    (/** @type {Shift} */ { name }) => name,
    create,
    (/** @type {HTMLElement} */ row, /** @type {Shift} */ shift) => {
      const [name, gauge, figure, more] = row.children;
      name.textContent = shift.state ? `${shift.name} = ${shift.state}` : shift.name;
      setAttributes(name, { title: name.textContent });
      setAttributes(row, { "data-kind": shift.kind });
      showGauge(gauge, shift);
      figure.textContent = shift.shift;
      const came = shift.came ? `${shift.came.missed ? "✕" : "✓"} came ${shift.came.shift}` : "";
      more.replaceChildren(html("span", {}, shift.kind === "still" ? "" : shift.interval), html("span", {}, came));
      if (shift.note) more.append(html("em", {}, shift.note));
    },
  );
}

/** @type {(content: Content) => string} */
function hint({ knobs, shifts, ran, simulated, pondering }) {
  if (ran && shifts.length) {
    const missed = shifts.some(({ came }) => came?.missed) ? " ✕ lies outside the prediction." : "";
    return `The upright marks are what ${counted(ran, "new row")} gave.${missed} Move a level to ask again.`;
  }
  if (pondering) return `${pondering}…`;
  if (knobs.length) return simulated ? "Step runs this very experiment." : "";
  const observe = simulated ? " With none forced, Step observes more rows." : "";
  return `Click a variable in the graph to force it, and see what is predicted to follow.${observe}`;
}

/** @param {{model: import("./connection.js").Model, el: HTMLElement}} widget */
function render({ model, el }) {
  /** @type {(label: string, action: string, key: string) => HTMLSelectElement} */
  const picker = (label, action, key) => {
    const select = html("select", { "aria-label": label });
    select.addEventListener("change", () => {
      act(model, action, { [key]: select.value });
      select.value = "";
    });
    return select;
  };
  const [add, aim] = [picker("Force a variable", "toggle", "name"), picker("Find the best setting", "aim", "goal")];
  const close = button("×", () => act(model, "close"), "csi-small");
  setAttributes(close, { "aria-label": "Close What if" });
  const knobs = html("ul", { class: "csi-knobs" });
  const said = html("p", { class: "csi-caption", role: "status" });
  const [what, figure, span, came] = [html("span"), html("b"), html("small"), html("small")];
  const gauge = createGauge();
  const [parts, others] = [html("ul", { class: "csi-shifts" }), html("ul", { class: "csi-shifts" })];
  const headline = html("div", { class: "csi-headline" }, what, figure, gauge, span, came, parts);
  const notes = html("div", { class: "csi-shift-notes" });
  const still = html("p", { class: "csi-caption" });
  const results = html("div", { class: "csi-predicted" }, headline, notes, others, still);
  const pickers = html("div", { class: "csi-pickers" }, add, aim);
  const body = html("div", { class: "csi-scroll", role: "group", "aria-label": "Levels and shifts", tabindex: 0 });
  body.append(knobs, pickers, said, results);
  panel(el, "what-if", "What if", html("header", {}, html("h2", {}, "What if…"), close), body);
  const card = /** @type {HTMLElement} */ (el.firstChild);
  card.hidden = true;

  /** @param {Content} content */
  function showPrediction({ shifts, parts: split, stale }) {
    const [target, ...rest] = shifts;
    results.hidden = !target;
    results.setAttribute("aria-busy", `${stale}`);
    if (!target) return;
    what.textContent = target.state ? `Share of ${target.name} = ${target.state}` : target.name;
    setAttributes(headline, { "data-kind": target.kind });
    figure.textContent = target.shift;
    showGauge(gauge, target);
    span.textContent = `From ${target.from} to ${target.to}. 95% interval: ${target.interval || "no change"}`;
    const outcome = target.came;
    came.textContent = outcome ? `${outcome.missed ? "✕" : "✓"} Came: ${outcome.shift} (${outcome.interval})` : "";
    showShifts(parts, target.kind === "still" ? [] : split);
    const free = rest.filter(({ is_forced }) => !is_forced);
    const moving = free.filter(({ kind, came }) => kind !== "still" || came?.missed);
    showShifts(others, moving);
    const unmoved = free.filter((each) => !moving.includes(each)).map(({ name }) => name);
    still.textContent = unmoved.length ? `Predicted to stay: ${unmoved.join(", ")}.` : "";
    const noted = shifts.filter((each) => each.note && (each === target || each.is_forced));
    notes.replaceChildren(...noted.map(({ name, note }) => html("p", { class: "csi-notice" }, `${name}: ${note}`)));
  }

  follow(model, (/** @type {Content} */ content) => {
    card.hidden = !content.open;
    if (!content.open) return knobs.replaceChildren();
    reconcile(
      knobs,
      content.knobs,
      (/** @type {Knob} */ { name, states }) => JSON.stringify([name, states]),
      (/** @type {Knob} */ knob) =>
        createKnob(
          knob,
          (level) => act(model, "set", { name: knob.name, level }),
          () => act(model, "toggle", { name: knob.name }).then(() => add.focus()),
        ),
      (/** @type {KnobElement} */ row, /** @type {Knob} */ knob) => row.show(knob),
    );
    const free = content.forceable.filter((name) => !content.knobs.some((knob) => knob.name === name));
    fillSelect(add, [["", "Force any…"], ...free.map((name) => [name, name])], "");
    fillSelect(aim, [["", "Best way to…"], ...content.goals], "");
    aim.hidden = !content.goals.length;
    said.textContent = hint(content);
    showPrediction(content);
  });

  /** @param {KeyboardEvent} event */
  const onEscape = ({ key, target }) => {
    const near =
      target === document.body || (el.closest(".csi-dashboard") ?? el).contains(/** @type {Node} */ (target));
    const isCovered = document.querySelector(".csi-meaning, .csi details[open], .csi-evidence > :not([hidden])");
    if (key === "Escape" && near && card.offsetParent && !isCovered) close.click();
  };
  window.addEventListener("keydown", onEscape, true);
  return () => window.removeEventListener("keydown", onEscape, true);
}

export default { render };
