// A served page's address and history follow the study, so that a reload, Back and Forward all work.

/** @type {(query: string) => string} */
export const addressOf = (query) => `${location.origin}${location.pathname}${query && "?"}${query}`;

/**
 * @typedef {object} Whereabouts
 * @property {boolean} opening Whether the study in the address is being opened.
 * @property {string} [query]
 * @property {string} [study] A key that changes when another study takes the screen.
 * @property {string} tab
 */

/**
 * Opens the study in the page's address, then keeps the address on the study.
 * @param {(action: string, values: object) => Promise<void>} act
 * @param {() => Whereabouts} latest
 * @param {() => void} redraw
 * @returns {() => boolean} To be called at each change. It says whether the page may be shown yet.
 */
export function keepAddress(act, latest, redraw) {
  let arrived = !location.search;
  /** How many addresses the kernel has yet to hear of. */
  let unheard = 0;
  /** Whether the next study is what this entry of the history stands for, and not a new one. */
  let fillsEntry = true;
  /** Until this query changes the address stays as typed, so that a mistake in it can be mended. */
  let asTyped = /** @type {string | undefined | null} */ (undefined);

  function update() {
    const { opening, query, study, tab } = latest();
    if (unheard || opening || query === undefined) return arrived;
    if (asTyped === undefined) asTyped = query;
    if (asTyped !== query) asTyped = null;
    const address = asTyped === null ? addressOf(query) : location.href;
    if (!fillsEntry && history.state?.study !== study) history.pushState({ study, tab }, "", address);
    else if (fillsEntry || address !== location.href) history.replaceState({ study, tab }, "", address);
    [arrived, fillsEntry] = [true, false];
    return true;
  }

  /** @type {(action: string, entry?: object) => Promise<void>} */
  async function open(action, entry) {
    unheard++;
    await act(action, { ...entry, query: location.search });
    unheard--;
    redraw();
  }

  addEventListener("popstate", ({ state }) => {
    [fillsEntry, asTyped] = [true, null];
    open("back", { study: state?.study, tab: state?.tab });
  });

  if (location.search) open("visit");
  return update;
}
