"""A report's page in Chromium: on a desk, on a phone and on paper."""

import base64
import re
import shutil
import subprocess

import pytest
import test_status_page
from daemon import wait_until
from test_phenotype_evaluate import STUDY, population
from test_validate_episodes import QSOFA, hospital
from validation import department, run

browser = test_status_page.browser
LONG = "WWW_Type_2_diabetes_by_two_codes_or_one_code_and_a_MEDICINE_within_365_days"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "page.html"
    messages = hospital(100, fields=lambda n: {22: [LONG, "A^British"][n % 2]})[0]
    run([text.replace("MAJORS", LONG) for text in department(300)[0]] + messages, "--html", path,
        config=QSOFA)
    return path


def show(browser, path, width=1280):
    browser.ask("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1,
                mobile=False)
    browser.ask("Page.navigate", url=f"{path.as_uri()}?{width}")
    wait_until(lambda: browser.value("document.readyState == 'complete' && location.search")
               == f"?{width}")


def assert_lettering_fits(browser):
    for frame, *labels in browser.each(
            "figure > svg", "[e, ...e.querySelectorAll('text')].map(t => "
            "({...t.getBoundingClientRect().toJSON(), text: t.textContent}))"):
        for label in labels:
            assert frame["left"] - 1 <= label["left"] <= label["right"] <= frame["right"] + 1, label


@pytest.mark.parametrize("width", [1280, 768, 390, 320])
def test_nothing_is_cut_off(browser, page, width):
    show(browser, page, width)
    assert browser.value("document.documentElement.scrollWidth") <= width
    assert not any(browser.each(".table", "e.scrollWidth > e.clientWidth && e.innerText"))
    assert_lettering_fits(browser)


def test_long_names_of_algorithms_fit_their_plots(browser, tmp_path):
    wide = "W" * 24
    study = STUDY | {"algorithms": {name: {"codes": "mi"} for name in ("any", wide, LONG)}}
    export = population(tmp_path, cases=(195, 5))  # only a model that is good enough gives plots
    export.run("evaluate", study, "--html", tmp_path / "page.html")
    show(browser, tmp_path / "page.html", 390)
    assert_lettering_fits(browser)
    assert wide in "".join(browser.each("figure svg text", "e.textContent"))
    assert not any(browser.each(".table", "e.scrollWidth > e.clientWidth && e.innerText"))


def test_the_contents_lead_to_every_heading(browser, page):
    show(browser, page)
    targets = browser.each("nav a", "document.getElementById(e.hash.slice(1)).innerText")
    assert targets == browser.each("nav a") == browser.each("main > h2, main > h3")
    assert len(targets) > 10


def test_cut_offs_are_marked_on_the_roc_curve(browser, page):
    show(browser, page)
    marks = browser.value("[...document.querySelector('figure .s1').querySelectorAll('text')]"
                          ".map(t => [t.textContent, t.getBBox().y])")
    assert [name for name, _ in marks] == ["5 or more", "7 or more", "5 or more, or any 3"]
    assert abs(marks[0][1] - marks[2][1]) >= 13


def test_on_paper_pages_are_numbered_and_no_heading_ends_one(browser, page):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    show(browser, page)
    leads = {" ".join(text.split())[-30:] for text in browser.each(
        "main > h2, main > h3, p:has(+ .table), thead")}
    for height in 11.7, 11, 9:
        pdf = base64.b64decode(browser.ask("Page.printToPDF", paperWidth=8.27,
                                           paperHeight=height)["data"])
        sheets = subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True,
                                check=True).stdout.decode().split("\f")[:-1]
        assert len(sheets) > 5
        for number, sheet in enumerate(sheets, 1):
            body = re.fullmatch(f"(.*) Page {number} of {len(sheets)}", " ".join(sheet.split()))[1]
            assert number == 1 or not any(body.endswith(lead) for lead in leads), body
