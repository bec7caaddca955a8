// The part of More settings that spoils a simulated laboratory: its faults, and hidden variables.
import { html, reconcile } from "./dom.js";
import { button, fillSelect, labelled } from "./parts.js";

/**
 * @typedef {{ name: string, title: string, help: string, on: boolean, possible: boolean }} Fault
 * @typedef {{ faults: Fault[], hidden: string[], visible: string[][] }} Laboratory
 */

const DISCRETE =
  "This network is discrete, so it has no readings to bend or to drift: for those, pick a continuous one. " +
  "Here soft forcing and side effects take in half of the rows.";
const HIDING = "It still acts on the others, but nobody measures or forces it.";

/** @param {(setting: string, value: string[]) => void} change */
export function laboratoryForm(change) {
  /** @type {string[]} */
  let hidden = [];
  const faults = html("div", { class: "csi-faults" });
  const discrete = html("p", { class: "csi-caption" }, DISCRETE);
  const picker = html("select", { onchange: () => change("hide", [...hidden, picker.value]) });
  const chips = html("div", { class: "csi-row", role: "group", "aria-label": "Hidden variables" });
  const hiding = html("div", { class: "csi-options csi-hiding" }, labelled("Hide a variable", picker, HIDING), chips);
  const legend = html("legend", {}, "The simulated laboratory");
  const element = html("fieldset", { class: "csi-laboratory" }, legend, faults, discrete, hiding);

  function sendFaults() {
    /** @type {HTMLInputElement[]} */
    const ticked = [...faults.querySelectorAll("input:checked")];
    change(
      "faults",
      ticked.map((box) => box.value),
    );
  }

  /** @param {Fault} fault */
  function createFault({ name, title, help }) {
    return labelled(title, html("input", { type: "checkbox", value: name, onchange: sendFaults }), help);
  }

  /** @param {HTMLElement} field @param {Fault} fault */
  function updateFault(field, { on, possible }) {
    Object.assign(field.children[1], { checked: on, disabled: !possible });
    field.classList.toggle("is-impossible", !possible);
  }

  /** @param {string} name */
  function createChip(name) {
    const reveal = () => {
      picker.focus();
      change(
        "hide",
        hidden.filter((each) => each !== name),
      );
    };
    const chip = button(`${name} ✕`, reveal, "csi-small");
    chip.setAttribute("aria-label", `Measure ${name} again`);
    return chip;
  }

  /** @param {Laboratory | null} laboratory Null in a study of data. */
  function show(laboratory) {
    element.hidden = !laboratory;
    if (!laboratory) return;
    hidden = laboratory.hidden;
    reconcile(faults, laboratory.faults, (/** @type {Fault} */ { name }) => name, createFault, updateFault);
    discrete.hidden = laboratory.faults.every(({ possible }) => possible);
    fillSelect(picker, [["", hidden.length ? "Another…" : "None"], ...laboratory.visible], "");
    reconcile(chips, hidden, String, createChip, () => {});
  }
  return { element, show };
}
