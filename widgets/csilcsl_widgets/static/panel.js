// The link between a panel and its view in Python.
import { connection } from "./connection.js";
import { html } from "./dom.js";
import { followsEdit, ignoreSecondClicks } from "./gestures.js";
import { keepKeys } from "./keyboard.js";
import { followTheme } from "./theme.js";

/** Gives a promise, kept once the view's content has caught up with the action. */
export function act(model, action, values = {}) {
  return connection.send(model, { action, arguments: values, after_edit: followsEdit(window.event) });
}

/** Calls `draw` with the view's content, now and whenever it changes, once there is any. Returns the way to draw again. */
export function follow(model, draw) {
  const redraw = () => {
    const content = model.get("_content");
    if (Object.keys(content).length) draw(content);
  };
  model.on("change:_content", redraw);
  const resend = () => connection.sendAtOnce(model, { action: "resend" });
  // Content was missed during a cut, and a control may show a change that was dropped.
  connection.addEventListener("mended", redraw);
  connection.addEventListener("mended", resend);
  redraw();
  resend();
  return redraw;
}

/** Fills `el` with several cards. */
export function board(el, name, ...cards) {
  followTheme();
  keepKeys(el);
  ignoreSecondClicks(el);
  el.classList.add("csi", `csi-${name}`);
  el.append(...cards);
}

export function panel(el, name, label, ...children) {
  board(el, name, html("section", { class: "csi-card", "aria-label": label }, ...children));
}
