import { html, setAttributes } from "./dom.js";
import { counted } from "./fields.js";
import { NetworkDrawing } from "./network_drawing.js";
import { act, follow, panel } from "./panel.js";
import { button, card, fillSelect, labelled, table } from "./parts.js";
import { term } from "./terms.js";
import { acceptDownloads, uploader } from "./transfer.js";

const TYPING_MS = 250;

/** A text area with numbered lines, one of which can be marked. */
function linesEditor(onInput) {
  const area = html("textarea", { "aria-label": "Arrows", wrap: "off", spellcheck: false, autocapitalize: "off", autocomplete: "off" });
  const gutter = html("div", { class: "csi-gutter", "aria-hidden": true });
  let faulty = 0;
  function number(line = faulty) {
    faulty = line;
    gutter.replaceChildren(...area.value.split("\n").map((_, i) => html("div", { class: i + 1 === line ? "is-faulty" : null }, `${i + 1}`)));
    gutter.scrollTop = area.scrollTop;
  }
  area.addEventListener("scroll", () => (gutter.scrollTop = area.scrollTop));
  area.addEventListener("input", () => {
    number();
    onInput();
  });
  return { element: html("div", { class: "csi-lines" }, gutter, area), area, number };
}

function targetTable(target, { parents, states, given, rows, cut_short }) {
  const share = (p) => html("span", { class: "csi-share", style: `--share: ${100 * p}%` }, p.toFixed(2));
  const body = rows.map((row, i) => [...given[i], ...row.map(share)]);
  const rest = cut_short ? html("p", { class: "csi-caption" }, "Only the start of the table is shown. The download has all of it.") : "";
  return [table(`The table of ${target}`, [...parents, ...states.map((state) => `${target} = ${state}`)], body), rest];
}

function targetEquation(target, { weights, noise }) {
  const terms = weights.map(([cause, weight]) => `${weight.toFixed(2)}\u00a0×\u00a0${cause}`);
  const sum = html("p", { class: "csi-equation" }, `${target} = ${[...terms, `${noise.toFixed(2)}\u00a0×\u00a0noise`].join(" + ")}`);
  return [sum, html("p", { class: "csi-caption" }, "The noise is normal. It has mean 0 and variance 1, as every variable has.")];
}

function render({ model, el }) {
  acceptDownloads(model);
  let pending = null;
  function send(target) {
    clearTimeout(pending);
    pending = null;
    act(model, "type", { arrows: lines.area.value, strength: strength.value, table_seed: seed.value || "0", continuous: continuous.checked, target });
  }
  function sendSoon() {
    level.textContent = strength.valueAsNumber.toFixed(2);
    clearTimeout(pending);
    pending = setTimeout(send, TYPING_MS);
  }
  const afterTyping = (action) => () => {
    if (pending) send();
    act(model, action);
  };

  const lines = linesEditor(sendSoon);
  const strength = html("input", { type: "range", min: 0, max: 1, step: 0.01, "aria-label": "Strength", oninput: sendSoon });
  const level = html("b", { "aria-hidden": true });
  const seed = html("input", { type: "number", min: 0, step: 1, "aria-label": "Seed", oninput: sendSoon });
  const examples = html("div", { class: "csi-row csi-examples", role: "group", "aria-label": "Start from an example" });
  const code = (text) => html("code", {}, text);
  const help = html("p", { class: "csi-caption" }, code("rain -> wet"), " is an arrow, and ", code("(sun)"), " a ", term("hidden cause", "hidden"), " variable. With real numbers, ", code("x -> y -> x"), " is ", term("feedback"), ".");
  const continuous = html("input", { type: "checkbox", onchange: () => send() });
  const kind = html("label", { class: "csi-switch" }, continuous, "Real numbers, in place of no and yes");
  const problem = html("p", { class: "csi-failure", role: "alert", hidden: "" });
  const dials = html("div", { class: "csi-dials" }, term("strength", "Strength"), strength, level, term("seed", "Seed", "Varies the generated tables a little. One seed always gives the same network."), seed);
  const fileName = html("b");
  const fromFile = html("div", { class: "csi-row csi-notice" }, html("p", {}, "Showing ", fileName, ", with its own tables."), button("Back to the typed lines", () => send(), "csi-small"));
  const files = html("div", { class: "csi-row" });
  panel(el, "network-editor", "Type the arrows", html("header", {}, html("h2", {}, "Type the arrows")), examples, lines.element, problem, help, dials, kind, fromFile, files);
  const save = button("Download BIF", afterTyping("save"));
  const opening = uploader(model, "network", "Open a file", { zone: el });
  opening.firstChild.title = "BIF, XMLBIF, Hugin NET or GeNIe XDSL";
  files.append(opening, save, html("p", { class: "csi-caption" }, "Opens BIF, XMLBIF, NET and XDSL."));

  const aim = (name) => act(model, "target", { name });
  const [stage, size, hint] = [html("div", { class: "csi-stage" }), html("span", { class: "csi-readout", role: "status" }), html("p", { class: "csi-caption" })];
  const picture = card("Your network", stage, hint);
  picture.firstChild.append(size);
  const target = html("select", { onchange: () => aim(target.value) });
  const study = button("Study this network", afterTyping("study"), "csi-button csi-primary");
  const [tableTitle, tableHolder] = [html("h3"), html("div", { class: "csi-target-table" })];
  el.append(picture, card("Study it", labelled("Target", target, "The learner sees only rows drawn from this network, and has to find the target’s arrows."), study, tableTitle, tableHolder));
  const drawing = new NetworkDrawing(stage, aim);

  const exampleButton = (example) => {
    const start = () => {
      lines.area.value = example.arrows;
      send(example.target);
    };
    return setAttributes(button(example.title, start, "csi-small"), { title: example.about });
  };
  follow(model, (content) => {
    // From then on the fields are the user's: Python only answers them.
    if (!examples.children.length) {
      examples.append(html("span", { class: "csi-caption" }, "Start from"), ...content.examples.map(exampleButton));
      [lines.area.value, strength.value, seed.value] = [content.typed.arrows, content.typed.strength, content.typed.table_seed];
      continuous.checked = Boolean(content.equation);
      level.textContent = strength.valueAsNumber.toFixed(2);
    }
    lines.number(Number(content.problem?.match(/^line (\d+)/i)?.[1] ?? 0));
    lines.area.setAttribute("aria-invalid", Boolean(content.problem));
    Object.assign(problem, { hidden: !content.problem, textContent: content.problem ?? "" });
    study.disabled = Boolean(content.problem);
    save.disabled = Boolean(content.problem || content.equation);
    save.title = content.equation ? "BIF holds only tables. To keep this network, study it and copy the link." : "";
    kind.hidden = Boolean(content.file);
    stage.classList.toggle("is-stale", Boolean(content.problem));
    [fromFile.hidden, dials.hidden, fileName.textContent] = [!content.file, Boolean(content.file), content.file];
    lines.element.classList.toggle("is-unused", Boolean(content.file));

    const [count, drawn] = [content.variables.length + content.hidden.length, content.drawing.places.length];
    size.textContent = `${counted(count, "variable")}, ${counted(content.arc_count, "arrow")}`;
    hint.textContent = `${drawn < count ? `Only the ${drawn} variables nearest the target are drawn. ` : ""}Click a variable to make it the target, or drag it.`;
    drawing.showNetwork(content.drawing, content.hidden, content.target, content.file ? 0.8 : strength.valueAsNumber);
    fillSelect(target, content.variables.map((name) => [name, name]), content.target);
    tableTitle.textContent = content.equation ? `How ${content.target} comes about` : content.table.parents.length ? `How ${content.target} follows its causes` : `How often ${content.target} takes each state`;
    tableHolder.replaceChildren(...(content.equation ? targetEquation(content.target, content.equation) : targetTable(content.target, content.table)));
  });
  return drawing.dispose;
}

export default { render };
