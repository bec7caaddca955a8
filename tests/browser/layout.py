"""What is wrong with a page's layout, measured in the browser. Each check lists its faults."""

# Each control is scrolled to, as a user would, and must then be what a tap at its middle meets.
_OUT_OF_REACH = """() => [...document.querySelectorAll(
  ".csi :is(button, select, input, textarea, summary, h2)"
)].flatMap((each) => {
  if (!each.checkVisibility({ visibilityProperty: true }) || !each.offsetWidth) return [];
  each.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  const { left, right, top, bottom } = each.getBoundingClientRect();
  const met = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
  const fine = each.contains(met) && left >= -1 && right <= innerWidth + 1;
  return fine ? [] : [`out of reach: ${each.outerHTML.slice(0, 120)}`];
})"""

_SPILLING = """() => [...document.querySelectorAll(".csi-card, .csi-page > *")].flatMap((each) => {
  if (!each.checkVisibility({ visibilityProperty: true })) return [];
  const spills = each.scrollWidth > each.clientWidth + 8 || (each.matches(".csi-card") &&
    getComputedStyle(each).overflowY === "visible" && each.scrollHeight > each.clientHeight + 8);
  return spills ? [`spills: ${each.ariaLabel ?? each.className}`] : [];
})"""

# A script can scroll a box that hides its overflow, but a user cannot.
_LOCKED = """() => [...document.querySelectorAll(".csi-page .lm-Widget")].flatMap((each) => {
  const hides = getComputedStyle(each).overflowY === "hidden";
  return hides && each.scrollHeight > each.clientHeight + 8 ? [`no scroll: ${each.className}`] : [];
})"""

_HEADLINE = """() => {
  const words = document.createRange(), button = document.querySelector(".csi-open-work");
  if (!button?.offsetWidth) return [];
  words.selectNodeContents(document.querySelector(".csi-masthead > p"));
  const room = button.getBoundingClientRect().left - words.getBoundingClientRect().right;
  return room < 4 ? ["the headline touches My work"] : [];
}"""

_GRAPH = """(graph) => {
  const faults = [];
  const pills = [...graph.querySelectorAll(".csi-node")].map((node) =>
    [node.dataset.key, node.querySelector(".csi-pill").getBoundingClientRect()]);
  pills.forEach(([name, a], i) => pills.slice(i + 1).forEach(([other, b]) => {
    if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
      faults.push(`${name} overlaps ${other}`);
  }));
  const edges = [...graph.querySelectorAll(".csi-edge")];
  for (const edge of edges) {
    if (edge.lastChild.getTotalLength() < 30) faults.push(`too short: ${edge.dataset.key}`);
  }
  for (const number of graph.querySelectorAll(".csi-number")) {
    const { e: x, f: y } = number.transform.baseVal[0].matrix;
    const { width, height } = number.firstChild.getBBox();
    const under = (at) => Math.abs(at.x - x) < width / 2 && Math.abs(at.y - y) < height / 2;
    for (const { edge, dataset } of edges) {
      const hairline = !edge.verdict && edge.forward + edge.backward - (edge.feedback ?? 0) < 0.25;
      if (edge !== number.edge && !hairline && edge.points.some(under))
        faults.push(`${number.textContent} sits on ${dataset.key}`);
    }
  }
  return faults;
}"""


def settle(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def page_faults(page):
    """Controls that are covered or off the screen, and cards that their content spills out of."""
    settle(page)
    checks = _SPILLING, _LOCKED, _HEADLINE, _OUT_OF_REACH
    return [fault for check in checks for fault in page.evaluate(check)]


def graph_faults(page):
    """Names that overlap, edges too short to read, and numbers on another edge."""
    settle(page)
    return page.locator(".csi-graph:visible").evaluate(_GRAPH)


def cut_off(locator):
    """How many of these boxes hide some of their width."""
    return locator.evaluate_all("all => all.filter(e => e.scrollWidth > e.clientWidth + 1).length")
