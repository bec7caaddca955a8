import { MARKS, markLegend, markSwatch, paintScene } from "./blanket_map.js";
import { html, roving, setAttributes } from "./dom.js";
import { clamp } from "./geometry.js";
import { zoomableMap } from "./map_drawing.js";
import { act, board, follow } from "./panel.js";
import { button, card, fillSelect, labelled, segments, swapTable, table } from "./parts.js";
import { explained, term } from "./terms.js";

const CHAPTERS = ["1 Screen", "2 Admit and remove", "3 Symmetry", "4 Spouses", "5 Result"].map((label, i) => [i, label]);
const PLAY_MS = { key: 3200, every: 700 };
const SMALLEST_P = 1e-4;
const SYMMETRY_MEANS = "A neighbour stays only if its own search finds the target in turn. It removes distant effects that slipped in, but can lose a true neighbour.";

const gaugePlace = (p) => `${100 * clamp(1 - Math.log(p) / Math.log(SMALLEST_P), 0, 1)}%`;

/** `text` with its terms explained and its `names` in bold, since a variable may be called "either". */
function told(text, names) {
  const escaped = [...names].sort((a, b) => b.length - a.length).map((name) => name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const pieces = names.length ? text.split(new RegExp(`(?<![\\w-])(${escaped.join("|")})(?![\\w-])`)) : [text];
  return pieces.map((piece, i) => (i % 2 ? html("b", {}, piece) : explained(html("span"), piece)));
}

/** The question, and where its p-value falls on a logarithmic scale. */
function testReadout(owner, { candidate, given, p_value, p_text, alpha, statistic, df, rows, verdict }) {
  const name = (text) => html("b", {}, text);
  const condition = given.length ? [", given ", name(given.join(", "))] : [];
  const needle = verdict === "cannot tell" ? [] : [html("i", { style: `left: ${gaugePlace(p_value)}` })];
  return [
    html("p", {}, "Are ", name(owner), " and ", name(candidate), " independent", ...condition, "?"),
    html(
      "div",
      { class: "csi-gauge", "aria-hidden": true, style: `--alpha: ${gaugePlace(alpha)}` },
      html("span", {}, "dependent"),
      html("span", {}, "independent"),
      html("small", {}, `α = ${alpha}`),
      ...needle,
    ),
    html(
      "p",
      { class: "csi-figures" },
      html("b", {}, term("p-value"), ` ${p_text}: ${verdict}`),
      html(
        "span",
        { class: "csi-caption" },
        term("G²", "G²", "How far the counts are from those that independence predicts. Near the degrees of freedom is no more than chance."),
        ` ${statistic.toLocaleString("en")}, ${df.toLocaleString("en")} `,
        term("df", "df", "Degrees of freedom: how many ways the counts can stray from independence. A test needs five rows for each."),
        `, ${rows.toLocaleString("en")} rows`,
      ),
    ),
  ];
}

function standingsTable({ scene, roles, graded_by }, onGo) {
  const order = Object.keys(MARKS);
  const truly = new Map(roles);
  const rank = ({ name, mark }) => (truly.has(name) ? Math.min(order.indexOf(mark), 1.5) : order.indexOf(mark));
  const sorted = [...scene.standings].sort((a, b) => rank(a) - rank(b));
  const rows = sorted.map(({ name, mark, scene: decided, p_text, given }) => [
    decided === null ? name : setAttributes(button(name, () => onGo(decided), null), { title: "Go to its test" }),
    html("span", { class: "csi-standing" }, markSwatch(mark), MARKS[mark].words),
    ...(roles ? [truly.get(name) ?? ""] : []),
    p_text,
    given,
  ]);
  const known = term("given", "Given", "What its deciding test held fixed. For a removed variable, this is its separating set.");
  const headings = ["Variable", "Standing", ...(roles ? [graded_by === "truth" ? "Truly" : "Reference"] : []), "p-value", known];
  const made = table("Where each variable stands", headings, rows, [headings.length - 2]);
  const body = made.querySelector("tbody");
  const current = scene.test && sorted.findIndex(({ name }) => name === scene.test.candidate);
  if (scene.test && !scene.elsewhere) body.children[current]?.classList.add("is-current");
  roving(body, () => [...body.querySelectorAll("button")])();
  return made;
}

function render({ model, el }) {
  const content = () => model.get("_content");
  const toggle = (words, onchange) => {
    const box = html("input", { type: "checkbox", onchange: () => onchange(box.checked) });
    return [box, html("label", { class: "csi-switch" }, box, words)];
  };
  // Any move by hand ends Play.
  const steer = (action, values) => {
    play(false);
    act(model, action, values);
  };

  const stage = html("div", { class: "csi-stage" });
  const paint = (...where) => paintScene(...where, { content: content(), arcs: model.get("_geography").arcs, stage });
  function explain({ name }) {
    const decided = content().scene?.standings.find((each) => each.name === name)?.scene;
    if (Number.isInteger(decided)) steer("go", { scene: decided });
  }
  const map = zoomableMap(stage, model, paint, explain, 34);
  const target = html("select", { onchange: () => steer("target", { name: target.value }) });
  const [symmetric, symmetryField] = toggle("Symmetry check", (on) => steer("search", { symmetric: on }));
  const [truth, truthField] = toggle(html("span"), (on) => act(model, "truth", { on }));
  const symmetryHelp = setAttributes(term("symmetry", "?", SYMMETRY_MEANS), { "aria-label": "What is the symmetry check?" });
  const about = html("p", { class: "csi-caption" });
  const note = html("p", { class: "csi-notice" });
  const legend = html("ul", { class: "csi-legend", "aria-label": "Legend" });
  const mapCard = card("The whole network", about, note, stage, legend);
  mapCard.firstChild.append(labelled("Target", target), html("span", { class: "csi-row" }, symmetryField, symmetryHelp), truthField, html("span", { class: "csi-row" }, ...map.zoomButtons));

  const [headline, story, grade] = [html("h2"), html("p", { class: "csi-walk-story" }), html("p", { class: "csi-walk-grade" })];
  const readout = html("div", { class: "csi-walk-test" });
  const again = button("Search again", () => steer("search", { symmetric: symmetric.checked }));
  const telling = html("div", { role: "status" }, headline, story, grade);
  const sceneCard = html("section", { class: "csi-card csi-scroll", "aria-label": "This step", tabindex: 0 }, telling, again, readout);
  const standings = html("div", { class: "csi-table-holder" });

  const [back, next] = [button("Back", () => steer("move", { by: -1 })), button("Next", () => steer("move", { by: 1 }), "csi-button csi-primary")];
  for (const each of [back, next]) each.dataset.repeats = "";
  const playButton = button("Play", () => play(!timer));
  const slider = html("input", { type: "range", min: 0, "aria-label": "Step", oninput: () => steer("scrub", { place: slider.valueAsNumber }) });
  const count = html("span", { class: "csi-readout" });
  const chapters = segments("Stages", (chapter) => steer("go", { scene: content().scene.chapter_starts[chapter] }));
  const detail = segments("Steps to show", (on) => steer("every_test", { on }));
  const transport = html("div", { class: "csi-row" }, back, next, playButton, slider, count, detail.element);
  const controls = html("section", { class: "csi-card", "aria-label": "Controls" }, chapters.element, transport);
  board(el, "walk", mapCard, sceneCard, card("Where each variable stands", standings), controls);

  let timer = null;
  function play(on) {
    clearInterval(timer);
    timer = null;
    playButton.textContent = on ? "Pause" : "Play";
    if (!on) return;
    const { scene, every_test } = content();
    const advance = () => (el.clientWidth ? act(model, "move", { by: 1 }) : play(false));
    if (scene.place === scene.last) act(model, "go", { scene: 0 });
    else advance();
    timer = setInterval(advance, every_test ? PLAY_MS.every : PLAY_MS.key);
  }

  function drawControls({ scene, every_test }) {
    const { place = 0, last = 0, chapter, chapter_starts: starts = [] } = scene ?? {};
    if (place === last) play(false);
    // Not `disabled`, which would drop the keyboard's focus at either end.
    back.setAttribute("aria-disabled", place === 0);
    next.setAttribute("aria-disabled", place === last);
    playButton.disabled = slider.disabled = !scene;
    slider.max = last;
    if (!slider.matches(":active")) slider.value = place;
    count.textContent = scene ? `${(place + 1).toLocaleString("en")} of ${(last + 1).toLocaleString("en")}` : "";
    chapters.show(CHAPTERS, chapter);
    [...chapters.element.children].forEach((each, i) => (each.disabled = !Number.isInteger(starts[i])));
    detail.show([[false, "Key steps"], [true, "Every test"]], every_test);
  }

  follow(model, (now) => {
    const { scene, working } = now;
    fillSelect(target, now.variables.map((name) => [name, name]), now.target);
    symmetric.checked = now.symmetric;
    truth.checked = now.directed;
    truthField.hidden = !now.graded_by;
    truthField.lastChild.textContent = `Show the ${now.graded_by}`;
    const links = now.graded_by === "truth" ? "The search never sees the thin, true links." : "These are your data, so no true links can be drawn.";
    about.textContent = `${links} Click a variable for its test.`;
    explained(note, now.note).hidden = !now.note;
    legend.replaceChildren(...markLegend(now));
    headline.textContent = scene?.headline ?? (working ? "Running the tests…" : "The search did not finish");
    story.replaceChildren(...told(scene?.story ?? "", scene?.named ?? []));
    grade.textContent = scene?.grade ?? "";
    again.hidden = Boolean(scene) || working;
    readout.replaceChildren(...(scene?.test ? testReadout(scene.owner, scene.test) : []));
    if (scene) swapTable(standings, standingsTable(now, (number) => steer("go", { scene: number })));
    else standings.replaceChildren();
    const row = standings.querySelector(".is-current");
    if (scene && !standings.contains(document.activeElement)) {
      standings.firstChild.scrollTop = row ? row.offsetTop + 2 * row.offsetHeight - standings.clientHeight : 0;
    }
    drawControls(now);
    map.draw();
  });
  return () => {
    play(false);
    map.dispose();
  };
}

export default { render };
