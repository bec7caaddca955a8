// The replay in a report: the dashboard's own panels, with the page's data in place of a kernel.
import { renderChart } from "./chart.js";
import { renderLocalGraph } from "./local_graph.js";
import { PLOTLY } from "./plot.js";
import { roundScrubber } from "./scrubber.js";
import { explained } from "./terms.js";
import { followTheme, isDark, onThemeChange, switchTheme } from "./theme.js";

const byId = (id) => document.getElementById(id);
const { rounds, curves, pairs } = JSON.parse(byId("replay").textContent);
const page = document.documentElement;
const seen = { shown: rounds.length - 1, chart: pairs[0], arrangement: 0 };

function look(changes) {
  Object.assign(seen, changes);
  drawReplay();
}

function selectPair(names) {
  look({ chart: pairs.find(({ pair }) => pair.every((name) => names.includes(name))) ?? seen.chart });
}

const ACTIONS = {
  show: ({ number }) => look({ shown: Math.round(number) }),
  select: ({ pair }) => selectPair(pair),
  choose: ({ name }) => selectPair([name, rounds[0].graphs[0].target]),
  tidy: () => look({ arrangement: seen.arrangement + 1 }),
};

/** Draws a panel into the element `id`, and returns the way to give it content. */
function mount(renderPanel, id) {
  let [content, redraw] = [{}, null];
  const model = {
    get: () => content,
    on: (event, listener) => event === "change:_content" && (redraw = listener),
    send: (message) => ACTIONS[message.action]?.(message.arguments),
  };
  renderPanel({ model, el: byId(id) });
  return (next) => {
    content = next;
    redraw();
  };
}

function drawReplay() {
  const { shown, chart, arrangement } = seen;
  const { graphs, entropy, readout, sentence } = rounds[shown];
  const graded = Number(byId("truth")?.checked ?? false);
  showGraph({ ...graphs[graded], arrangement, selected: page.classList.contains("is-printing") ? null : chart?.pair });
  // Each figure is in the page once, and only its mark of the round moves.
  Object.assign(curves[graded].figure.data[1], { x: [shown], y: [entropy] });
  showCurve({ ...curves[graded], readout });
  if (chart) {
    Object.assign(chart.figure.layout.shapes[0], { x0: shown, x1: shown });
    showPair({ title: "The selected edge", figure: chart.figure });
  }
  showRound({ last: rounds.length - 1, shown });
  explained(document.querySelector(".csi-story"), sentence);
}

/** Paper is light and narrow. The panels are drawn again at once, since printing will not wait. */
function layOutForPrint() {
  let onScreen = null;
  addEventListener("beforeprint", () => {
    onScreen ??= page.dataset.csiTheme;
    page.dataset.csiTheme = "light";
    page.classList.add("is-printing");
    ACTIONS.tidy();
  });
  addEventListener("afterprint", () => {
    page.dataset.csiTheme = onScreen ?? page.dataset.csiTheme;
    onScreen = null;
    page.classList.remove("is-printing");
    ACTIONS.tidy();
  });
}

followTheme();
globalThis[PLOTLY] = Promise.resolve(globalThis.Plotly);
for (const part of [document.querySelector(".csi-replay"), byId("print"), byId("theme")]) part.hidden = false;
const [showGraph, showCurve, showPair] = [mount(renderLocalGraph, "graph"), mount(renderChart, "curve"), mount(renderChart, "pair")];
const { scrubber: roundSlider, showRound } = roundScrubber((number) => ACTIONS.show({ number }));
byId("rounds").prepend(roundSlider);
byId("pair").hidden = !pairs.length;
byId("truth")?.addEventListener("change", drawReplay);
byId("print").addEventListener("click", () => print());
byId("theme").addEventListener("click", switchTheme);
const markTheme = () => byId("theme").setAttribute("aria-pressed", isDark());
onThemeChange(markTheme);
markTheme();
layOutForPrint();
drawReplay();
