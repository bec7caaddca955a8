from urllib.parse import urlencode

import openpyxl
import pytest
from playwright.sync_api import expect

from csilcsl_widgets.tabs.your_data import example

pytestmark = pytest.mark.browser

SHELF = b"name,do,rows,cost\n<b>block</b>,kinase=low,40,2\nheat,stress=high,30,1\n"


def test_from_a_menu_to_a_plan_its_sheet_and_the_next_batch(dashboard, assert_accessible, tmp_path):
    page, tab = dashboard, dashboard.locator(".csi-your-data")

    def button(name):
        return tab.get_by_role("button", name=name, exact=True)

    def choose(label, name, content):
        with page.expect_file_chooser() as chooser:
            button(label).click()
        chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})

    page.get_by_role("tab", name="Your data").click()
    button("Try example data").click()
    button("Next: the question").click()
    button("A menu").click()
    choose("Read a CSV or Excel file", "shelf.csv", SHELF)
    expect(tab.get_by_role("textbox", name="Forces")).to_have_count(2)
    button("Add an experiment").click()
    for cell in "both", "ligand=high; marker=low", "20", "1.5":
        page.keyboard.type(cell)
        page.keyboard.press("Tab")
    button("Learn").click()

    tab.get_by_role("spinbutton", name="Budget").fill("5")
    button("Plan a round").click()
    plan = tab.locator(".csi-plan")
    expect(plan).to_contain_text("of a budget of 5")
    expect(tab.locator(".csi-bar-name", has_text="<b>block</b>")).to_be_visible()
    assert_accessible(page)
    with page.expect_download() as saving:
        button("Download the sheet").click()
    saving.value.save_as(path := tmp_path / "plan.xlsx")
    assert openpyxl.load_workbook(path).active["C1"].value == "ligand"

    tab.get_by_role("button", name="Next batch").click()
    choose("Choose files", "new.csv", example.next_files("kinase", 1)[0][0].content)
    expect(tab.get_by_text("What was forced in new.csv?")).to_be_visible()
    expect(button("Add to the study")).to_be_disabled()
    button("It forced kinase=low").click()
    button("Add to the study").click()
    expect(tab.get_by_role("spinbutton", name="Budget")).to_be_visible()
    expect(plan).to_be_hidden()


def test_a_simulated_study_runs_its_plan_as_one_round(page, app_url):
    menu = "ban: smoke = no, 100 rows; both: lung = yes, bronc = no, cost 2; clean: tub = no"
    page.goto(f"{app_url}?{urlencode({'method': 'adaptive', 'experiments': menu})}")
    page.get_by_role("button", name="Plan a round").click()
    expect(page.locator(".csi-plan")).to_be_visible()
    page.get_by_role("button", name="Run this plan").click()
    page.wait_for_url("**run=*")
    expect(page.locator(".csi-plan")).to_be_hidden()
