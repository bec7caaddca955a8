// A plotly figure in the page's theme.
import { connection } from "./connection.js";
import { html, onResize, svg } from "./dom.js";
import { onThemeChange, themeColour } from "./theme.js";

// Figures use these fixed colours, so that they are valid anywhere. Here they follow the theme.
const THEMED_COLOURS = { "#0072b2": "blue", "#d55e00": "vermilion", "#77828f": "slate", "#e69f00": "amber", "#009e73": "green", "#cc79a7": "purple" };
export const PLOTLY = Symbol.for("csilcsl.plotly");
const LINE_DASHES = { dash: "6 4", dot: "2 3", dashdot: "7 3 2 3", longdash: "11 4" };
const CONFIG = { displayModeBar: false, showSendToCloud: false, typesetMath: false, showTips: false };

/** plotly.js, fetched from the kernel by the first chart of the page. */
function plotlyLibrary(model) {
  globalThis[PLOTLY] ??= new Promise((resolve, reject) => {
    model.on("msg:custom", (message, buffers) => {
      if (message.library !== "plotly") return;
      const url = URL.createObjectURL(new Blob(buffers, { type: "text/javascript" }));
      import(url)
        .then(() => resolve(globalThis.Plotly), reject)
        .finally(() => URL.revokeObjectURL(url));
    });
    const ask = () => globalThis.Plotly ?? connection.sendAtOnce(model, { action: "plotly" });
    connection.addEventListener("mended", ask);
    connection.sendAtOnce(model, { action: "plotly" });
  });
  return globalThis[PLOTLY];
}

/** plotly cannot read CSS variables, so the theme's colours are copied in. */
function themed(layout, stage) {
  const style = getComputedStyle(stage);
  const axis = { gridcolor: themeColour("line"), linecolor: themeColour("line") };
  return {
    ...layout,
    width: stage.clientWidth,
    height: stage.clientHeight,
    template: {
      layout: {
        font: { family: style.fontFamily, size: 13, color: themeColour("muted") },
        paper_bgcolor: themeColour("card"),
        plot_bgcolor: themeColour("card"),
        hoverlabel: { bgcolor: themeColour("card"), bordercolor: themeColour("soft"), font: { color: themeColour("ink") } },
        xaxis: { ...axis, title: { font: { size: 13 } } },
        yaxis: { ...axis, title: { font: { size: 13 } } },
      },
    },
  };
}

/** A figure's colour as CSS that follows the theme. */
export const themedColour = (colour) => (THEMED_COLOURS[colour] ? `var(--csi-${THEMED_COLOURS[colour]})` : colour);

/** A sample of a figure's line. */
export function lineSample(line, length = 16) {
  const style = `stroke: ${themedColour(line.color)}; stroke-width: ${line.width}`;
  const stroke = svg("path", { d: `M0,5H${length}`, style, "stroke-dasharray": LINE_DASHES[line.dash] });
  return svg("svg", { width: length, height: 10, "aria-hidden": true }, stroke);
}

/** The traces that a key lists. */
export const keyedTraces = ({ data }) => data.filter((trace) => trace.name && trace.line && trace.showlegend !== false);

function recoloured(figure) {
  return JSON.parse(JSON.stringify(figure), (key, value) =>
    key.endsWith("color") && Object.hasOwn(THEMED_COLOURS, value) ? themeColour(THEMED_COLOURS[value]) : value,
  );
}

/** Fills `stage`, a .csi-stage, with the figure given to `show`. `onPoint` gets a clicked point. */
export function plotIn(stage, model, onPoint = () => {}) {
  const plot = html("div", { class: "csi-plot" });
  stage.append(plot);
  let [Plotly, figure, listening] = [null, null, false];
  function draw() {
    if (!Plotly || !figure || !stage.clientWidth) return;
    const { data, layout } = recoloured(figure);
    Plotly.react(plot, data, themed(layout, stage), CONFIG);
    if (!listening) plot.on("plotly_click", ({ points }) => onPoint(points[0]));
    listening = true;
  }
  plotlyLibrary(model).then(
    (library) => {
      Plotly = library;
      draw();
    },
    (error) => plot.replaceChildren(`The chart library did not load: ${error.message}`),
  );
  const stops = [onResize(stage, draw), onThemeChange(draw), () => Plotly?.purge(plot)];
  return {
    show(next) {
      figure = next;
      draw();
    },
    dispose: () => stops.forEach((stop) => stop()),
  };
}

/** The figure without plotly's legend and zero line, which know no theme. */
export const bare = ({ data, layout }) => ({ data, layout: { ...layout, showlegend: false, yaxis: { ...layout.yaxis, zeroline: false } } });
