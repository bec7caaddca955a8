import { html } from "./dom.js";
import { act, follow, panel } from "./panel.js";
import { button } from "./parts.js";
import { acceptDownloads } from "./transfer.js";

/** @param {{model: import("./connection.js").Model, el: HTMLElement}} widget */
function render({ model, el }) {
  const run = button("Run this plan", () => act(model, "run"), "csi-button csi-primary");
  const excel = button("Download the sheet", () => act(model, "sheet", { suffix: ".xlsx" }));
  const csv = button("As CSV", () => act(model, "sheet", { suffix: ".csv" }));
  const header = html("header", {}, html("h2", {}, "The plan for the next round"), excel, csv, run);
  const body = html("div");
  const help = html(
    "p",
    { class: "csi-caption" },
    "The sheet has a row for each sample. Type the measurements into it, and drop it under Next batch.",
  );
  panel(el, "plan-panel", "The plan for the next round", header, body, help);
  const card = header.parentElement;
  card.hidden = true;
  acceptDownloads(model);

  /** @type {string | undefined} */
  let shown;
  follow(model, (/** @type {{plan: string, is_empty: boolean, simulated: boolean}} */ content) => {
    card.hidden = !content.plan;
    excel.hidden = csv.hidden = content.is_empty;
    run.hidden = content.is_empty || !content.simulated;
    help.hidden = content.is_empty || content.simulated;
    if (content.plan === shown) return;
    body.innerHTML = content.plan; // The template has escaped every name.
    if (shown !== undefined && content.plan) card.scrollIntoView({ block: "nearest" });
    shown = content.plan;
  });
}

export default { render };
