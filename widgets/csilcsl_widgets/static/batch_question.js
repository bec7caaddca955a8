// A new file that names no condition may well hold the advised experiment, so the page asks.
import { html } from "./dom.js";
import { act } from "./panel.js";
import { button } from "./parts.js";

/** @param {import("./connection.js").Model} model */
export function batchQuestion(model) {
  const element = html("div", { class: "csi-notice", role: "group", "aria-label": "What was forced in the new rows" });
  let shown = "";
  /** @param {{unsaid?: [number, string][], proposals?: string[]}} content */
  function show({ unsaid = [], proposals = [] }) {
    element.hidden = !unsaid.length;
    const signature = JSON.stringify([unsaid, proposals]);
    if (signature === shown || !unsaid.length) return;
    shown = signature;
    const [[place, name]] = unsaid;
    const answer = (/** @type {string} */ text, /** @type {string} */ label) =>
      button(label, () => act(model, "condition", { place, text }), "csi-small");
    const advice = proposals.length ? ` The advice was ${proposals.join(", or ")}.` : "";
    element.replaceChildren(
      html("p", {}, `What was forced in ${name}?${advice} If it was something else, type that beside the file.`),
      html(
        "div",
        { class: "csi-row" },
        ...proposals.map((text) => answer(text, `It forced ${text}`)),
        answer("observed", "Nothing: only observed"),
      ),
    );
  }
  return { element, show };
}
