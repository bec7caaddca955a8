// What is running and what went wrong, for a view that extends Activity.
import { html, setAttributes } from "./dom.js";
import { act } from "./panel.js";
import { button } from "./parts.js";

export function activity(model) {
  const [task, meter] = [html("span"), html("progress", { "aria-label": "Progress" })];
  const stop = button("Stop", () => act(model, "stop"), "csi-small");
  const working = html("div", { class: "csi-working" }, html("p", {}, task, meter), stop);
  const message = html("p", { role: "alert" });
  const failure = html("div", { class: "csi-failure" }, message, button("Dismiss", () => act(model, "dismiss"), "csi-small"));
  function showActivity({ progress, error }) {
    task.textContent = progress ? `${progress.task}…` : "";
    setAttributes(meter, { value: progress?.fraction });
    message.textContent = error ?? "";
    failure.hidden = !error;
    working.hidden = Boolean(error) || !progress;
  }
  return { working, failure, showActivity };
}
