// The slider over a study's rounds.
import { html } from "./dom.js";

const MOST_TICKS = 12;

/** `onShow` gets the number of the round that the user turns to. It may give a promise of the answer. */
export function roundScrubber(onShow) {
  const slider = html("input", { type: "range", min: 0, "aria-label": "Round", oninput: turn });
  const ticks = html("div", { "aria-hidden": true });
  const scrubber = html("div", { class: "csi-scrubber" }, slider, ticks);
  let [asking, answer] = [false, 0];
  // One position is asked for at a time, and only the answer to the last may move the slider.
  async function turn() {
    if (asking) return;
    asking = true;
    for (let asked; asked !== slider.valueAsNumber; ) await onShow((asked = slider.valueAsNumber));
    asking = false;
    slider.value = answer;
  }
  function showRound({ last = 0, shown = 0, planned = 0 }) {
    answer = shown;
    const end = Math.max(last, Math.min(planned, MOST_TICKS), 1);
    const every = Math.ceil(end / 9);
    slider.max = last;
    if (!asking) slider.value = shown;
    slider.disabled = last === 0;
    scrubber.style.setProperty("--reached", last / end);
    ticks.replaceChildren(
      ...Array.from({ length: Math.floor(end / every) + 1 }, (_, i) => {
        const number = i * every;
        const role = number === shown ? "is-shown" : number > last ? "is-ahead" : "";
        return html("span", { class: role, style: `left: ${(100 * number) / end}%` }, `${number}`);
      }),
    );
  }
  return { scrubber, showRound };
}
