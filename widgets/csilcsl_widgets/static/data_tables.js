// One script for the first files ("new"), a study's columns ("study", "simulated") and a "batch".
import { batchQuestion } from "./batch_question.js";
import { columnTable } from "./data_columns.js";
import { fileList } from "./data_files.js";
import { roleProposal, targetList } from "./data_roles.js";
import { html, svg } from "./dom.js";
import { counted, revertFields, showValue, textField } from "./fields.js";
import { act, follow, panel } from "./panel.js";
import { button, card, fillSelect, labelled, table, uniqueId } from "./parts.js";
import { uploader } from "./transfer.js";

const TABLE_FILES = { accept: ".csv,.tsv,.txt,.tab,.dat,.xlsx,.xlsm,.xls,.ods,.h5ad,.csilcsl", multiple: true };
const SEPARATORS = ["comma", "semicolon", "tab", "bar", "space", ":"];
const ENCODINGS = ["utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac-roman", "gbk", "big5", "shift-jis", "euc-kr"];

function tableIcon() {
  const lines = "M8,6H56A4,4 0 0 1 60,10V42A4,4 0 0 1 56,46H8A4,4 0 0 1 4,42V10A4,4 0 0 1 8,6ZM4,17H60M4,27H60M4,37H60M22,6V46M41,6V46";
  return svg("svg", { viewBox: "0 0 64 52", width: 72, "aria-hidden": true }, svg("path", { d: lines }));
}

/** The page before any file is there. */
function welcome(model) {
  const [title, lead] = [html("h2"), html("p")];
  const ways = html("div", { class: "csi-row" });
  const small = html("p", { class: "csi-caption" }, `CSV, TSV, .xlsx, .xls, .ods or .h5ad, up to ${model.get("_most_bytes") / 2 ** 20} MB. Files stay in memory, and are gone when you leave.`);
  const element = html("div", { class: "csi-dropzone" }, tableIcon(), title, lead, ways, small);
  const example = button("", () => act(model, "example"));
  const reopen = uploader(model, "study", "Open a saved study", { accept: ".csilcsl" });
  const back = button("Back to the study", () => act(model, "return"));
  ways.append(uploader(model, "tables", "Choose files", { ...TABLE_FILES, kind: "csi-button csi-primary", zone: element }), example, reopen, back);
  function show({ mode, recommended, could_stop, has_example, can_return }) {
    const later = mode === "batch";
    title.textContent = later ? "Drop the new rows here" : "Drop your tables here";
    const advice = could_stop ? "that you can stop" : recommended ? `to force ${recommended}` : "to observe more rows";
    lead.textContent = later
      ? `The advice was ${advice}, but any experiment counts. The rows are named and binned like the earlier ones.`
      : "A column for each variable, or a row for each reading. Bring one table with a column that says what each row was given, or one file for each condition.";
    example.textContent = later ? "Try an example batch" : "Try example data";
    example.hidden = later && !has_example;
    reopen.hidden = later;
    back.hidden = !can_return;
  }
  return { element, show };
}

function readingOptions(choose) {
  const picker = (name) => html("select", { onchange: ({ target }) => choose(name, JSON.parse(target.value)) });
  const [sheet, layer] = [picker("sheet"), picker("layer")];
  const guesses = layoutOptions(choose);
  const missing = textField({ placeholder: "NA, N/A, NaN, ?" }, (text) => choose("missing", text));
  const bins = textField({ inputmode: "numeric" }, (text) => choose("bins", text));
  const fields = {
    sheet: labelled("Sheet", sheet),
    layer: labelled("Layer", layer, "The matrix with the raw counts."),
    missing: labelled("Missing markers", missing, "Cells that mean no value, in place of the usual ones."),
    bins: labelled("Bins", bins, "Equal shares of all rows. They name the levels of real values, which are learned from as read."),
  };
  const fill = (select, none, names, value) =>
    fillSelect(select, ["", ...names].map((name) => [JSON.stringify(name), select === sheet && name === "*" ? "every sheet, each a condition" : name || none]), JSON.stringify(value));
  function show({ mode, choices, sheets, layers, columns, problem }) {
    const hasFiles = ["new", "batch"].includes(mode);
    fields.missing.hidden = guesses.element.hidden = !hasFiles || Boolean(layers);
    fields.layer.hidden = !layers?.length;
    fill(layer, "The counts", layers ?? [], choices.layer);
    fields.sheet.hidden = sheets.length < 2 && !choices.sheet;
    fields.bins.hidden = !["new", "study"].includes(mode) || !(choices.bins || columns.some(({ kind }) => kind === "binned"));
    fill(sheet, "the first with a table", ["*", ...sheets], choices.sheet);
    guesses.show(choices);
    if (problem?.includes("set Encoding")) guesses.element.setAttribute("open", "");
    showValue(missing, choices.missing);
    showValue(bins, choices.bins);
    bins.placeholder = mode === "new" ? "3" : "as they are";
  }
  return { element: html("div", { class: "csi-reading" }, ...Object.values(fields), guesses.element), show };
}

function layoutOptions(choose) {
  const rows = [
    ["sep", "Separator", "The mark between cells.", SEPARATORS],
    ["header", "Rows above the header", "0 if the names come first, none if there are no names.", ["0", "1", "2", "none"]],
    ["encoding", "Encoding", "If the file is not UTF-8.", ENCODINGS],
  ].map(([name, label, help, usual]) => {
    const list = html("datalist", { id: uniqueId() }, ...usual.map((value) => html("option", { value })));
    const input = textField({ placeholder: name === "encoding" ? "utf-8" : "guessed", list: list.id }, (text) => choose(name, text));
    return { name, input, parts: [labelled(label, input, help), list] };
  });
  const element = html("details", {}, html("summary", {}, "Separator, header and encoding"), ...rows.flatMap(({ parts }) => parts));
  function show(choices) {
    for (const { name, input } of rows) showValue(input, choices[name]);
  }
  return { element, show };
}

function roundsCard(model) {
  let number = 0;
  const [holder, undo] = [html("div", { class: "csi-rounds" }), button("Undo the last batch", () => act(model, "undo", { number }))];
  const redo = button("Redo the batch", () => act(model, "redo"));
  function show({ rounds = [], can_redo }) {
    number = rounds.length - 1;
    redo.disabled = !can_redo;
    const rows = rounds.map(([forced, count], i) => [`${i}`, i ? (forced?.replaceAll(";", ", ") ?? "nothing") : "the first files", count.toLocaleString("en")]);
    holder.replaceChildren(table("Batches", ["Round", "Forced", "Rows"], rows, [2]));
    undo.disabled = rounds.length < 2;
  }
  return { element: card("Batches so far", holder, undo, redo), show };
}

function render({ model, el }) {
  const choose = (name, value, header) => act(model, "choose", { name, value, header });
  const parts = { start: welcome(model), files: fileList(model), options: readingOptions(choose), columns: columnTable(choose), rounds: roundsCard(model), asking: batchQuestion(model), proposal: roleProposal(model), targets: targetList(model) };
  const { start, files, options, columns, rounds } = parts;

  const about = html("p", { class: "csi-caption" });
  const startOver = button("Start over", () => act(model, "start_over"), "csi-small");
  startOver.title = "Begin with other files, or open a saved study. A study that you have is kept.";
  const discard = button("Back to the study", () => act(model, "return"), "csi-small");
  const adding = html("div", { class: "csi-row" });
  const goOn = button("", () => act(model, "go_on"), "csi-button csi-primary");
  const side = card("Files", html("div", { class: "csi-scroll csi-file-side" }, about, files.element, adding, options.element), goOn);
  adding.append(uploader(model, "tables", "Add files", { ...TABLE_FILES, kind: "csi-small", zone: side }));
  side.firstChild.append(discard, startOver);

  const size = html("span", { class: "csi-readout", role: "status" });
  const problem = html("p", { class: "csi-failure", role: "alert" });
  const leaveOut = button("", () => act(model, "leave_out", leaveOut.asks), "csi-small");
  const questions = html("div", { class: "csi-questions csi-scroll", role: "status", "aria-label": "The reader’s questions", tabindex: 0 });
  const forced = html("ul", { class: "csi-forced", "aria-label": "What was forced" });
  const notes = html("ul", { class: "csi-note-list" });
  const said = html("div", { class: "csi-scroll csi-said", role: "group", "aria-label": "The reader’s notes", tabindex: 0 }, html("h3", {}, "The reader’s notes"), notes);
  const preview = card("Preview", html("div", { class: "csi-row csi-problem" }, problem, leaveOut), parts.proposal.element, parts.asking.element, questions, parts.targets.element, forced, columns.element, said);
  preview.firstChild.append(columns.search, size);

  panel(el, "data-tables", "Upload", start.element);
  const first = el.lastChild;
  first.classList.add("csi-welcome");
  el.prepend(rounds.element, side);
  el.append(preview);

  model.on("change:_settled", () => model.get("_settled") && revertFields(el));
  follow(model, (content) => {
    const { mode } = content;
    const ofStudy = ["study", "simulated"].includes(mode);
    const empty = !ofStudy && !content.files.length;
    for (const part of Object.values(parts)) part.show(content);
    first.hidden = !empty;
    side.hidden = preview.hidden = empty;
    rounds.element.hidden = mode !== "batch" || !empty;
    files.element.hidden = mode === "simulated";
    adding.hidden = ofStudy;
    about.hidden = !ofStudy;
    about.textContent = mode === "study" ? "These are all the rows of your study. Correct a file, a target or the bins, and every round is learned again." : "These rows were simulated, so their states are fixed.";
    side.querySelector("h2").textContent = ofStudy ? "Your rows" : counted(content.files.length, "file");
    discard.hidden = !content.can_return;
    startOver.hidden = mode === "batch";
    goOn.textContent = mode === "batch" ? "Add to the study" : "Next: the question";
    goOn.disabled = !content.size || content.unsaid?.length > 0 || Boolean(content.doubt);
    size.textContent = content.size ?? "";
    problem.parentNode.hidden = !content.problem;
    leaveOut.hidden = !content.bad_row;
    if (content.bad_row) {
      const [place, row] = content.bad_row;
      leaveOut.textContent = `Leave out row ${row.toLocaleString("en")}`;
      leaveOut.asks = { place, text: [content.files[place].leave_out, row].filter(Boolean).join(", ") };
    }
    problem.textContent = content.problem ?? "";
    questions.replaceChildren(...content.questions.map((text) => html("p", { class: "csi-notice" }, text)));
    questions.hidden = !content.questions.length || Boolean(content.proposal);
    const chips = content.conditions.map(([text, rows, how = "forced"]) => html("li", {}, html("b", {}, text), ` ${how} in ${counted(rows, "row")}`));
    forced.replaceChildren(...chips);
    forced.hidden = !chips.length;
    notes.replaceChildren(...content.notes.map((note) => html("li", {}, note)));
    said.hidden = !content.notes.length;
  });
}

export default { render };
