// Your data's question on hidden common causes.
import { html } from "./dom.js";
import { uniqueId } from "./parts.js";

const QUESTION = "Could something that you did not measure drive two of these?";
const YES = "Two variables may share a hidden cause, drawn ↔. An edge is sure only once an experiment has tested it.";
const NO = "Every common cause is in the table. Edges are sure sooner, but a hidden cause would pass for one.";

export function hiddenCausesQuestion() {
  const name = uniqueId();
  /** @type {(label: string, help: string) => [HTMLInputElement, HTMLElement]} */
  const choice = (label, help) => {
    const caption = html("p", { class: "csi-caption", id: uniqueId() }, help);
    const radio = html("input", { type: "radio", name, "aria-describedby": caption.id });
    return [radio, html("div", {}, html("label", { class: "csi-switch" }, radio, label), caption)];
  };
  const [[yes, yesField], [no, noField]] = [choice("Yes, it could", YES), choice("No", NO)];
  return {
    element: html("fieldset", { class: "csi-unmeasured" }, html("legend", {}, QUESTION), yesField, noField),
    answer: () => yes.checked,
    /** @param {boolean} could */
    show(could) {
      (could ? yes : no).checked = true;
    },
  };
}
