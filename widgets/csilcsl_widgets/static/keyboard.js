// Who gets a key, and where the focus stays.

/**
 * Keys pressed inside `panel` belong to it, and not to the JupyterLab cell around it.
 * @param {HTMLElement} panel
 */
export function keepKeys(panel) {
  // Or a click between two controls would hand the focus to the cell.
  panel.tabIndex = -1;
  // JupyterLab binds a notebook's keys to the focused element itself, so a mark on an ancestor comes too late.
  panel.addEventListener("focusin", ({ target }) => {
    if (target instanceof Element) target.setAttribute("data-lm-suppress-shortcuts", "");
  });
}

/**
 * In place of `disabled`, which drops the focus from a button that has just done its last work.
 * Its click handler goes through `whenEnabled`.
 * @type {(button: Element, on: unknown) => void}
 */
export const enable = (button, on) => button.setAttribute("aria-disabled", `${!on}`);

/** @type {(action: (event: Event) => void) => (event: Event) => void} */
export const whenEnabled = (action) => (event) => {
  if (/** @type {Element} */ (event.currentTarget).getAttribute("aria-disabled") !== "true") action(event);
};

const TAKES_LETTERS = "textarea, select, [contenteditable], input:not([type=range], [type=checkbox], [type=radio])";

/**
 * Gives each of `controls` its key, such as "S" or "Shift+R": a button is pressed, and anything else takes the focus.
 * The keys work while the control is in view, anywhere in the dashboard that holds `panel`, but not while typing.
 * @param {HTMLElement} panel
 * @param {Record<string, HTMLElement>} controls
 * @returns {() => void} The way to stop.
 */
export function shortcuts(panel, controls) {
  for (const [key, control] of Object.entries(controls)) {
    control.setAttribute("aria-keyshortcuts", key);
    control.title = `Shortcut: ${key}`;
  }
  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const { target, key = "", shiftKey, ctrlKey, metaKey, altKey, repeat } = event;
    const control = controls[`${shiftKey ? "Shift+" : ""}${key.toUpperCase()}`];
    if (!control?.offsetParent || ctrlKey || metaKey || altKey || repeat || !(target instanceof Element)) return;
    const home = document.body.dataset.voila ? document.body : (panel.closest(".csi-dashboard") ?? panel);
    if (!home.contains(target) || target.closest(TAKES_LETTERS) || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (control instanceof HTMLButtonElement) control.click();
    else control.focus();
  }
  document.addEventListener("keydown", onKey);
  return () => document.removeEventListener("keydown", onKey);
}
