// The link between a panel and its view in Python.
import { html } from "./dom.js";
import { keepKeys } from "./keyboard.js";
import { followTheme } from "./theme.js";

export function act(model, action, values = {}) {
  model.send({ action, arguments: values });
}

/** Calls `draw` with the view's content, now and whenever it changes, once there is any. */
export function follow(model, draw) {
  const redraw = () => {
    const content = model.get("_content");
    if (Object.keys(content).length) draw(content);
  };
  model.on("change:_content", redraw);
  redraw();
  act(model, "resend");
}

/** Fills `el` with several cards. */
export function board(el, name, ...cards) {
  followTheme();
  keepKeys(el);
  el.classList.add("csi", `csi-${name}`);
  el.append(...cards);
}

export function panel(el, name, label, ...children) {
  board(el, name, html("section", { class: "csi-card", "aria-label": label }, ...children));
}
