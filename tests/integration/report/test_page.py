"""The report, the summary and the survey in a real browser."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support.counted import CALL, add_profiles, write_counted
from support.hosts import MITIGATED
from support.pool_runs import FOUR, write_pools, write_survey
from support.reports import report, write_run

from benchmarks import synthetic

AWKWARD = ["<script>alert(1)</script>", "=1+1", "{{ 7*7 }}", "$x$", "a|b", '"><img src=x onerror=alert(1)>']
LONG = "rack-17.row-c.datacentre-north." * 5
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    installed = shutil.which("chromium")
    if installed is None:
        subprocess.run([sys.executable, "-m", "playwright", "install", "--with-deps", "chromium"], check=True)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed)


@pytest.fixture
def page(browser):
    """A page that is offline. Any request, dialog or error fails the test."""
    context = browser.new_context(offline=True)
    page, trouble = context.new_page(), []
    page.on(
        "request",
        lambda request: request.url.startswith("data:") or "alone.html" in request.url or trouble.append(request.url),
    )
    for event in ("dialog", "pageerror", "console"):
        page.on(event, lambda what: trouble.append(what))
    yield page
    context.close()
    assert trouble == []


@pytest.fixture
def visit(page, tmp_path):
    """Open a file alone in a folder."""

    def visit(path):
        page.goto(path.rename(tmp_path / "alone.html").as_uri())
        return page

    return visit


@pytest.fixture
def show(visit, tmp_path):
    def show(source):
        if isinstance(source, pd.DataFrame):
            source.to_csv(tmp_path / "in.csv", index=False)
            source = tmp_path / "in.csv"
        report(tmp_path / "out", source)
        return visit(tmp_path / "out/report.html")

    return show


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def links_lead_somewhere(page):
    return page.evaluate("[...document.links].every(link => document.getElementById(link.hash.slice(1)))")


def test_four_pools_have_a_part_each_and_a_summary_of_one_printed_page(show, visit, tmp_path):
    capacity = {"utilisation": "60%", "target": "70%", "price": "EUR 8000"}
    # With SMT on, older CPUs leave four vulnerabilities open.
    old = [replace(each, stock=MITIGATED | {"retbleed": "Vulnerable"}, updated=MITIGATED) for each in FOUR]
    page = show(write_pools(tmp_path / "run", old, capacity=capacity))
    assert page.locator("h2").all_inner_texts()[:5] == ["Decision", "Pool db", "Pool batch", "Pool kvm", "Pool web"]
    assert page.locator(".decisions .badge").all_inner_texts() == ["FAIL", "CANNOT TELL", "PASS", "PASS"]
    for number, pool in enumerate(sorted(FOUR, key=lambda each: ["db", "batch", "kvm", "web"].index(each.name)), 1):
        assert {*page.locator(f"#p{number} .bars tbody th").all_inner_texts()} - {"All workloads"} == {*pool.costs}
        assert page.locator(f"#p{number} .heat a").all_inner_texts() == pool.hosts[:5]
        assert " to " in page.locator(f"#p{number} .heat .mean td").first.inner_text()
    assert links_lead_somewhere(page)
    page.set_viewport_size(PHONE)
    assert fits(page)

    visit(tmp_path / "out/summary.html")
    assert fits(page)
    assert "CVE-2018-12126" in page.inner_text("#cves")
    assert "Retbleed" in page.locator(".pool td .exposed").first.inner_text()
    assert "MDS (ZombieLoad) [SMT]" in page.locator(".always").first.inner_text()
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1


def test_the_survey_has_a_page(visit, tmp_path):
    page = visit(write_survey(tmp_path / "survey", [*FOUR, replace(FOUR[0], name=AWKWARD[0])]) / "survey.html")
    assert "190 hosts in 4 groups" in page.inner_text("#findings")
    assert "CVE-2022-40982" in page.inner_text("#cves")
    assert f"{AWKWARD[0]}01" in page.inner_text("#hosts")
    assert links_lead_somewhere(page)
    page.set_viewport_size(PHONE)
    assert fits(page)


def test_one_host_has_every_part_in_order(show, tmp_path):
    def fail(trial):
        if (trial["config"], trial["round"]) == ("Auto", 2):
            trial["failure"] = "it did not boot"

    page = show(write_run(tmp_path / "run", rounds=4, change=fail))
    answers = ["What is left open", "How many more hosts"]
    parts = ["Decision", "Findings", *answers, "Failed and missing trials", "Hosts", "Method"]
    assert page.locator("h2").all_inner_texts() == parts
    assert "'Stock' took 10.0% more time" in page.inner_text("#decision")
    assert [bar.bounding_box()["width"] > 100 for bar in page.locator(".bars .slower .size").all()] == [True, True]
    assert links_lead_somewhere(page)
    assert "'Auto', round 2: it did not boot" in page.inner_text("#gaps")
    assert "1 socket, 4 cores, 8 threads" in page.inner_text("dl")
    assert page.locator(".result th").all_inner_texts()[:4] == [
        "Configuration",
        "Command Line",
        "Time (s)",
        "Overhead (%)",
    ]
    dots = [path.get_attribute("d").count("M") for path in page.locator(".result path:last-child").all()]
    assert dots == [4, 4, 3]
    marked = page.locator(".state mark").all_inner_texts()
    assert MITIGATED["meltdown"] in marked
    assert MITIGATED["itlb_multihit"] not in marked

    page.set_viewport_size(PHONE)
    assert fits(page)
    # A4, less the margins. On paper nothing can scroll.
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})
    assert fits(page)


def test_awkward_and_long_names_stay_text_and_fit(show, visit, tmp_path):
    names = [*AWKWARD, LONG]
    rows = [(name, config, name, name, name, 10 + n) for name in (AWKWARD[0], LONG) for n, config in enumerate(names)]
    page = show(pd.DataFrame(rows, columns=["host", "config", "workload", "cpu", "cmdline", "seconds"]))
    assert page.locator("#h1 .result").first.locator("tbody th").all_inner_texts() == names
    assert page.locator("script").count() == 1
    for size in (PHONE, {"width": 1280, "height": 800}):
        page.set_viewport_size(size)
        assert fits(page)
    visit(tmp_path / "out/summary.html").set_viewport_size(PHONE)
    assert all(name in page.inner_text("main") for name in names)
    assert fits(page)


def test_a_flame_graph_zooms_and_its_names_stay_text(show, tmp_path):
    off = {f"make;{name}": 1000 for name in [*AWKWARD, LONG[:100]]} | {CALL: 1000}
    page = show(add_profiles(write_counted(tmp_path / "run"), off, off | {CALL: 1800}))
    assert "Nearly all of it is kernel time" in page.inner_text("#explain")
    assert {*AWKWARD} < {*page.locator(".flame span").all_text_contents()}
    assert page.locator("script").count() == 1
    gained, whole = page.locator(".flame .s4"), page.locator(".flame span").first

    def measure_share():
        return gained.bounding_box()["width"] / whole.bounding_box()["width"]

    assert (gained.inner_text(), measure_share()) == ("do_syscall_64", pytest.approx(1800 / 8800, abs=0.01))
    gained.click()
    assert measure_share() == pytest.approx(1)
    whole.click()
    assert measure_share() < 0.25
    page.set_viewport_size(PHONE)
    assert fits(page)


def test_every_figure_is_unfolded_for_printing(show):
    rows = [(w, off, off, 1, time) for w in "ab" for off, time in (("all", 100), ("PTI", 101), ("none", 120))]
    page = show(pd.DataFrame(rows, columns=["workload", "config", "parts_off", "round", "seconds"]))
    assert page.locator(".bars:visible .name").all_inner_texts()[:3] == ["PTI", "Unexplained", "All mitigations"]
    assert page.locator("img:visible").count() == 0 < page.locator("img").count()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("img:visible").count() == page.locator("img").count()


def test_a_thousand_hosts_are_grouped_and_the_odd_one_is_a_click_away(show):
    fleet = synthetic.fleet(1000, (0, 5, 20), rounds=4, repeats=1, between=0.005)
    fleet["cpu"] = "Xeon " + (fleet["host"].cat.codes % 3).astype(str)
    fleet.loc[(fleet["host"] == "host700") & (fleet["config"] == "config2"), "value"] *= 1.3
    page = show(fleet)
    assert "host700 stands out" in page.inner_text("#findings")
    assert page.locator("#hosts h3").all_inner_texts() == ["Xeon 0", "Xeon 1", "Xeon 2"]
    assert page.locator(".heat:visible tbody tr").count() == 4
    assert (page.locator(".host").count(), page.locator(".host[open]").count()) == (1000, 0)

    page.locator(".heat a", has_text="host700").first.click()
    assert "stands out" in page.locator(".host[open]").inner_text()
    page.fill("#filter", "host99")
    assert page.locator(".host:not([hidden])").count() == 11
    page.set_viewport_size(PHONE)
    assert fits(page)
