// Building elements. Strings become text nodes, so a user's name can never turn into markup.

export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value === null || value === undefined) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  return node;
}

export function html(tag, attributes = {}, ...children) {
  const node = setAttributes(document.createElement(tag), attributes);
  node.append(...children);
  return node;
}

export function svg(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  node.append(...children);
  return setAttributes(node, attributes);
}

/** Keeps one child of `parent` per item, so that focus and transitions survive a redraw. */
export function reconcile(parent, items, keyOf, create, update) {
  const old = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  items.forEach((item, index) => {
    const key = keyOf(item);
    const child = old.get(key) ?? setAttributes(create(item), { "data-key": key });
    old.delete(key);
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
    update(child, item);
  });
  old.forEach((child) => child.remove());
  if (focused?.isConnected && focused !== document.activeElement) focused.focus();
}

const ruler = document.createElement("canvas").getContext("2d");

/** The width of `text` in the font family of the element `within`. */
export function textWidth(text, size, within) {
  ruler.font = `600 ${size}px ${getComputedStyle(within).fontFamily}`;
  return ruler.measureText(text).width;
}

export function shorten(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  const end = Math.min(6, Math.floor(most / 3));
  return `${letters.slice(0, most - end - 1).join("")}…${letters.slice(-end).join("")}`;
}

/** Calls `draw` when the element's size changes. Returns the way to stop. */
export function onResize(element, draw) {
  const observer = new ResizeObserver(() => element.clientWidth && draw());
  observer.observe(element);
  return () => observer.disconnect();
}

/** Where a pointer is in the element's own pixels, which differ from the screen's on a scaled page. */
export function pointIn(element, { clientX, clientY }) {
  const frame = element.getBoundingClientRect();
  const scale = frame.width / element.offsetWidth;
  return { x: (clientX - frame.left) / scale, y: (clientY - frame.top) / scale };
}

const ROVING_STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/**
 * Makes the `items()` of `group` one stop for Tab, with the arrow keys moving among them.
 * Call the result after a redraw. It keeps the focused item as the stop, or else `usual`.
 */
export function roving(group, items = () => [...group.children]) {
  function settle(usual = items()[0]) {
    const stop = group.contains(document.activeElement) ? document.activeElement : usual;
    for (const item of items()) item.setAttribute("tabindex", item === stop ? 0 : -1);
  }
  group.addEventListener("keydown", (event) => {
    const all = items();
    const there = { Home: 0, End: -1 }[event.key] ?? all.indexOf(event.target) + ROVING_STEPS[event.key];
    if (Number.isNaN(there)) return;
    event.preventDefault();
    event.stopPropagation();
    all.at(there % all.length).focus();
    settle();
  });
  return settle;
}
