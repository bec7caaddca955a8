// The budget, under the ranking. plan_panel.js shows the plan that comes of it.
import { html } from "./dom.js";
import { act } from "./panel.js";

/** @param {import("./connection.js").Model} model */
export function planForm(model) {
  const budget = html("input", { type: "number", min: 0, step: "any", required: "" });
  const plan = html("button", { type: "submit", class: "csi-small" }, "Plan a round");
  const line = html("p", { role: "status" });
  const element = html("form", { class: "csi-plan-form" }, html("label", {}, "Budget", budget), plan, line);
  element.addEventListener("submit", (/** @type {Event} */ event) => {
    event.preventDefault();
    act(model, "plan", { budget: budget.valueAsNumber });
  });
  /** @type {number | null} */
  let offered = null;
  /** @param {{budget: number | null, plan: string}} content */
  function show(content) {
    element.hidden = content.budget === null;
    if (content.budget !== offered) budget.value = offered = content.budget;
    line.textContent = line.title = content.plan;
    line.hidden = !content.plan;
  }
  return { element, show };
}
