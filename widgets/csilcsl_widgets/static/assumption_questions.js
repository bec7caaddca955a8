// Your data's questions on what the learner must allow for: hidden common causes, and feedback.
import { html } from "./dom.js";
import { uniqueId } from "./parts.js";

/** By the setting that each one answers. */
const QUESTIONS = {
  hidden_causes: {
    question: "Could something that you did not measure drive two of these?",
    yes: ["Yes, it could", "A hidden cause is drawn ↔. An edge is sure only once something has tested it."],
    no: ["No", "Edges are sure sooner, but a hidden cause would pass for one."],
  },
  feedback: {
    question: "Could some of these feed back on their own causes?",
    yes: ["Yes, they could", "Experiments can then show a loop, such as X ⇄ Y."],
    no: ["No loops", "One experiment settles a direction, but a loop would be misread."],
  },
};

/** @param {{question: string, yes: string[], no: string[]}} words */
function yesOrNo(words) {
  const name = uniqueId();
  /** @type {(words: string[]) => [HTMLInputElement, HTMLElement]} */
  const choice = ([label, help]) => {
    const caption = html("p", { class: "csi-caption", id: uniqueId() }, help);
    const radio = html("input", { type: "radio", name, "aria-describedby": caption.id });
    return [radio, html("div", {}, html("label", { class: "csi-switch" }, radio, label), caption)];
  };
  const [[yes, yesField], [no, noField]] = [choice(words.yes), choice(words.no)];
  const element = html("fieldset", { class: "csi-assumed" }, html("legend", {}, words.question), yesField, noField);
  return { element, yes, no };
}

export function assumptionQuestions() {
  const asked = Object.entries(QUESTIONS).map(([setting, words]) => ({ setting, ...yesOrNo(words) }));
  return {
    elements: asked.map(({ element }) => element),
    answers: () => Object.fromEntries(asked.map(({ setting, yes }) => [setting, yes.checked])),
    /** @param {Record<string, unknown>} settings */
    show(settings) {
      for (const { setting, yes, no } of asked) (settings[setting] ? yes : no).checked = true;
    },
  };
}
