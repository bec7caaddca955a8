import { html, setAttributes } from "./dom.js";
import { act, follow, panel } from "./panel.js";
import { button } from "./parts.js";
import { plotIn } from "./plot.js";
import { term } from "./terms.js";

const sum = (counts) => counts.reduce((a, b) => a + b, 0);

/** One bar, split by the states of the effect, with the number of rows behind it. */
function distribution(counts, states) {
  const rows = sum(counts);
  if (!rows) return html("td", { class: "csi-caption" }, "no rows");
  const percent = (count) => `${Math.round((100 * count) / rows)}%`;
  const words = `${states.map((state, i) => `${state} ${percent(counts[i])}`).join(", ")}, of ${rows.toLocaleString("en")} rows`;
  const shares = counts.map((count, i) => html("span", { class: `csi-state-${i}`, style: `flex: ${count} 0 0` }, count >= 0.4 * rows ? percent(count) : ""));
  const bar = html("span", { class: "csi-shares" }, ...shares);
  return html("td", {}, html("div", { role: "img", "aria-label": words, title: words }, bar, html("small", {}, rows.toLocaleString("en"))));
}

function drawBars(section, response) {
  const { cause, effect, cause_states: causeStates, effect_states: states, observed, forced } = response;
  const [key, body] = [".csi-state-key", "tbody"].map((each) => section.querySelector(each));
  key.replaceChildren(`${effect}:`, ...states.map((state, i) => html("span", {}, html("i", { class: `csi-state-${i}` }), state)));
  setAttributes(section.querySelector("thead th"), { title: cause }).textContent = cause;
  body.replaceChildren(
    ...causeStates.map((state, i) =>
      html("tr", {}, html("th", { scope: "row", title: state }, state), distribution(observed[i], states), distribution(forced[i], states)),
    ),
  );
}

function drawResponse(section, response, { can_force: canForce, chosen }) {
  const { cause, effect, points } = response;
  const [title, plots, reading, force] = ["h3", ".csi-points", ".csi-reading", ".csi-small"].map((each) => section.querySelector(each));
  title.textContent = `Does forcing ${cause} move ${effect}?`;
  for (const part of section.querySelectorAll(".csi-state-key, table")) part.hidden = Boolean(points);
  plots.hidden = !points;
  plots.innerHTML = points ?? ""; // The template has escaped every name.
  if (!points) drawBars(section, response);
  reading.textContent = `${response.reading} `;
  force.hidden = !canForce.includes(cause) || response.forced_rows > 0;
  force.textContent = `Force ${cause} next`;
  force.cause = cause;
  force.setAttribute("aria-pressed", cause === chosen);
}

function createResponse(model) {
  const heading = (content) => html("th", { scope: "col" }, content);
  const force = button("", () => act(model, "choose", { name: force.cause }), "csi-small");
  const head = html("thead", {}, html("tr", {}, heading(""), heading(term("observed")), heading(term("forced"))));
  return html(
    "div",
    { class: "csi-response" },
    html("h3"),
    html("p", { class: "csi-state-key csi-caption" }),
    html("table", {}, head, html("tbody")),
    html("div", { class: "csi-points" }),
    html("p", {}, html("span", { class: "csi-reading" }), force),
  );
}

function render({ model, el }) {
  const close = () => act(model, "close");
  const title = html("h2");
  const readings = html("ul", { class: "csi-readings" });
  const stage = html("div", { class: "csi-stage" });
  const conclusion = html("p", { class: "csi-conclusion" });
  const responses = [createResponse(model), createResponse(model)];
  const body = html("div", { class: "csi-evidence-body csi-scroll" }, conclusion, html("div", { class: "csi-history" }, readings, stage), ...responses);
  panel(el, "evidence", "Evidence for an edge", html("header", {}, title, button("Close", close, "csi-small")), body);
  const card = el.firstChild;
  card.hidden = true;

  // Escape closes it from anywhere in the dashboard, unless it is closing something smaller.
  const onEscape = ({ key, target }) => {
    const near = (el.closest(".csi-dashboard") ?? el).contains(target) || target === document.body;
    if (key === "Escape" && near && !card.hidden && !document.querySelector(".csi-meaning, .csi details[open]")) close();
  };
  document.addEventListener("keydown", onEscape, true);

  const plot = plotIn(stage, model, ({ x }) => act(model, "show", { number: x }));
  let opener = null;
  follow(model, (content) => {
    if (!content.pair && card.contains(document.activeElement)) opener?.focus();
    if (!card.contains(document.activeElement)) opener = document.activeElement;
    card.hidden = !content.pair;
    if (!content.pair) return title.replaceChildren();
    const [first, second] = content.pair;
    const { data, layout } = content.figure;
    // On a phone it opens below the screen, and the tap would seem to do nothing.
    if (title.textContent !== `${first} and ${second}` && el.closest("[data-voila]")) card.scrollIntoView({ block: "nearest" });
    title.textContent = `${first} and ${second}`;
    const keys = { there: ["●", `${first} → ${second}`], back: ["■", `${second} → ${first}`], neither: ["◆", "no edge"], shared: ["▲", "↔ hidden cause"], loop: ["★", "⇄ both ways"] };
    readings.replaceChildren(
      ...data.map(({ meta, y }) =>
        html("li", { "data-curve": meta }, html("i", { "aria-hidden": true }, keys[meta][0]), html("span", {}, keys[meta][1]), html("b", {}, y[content.shown]?.toFixed(2) ?? "outside")),
      ),
    );
    // With points it scrolls, and may hold no button for the keyboard to reach.
    setAttributes(body, { tabindex: content.responses[0].points ? 0 : null });
    plot.show({ data, layout });
    Object.assign(conclusion, { hidden: !content.conclusion, textContent: content.conclusion });
    responses.forEach((section, i) => drawResponse(section, content.responses[i], content));
  });
  return () => {
    plot.dispose();
    document.removeEventListener("keydown", onEscape, true);
  };
}

export default { render };
