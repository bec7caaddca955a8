import { html, reconcile } from "./dom.js";
import { nameFilter } from "./fields.js";
import { menuEditor } from "./menu_editor.js";
import { assumptionQuestions } from "./assumption_questions.js";
import { act, follow, panel } from "./panel.js";
import { button, card, fillSelect, labelled, segments } from "./parts.js";

const KNOWN_HELP = {
  required: ([a, b]) => `Edges that you know exist, written like ${a} -> ${b}, with commas between.`,
  forbidden: ([a, b]) => `Edges that you know do not exist, written like ${b} -> ${a}.`,
  tiers: ([a, b, c]) => `Groups, earliest first, written like ${c ? `${a}, ${b}; ${c}` : `${a}; ${b}`}. No edge leads back in time.`,
  randomised: ([a]) => `Inputs that you set by lot in every row, so that nothing causes them, written like ${a}.`,
};

/** Which variables can be forced, and at what cost, or else a menu of experiments. */
function feasibility(model) {
  let [variables, barred, costs] = [[], new Set(), new Map()];
  const filter = nameFilter("Find a variable", draw);
  const list = html("ul", { class: "csi-feasible" });
  const setAll = (on) => () => {
    barred = new Set(on ? [] : variables);
    draw();
  };
  function create(name) {
    const can = html("input", { type: "checkbox", "aria-label": `${name} can be forced` });
    can.onchange = () => {
      barred[can.checked ? "delete" : "add"](name);
      draw();
    };
    const cost = html("input", { type: "number", min: 0, step: "any", placeholder: "1", "aria-label": `Cost of forcing ${name}` });
    cost.oninput = () => (cost.value ? costs.set(name, cost.valueAsNumber) : costs.delete(name));
    return html("li", {}, html("label", { class: "csi-switch" }, can, html("span", {}, name)), html("span", { class: "csi-caption", "aria-hidden": true }, "cost"), cost);
  }
  function draw() {
    reconcile(list, filter.found(variables), (name) => name, create, (item, name) => {
      const [can, cost] = item.querySelectorAll("input");
      can.checked = !barred.has(name);
      cost.disabled = barred.has(name);
      if (cost !== document.activeElement) cost.value = costs.get(name) ?? "";
    });
  }
  const help = html("p", { class: "csi-caption" }, "Tick what your laboratory can force. Experiments are ranked by what they would tell for their cost, in any unit you like.");
  const all = html("div", { class: "csi-row" }, filter.input, button("All", setAll(true), "csi-small"), button("None", setAll(false), "csi-small"));
  const byVariable = html("div", { class: "csi-by-variable" }, help, all, html("div", { class: "csi-scroll" }, list, filter.rest));
  const [menu, ways] = [menuEditor(model), segments("How to say it", useMenu)];
  function useMenu(on) {
    ways.show([[false, "Variables"], [true, "A menu"]], on);
    [byVariable.hidden, menu.element.hidden] = [on, !on];
  }
  const element = card("What you can do", byVariable, menu.element);
  element.firstChild.append(ways.element);
  return {
    element,
    show(names, form, example) {
      menu.explain(example);
      if (form) menu.fill(form.menu ?? []);
      if (form) useMenu(form.menu !== null);
      variables = names;
      if (form) [barred, costs] = [new Set(form.forceable ? names.filter((name) => !form.forceable.includes(name)) : []), new Map(form.costs)];
      draw();
    },
    values() {
      const forceable = variables.filter((name) => !barred.has(name));
      return { menu: menu.element.hidden ? null : menu.values(), forceable: forceable.length < variables.length ? forceable : null, costs: [...costs].filter(([name]) => variables.includes(name)) };
    },
  };
}

function render({ model, el }) {
  const target = html("select", { required: "" });
  const rows = html("input", { type: "number", min: 1, step: 1, required: "" });
  const learn = html("button", { type: "submit", class: "csi-button csi-primary" });
  const promise = html("p", { class: "csi-caption" });
  const [known, can, texts] = [html("div", { class: "csi-known" }), feasibility(model), {}];
  const assumed = assumptionQuestions();
  const asking = [
    html("header", {}, html("h2", {}, "What you want to know")),
    labelled("Target", target, "The variable whose direct causes and effects you are after."),
    labelled("Rows per experiment", rows, "About how many rows your next experiment will give."),
    ...assumed.elements,
  ];
  panel(el, "data-question", "What you want to know", ...asking);
  const knowing = card("What you already know", html("p", { class: "csi-caption" }, "Optional. It is taken as certain, so give only what you are sure of."), known);
  const form = html("form", {}, el.lastChild, knowing, can.element, html("div", { class: "csi-card csi-go" }, promise, learn));
  el.append(form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const typed = Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, text.value.trim()]));
    act(model, "learn", { target: target.value, known: typed, batch_rows: rows.valueAsNumber, ...assumed.answers(), ...can.values() });
  });

  let filled;
  follow(model, (content) => {
    // The fields are filled only when the study's own values change, so typing survives a refusal.
    const fresh = JSON.stringify(content.form) === filled ? null : content.form;
    filled = JSON.stringify(content.form);
    const create = ({ name, label }) => labelled(label, (texts[name] = html("textarea", { rows: 3, spellcheck: false })), " ");
    reconcile(known, content.fields, ({ name }) => name, create, (field, { name }) => {
      field.lastChild.textContent = KNOWN_HELP[name](content.variables.length > 1 ? content.variables : ["a", "b"]);
      if (fresh) texts[name].value = fresh.known[name];
    });
    const wanted = fresh?.target ?? target.value;
    const names = [...content.variables].sort((a, b) => a.localeCompare(b));
    fillSelect(target, [["", "Choose…"], ...names.map((name) => [name, name])], names.includes(wanted) ? wanted : "");
    if (fresh) rows.value = fresh.batch_rows;
    if (fresh) assumed.show(fresh);
    can.show(content.variables, fresh, content.example_level);
    learn.textContent = content.again ? "Learn again" : "Learn";
    promise.textContent = content.again ? "Every round is learned again with these answers. No batch is lost." : "You can change all of this later, without losing any rows.";
  });
}

export default { render };
