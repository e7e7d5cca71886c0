"""The status page in Chromium: on a desk, on a phone and on paper."""

import base64
import contextlib
import fcntl
import itertools
import json
import os
import re
import select
import shutil
import subprocess
from datetime import datetime, timedelta, timezone

import pytest

from daemon import HOST, PATIENCE, Destination, wait_until
from test_alerts import ADVICE
from test_status import SITE, Watched, busy_department, unmapped


class Browser:
    """One tab, driven by the DevTools protocol over the pipes that Chromium takes as 3 and 4."""

    def __init__(self, commands, replies):
        self.commands, self.replies, self.unread = commands, replies, b""
        self.numbers, self.session, self.events = itertools.count(1), {}, []
        tab = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", flatten=True, **tab)
        self.ask("Log.enable")

    def ask(self, method, **params):
        number = next(self.numbers)
        os.write(self.commands, json.dumps(
            {"id": number, "method": method, "params": params} | self.session).encode() + b"\0")
        while True:
            while b"\0" not in self.unread:
                assert select.select([self.replies], [], [], 3 * PATIENCE)[0], "Chromium is silent"
                chunk = os.read(self.replies, 1 << 20)
                assert chunk, "Chromium has ended"
                self.unread += chunk
            text, _, self.unread = self.unread.partition(b"\0")
            reply = json.loads(text)
            if reply.get("id") == number:
                return reply["result"]
            self.events.append(reply["method"])

    def value(self, expression):
        found = self.ask("Runtime.evaluate", expression=expression, returnByValue=True)
        return found["result"].get("value")

    def each(self, selector, expression="e.innerText"):
        return self.value(f"[...document.querySelectorAll('{selector}')].map(e => {expression})")

    def open(self, daemon, path="/", width=1280):
        url = f"http://{HOST}:{daemon.http_port}{path}?{next(self.numbers)}"
        self.ask("Emulation.setDeviceMetricsOverride", width=width, height=900,
                 deviceScaleFactor=1, mobile=False)
        self.ask("Page.navigate", url=url)
        wait_until(lambda: self.value("document.readyState == 'complete' && location.href") == url)
        assert "Log.entryAdded" not in self.events  # as for an outside asset that was blocked


@contextlib.contextmanager
def chromium(profile):
    ours, theirs = os.pipe(), os.pipe()
    ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (ours[0], theirs[1])]
    process = subprocess.Popen(
        ["bash", "-c", f'exec chromium "$@" 3<&{ends[0]} 4>&{ends[1]}', "chromium", "--headless",
         "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}", f"--user-data-dir={profile}",
         *(["--no-sandbox"] if os.geteuid() == 0 else [])],
        pass_fds=ends, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    for end in *ends, ours[0], theirs[1]:
        os.close(end)
    try:
        yield Browser(ours[1], theirs[0])
    finally:
        process.terminate()
        process.wait()
        os.close(ours[1])
        os.close(theirs[0])


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with chromium(tmp_path_factory.mktemp("browser")) as running:
        yield running


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """A daemon whose destination is down, and the admissions to expect, in the page's words."""
    feed, ranges = busy_department()
    with Destination(listening=False) as down, Watched(
            tmp_path_factory.mktemp("busy"), SITE | {"destinations": [down.config()]}) as daemon:
        daemon.feed(feed + [unmapped(f"CODE{number}x") for number in range(150)])
        wait_until(lambda: "DestinationFailing" in daemon.problems())
        yield daemon, "{:g} to {:g}".format(*(round(sum(bound), 1) for bound in zip(*ranges)))


def test_all_is_not_well_until_a_message_has_come(browser, tmp_path):
    with Watched(tmp_path, {"timezone": "Asia/Kolkata"}) as daemon:
        browser.open(daemon)
        assert "All is well" not in browser.value("document.title + document.body.innerText")
        assert "No message has come" in browser.each("#state")[0]
        shown = re.fullmatch(r"As of (.*) \(UTC(.*)\)", browser.each("header p")[0])
        assert shown[2] == "+05:30"
        assert abs(datetime.fromisoformat(shown[1] + shown[2]) - datetime.now(timezone.utc)) < (
            timedelta(minutes=10))
        daemon.feed([unmapped("X1")])
        browser.open(daemon)
        disk_is_low = daemon.status()["problems"]
        assert disk_is_low or browser.value("document.title") == "All is well - acuityd"


def test_the_page_leads_with_what_matters_and_folds_the_rest(browser, busy):
    daemon, expected = busy
    browser.open(daemon)
    assert browser.value("document.title") == "Needs attention - acuityd"
    assert ADVICE["DestinationFailing"].replace("`", "") in browser.each("#state .advice")
    assert browser.each("#emergency_total dd")[:2] == ["13", expected]
    assert "destinations" in browser.each("details[open]", "e.id")
    assert "unmapped" in browser.each("details:not([open])", "e.id")
    heights = browser.each("figure", "[...e.querySelectorAll(':not(.unknown)[height]')]"
                                     ".map(bar => +bar.getAttribute('height'))")
    assert [max(bars) for bars in heights] == [40] * 3
    browser.open(daemon, "/all")
    assert browser.each("details:not([open])") == []
    rows = browser.each("#emergency tr", "[...e.cells].map(cell => cell.innerText)")
    assert rows[1][:4] == ["GENERAL", "<i>MIU</i>", "1", "not known"]
    assert dict(zip(rows[0], rows[2])).items() >= {
        "Awaiting a decision": "12", "Beds likely to be needed": expected,
        "Not yet triaged": "2"}.items()


@pytest.mark.parametrize("width", [390, 820, 1280])
def test_nothing_is_cut_off(browser, busy, width):
    browser.open(busy[0], "/all", width)
    assert browser.value("document.documentElement.scrollWidth") <= width
    assert not any(browser.each(
        "td, dd, p", "e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > "
        "e.closest('section, details, body').getBoundingClientRect().right"))


def test_printing_drops_no_row(browser, busy):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    browser.open(busy[0])
    pdf = base64.b64decode(browser.ask("Page.printToPDF")["data"])
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    assert len(set(re.findall(rb"CODE\d+x", text.stdout))) == 150
    assert b"Links open" in b" ".join(text.stdout.split())
