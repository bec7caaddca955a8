"""What the page says agrees with the numbers behind it."""

import pytest
from playwright.sync_api import expect

from browser.layout import graph_faults
from csilcsl_widgets.model import links

pytestmark = pytest.mark.browser

NUMBERS = """all => all.map(({ edge, textContent }) =>
  [edge.cause, edge.effect, edge.oriented, Number(textContent.split(" ").at(-1))])"""


def test_each_number_is_that_of_the_edge_under_it(page, app_url):
    query = "network=child&truth=true"
    study = links.read(query).study()
    page.goto(f"{app_url}?{query}")
    for _ in range(5):
        page.locator(".csi-step").click()
        posterior = study.step().posterior
    expect(page.locator(".csi-graph .csi-readout")).to_have_text("round 5")
    for cause, effect, oriented, number in page.locator(".csi-number").evaluate_all(NUMBERS):
        back = 0 if oriented else posterior.probability(effect, cause)
        assert number == pytest.approx(posterior.probability(cause, effect) + back, abs=0.0051)
    missed = page.locator(".csi-number.is-missed").evaluate_all(NUMBERS)
    assert missed
    assert all(study.network.graph.has_edge(cause, effect) for cause, effect, *_ in missed)

    page.get_by_label("Network", exact=True).select_option("alarm")
    for target in "VENTLUNG", "TPR":
        page.get_by_label("Target", exact=True).select_option(target)
        expect(page.locator(".csi-node.is-target .csi-name")).to_have_text(target)
        assert graph_faults(page) == []


def test_messages_and_advice_are_in_the_reader_s_terms(page, app_url):
    page.goto(f"{app_url}?arrows=a->b;c&target=c")
    expect(page.locator(".csi-reason")).to_contain_text("No experiment can help")
    expect(page.locator(".csi-node.is-next")).to_have_count(0)

    page.get_by_text("More settings").click()
    rows = page.get_by_label("Rows per round")
    rows.fill("")
    rows.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("“Rows per round” must be a whole number")
    expect(page.get_by_role("alert")).not_to_contain_text("None")

    page.get_by_role("tab", name="Challenge").click()
    expect(page.locator(".csi-game")).to_contain_text("less than 0.1 apart are a draw")
