"""summary.html and the terminal's one screen. Neither may say more than the gate, the count and the exposure."""

import html
import json
import re
import shlex
from dataclasses import replace

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report import printout, writer
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.content import compose
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.plots import overhead
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.summary.pools import summarise
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.questions import Budget, Questions, parse_sizing
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from support import answers, hosts
from support.counted import write_counted
from support.pool_runs import FOUR, GDS_CLOSED, GDS_OPEN, Pool, write_pools, write_survey
from support.reports import report

WEB = FOUR[0]


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr(overhead, "draw", lambda analysis: [])


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    capacity = {"utilisation": {"web": "50%", "default": "70%"}, "target": "70%", "price": "EUR 8000"}
    return write_pools(tmp_path_factory.mktemp("runs") / "four", FOUR, capacity=capacity)


def sum_up(source, **questions):
    return summarise(compose(inputs.load([source]), Questions(**questions)))


def read_words(page):
    return " ".join(html.unescape(re.sub(r"<style>.*</style>|<[^>]+>", " ", page.read_text(), flags=re.S)).split())


def test_each_pool_has_the_answers_of_the_gate_the_count_and_the_exposure(four, tmp_path):
    document, pools = report(tmp_path, four), {pool.label: pool for pool in sum_up(four).pools}
    assert {each["pool"]: each["outcome"] for each in document["gate"]["pools"]} == {
        label: pool.outcome for label, pool in pools.items()
    }
    assert {label: pool.decisions[0].action for label, pool in pools.items()} == {
        "db": "Do not roll out 'Update'.",
        "batch": "Do not roll out 'Update' yet.",
        "kvm": "You can roll out 'Update'.",
        "web": "You can roll out 'Update'.",
    }
    assert re.fullmatch(
        r"For the workload postgres, .* over the budget of 3%\. Without 'Update', GDS \(Downfall\) stays open\."
        r" Weigh that against the cost\.",
        pools["db"].decisions[0].reason,
    )
    for row in (row for row in document["capacity"]["rows"] if row["config"] == "Update"):
        count = pools[row["group"]].configs[1].hosts
        assert (int(count.extra), count.purchase.cost) == (row["extra_hosts"], max(-row["spare_hosts"], 0) * 8000)
    assert (pools["web"].configs[1].hosts.to_buy, pools["kvm"].configs[1].hosts.to_buy) == ("Nothing", "EUR 8,000")
    assert pools["kvm"].decisions[0].reason.endswith("Even with it, MDS (ZombieLoad) [SMT] stays open.")
    (left,) = pools["kvm"].configs[1].exposed.open
    assert (left.title, left.cves[0]) == ("MDS (ZombieLoad) [SMT]", "CVE-2018-12126")
    words = read_words(tmp_path / "summary.html")
    assert all(text in words for text in ("GDS (Downfall) : CVE-2022-40982", "5 of 40 hosts", document["date"][:10]))
    # db and batch keep today's config, so only kvm's host is bought.
    assert "To buy: EUR 8,000 (1 host). Still open: GDS (Downfall) in db; MDS (ZombieLoad) [SMT] in kvm." in words


@pytest.mark.parametrize(
    ("utilisation", "expected"),
    [
        (100, ("+10", "", "EUR 1,000", "10 hosts")),
        (95, ("+10", "worth EUR 1,000", "EUR 500", "5 hosts")),
        (50, ("+5", "worth EUR 500", "Nothing", "45 still spare")),
    ],
)
def test_spare_hosts_are_used_before_any_are_bought(tmp_path, utilisation, expected):
    run = write_pools(tmp_path / "run", [Pool("web", 100, {"nginx": 9.7}, noise=0.0001)])
    sizing = parse_sizing({"utilisation": utilisation, "target": 100, "price": "EUR 100"})
    count = sum_up(run, sizing=sizing).pools[0].configs[1].hosts
    assert (count.extra, count.remark, count.to_buy, count.to_buy_remark) == expected


@pytest.mark.parametrize(("price", "cost"), [("EUR 100", "EUR 1,000"), ("EUR 99.50", "EUR 995.00")])
def test_the_summary_and_the_report_write_a_price_alike(tmp_path, price, cost):
    run = write_pools(tmp_path / "run", [Pool("web", 100, {"nginx": 9.7}, noise=0.0001)], capacity={"price": price})
    report(tmp_path / "out", run)
    assert f"{cost} 10 hosts" in read_words(tmp_path / "out/summary.html")
    assert f"| 10 | 10 to 10 | {cost} |" in (tmp_path / "out/report.md").read_text()


@pytest.mark.parametrize(
    ("pool", "questions"),
    [
        (replace(WEB, measured=2, settings={"rounds": 3}), {}),
        (replace(WEB, emulated=True), {}),
        (WEB, {"baseline": "Update"}),
        (replace(WEB, settings={"budget": {"default": "3%", "no such metric": "1%"}}), {}),
    ],
    ids=["few hosts", "emulated", "the baseline is not stock", "a doubt about the whole run"],
)
def test_a_pass_is_no_advice_to_roll_out_where_the_gate_leaves_a_doubt(tmp_path, pool, questions):
    (found,) = sum_up(write_pools(tmp_path / "run", [replace(pool, stock=GDS_CLOSED)]), **questions).pools
    assert (found.outcome, found.decisions[0].badge.word) == ("pass", "Pass")
    assert "You can" not in found.decisions[0].action


def test_a_csv_is_not_called_safe_and_an_unknown_size_is_not_the_users(tmp_path):
    rows = [
        (config, 100 + cost + number / 100, "s") for config, cost in (("Stock", 0), ("New", 1)) for number in (1, 2)
    ]
    (pool,) = sum_up(answers.write_csv(tmp_path / "in.csv", rows), budget=Budget(3)).pools
    assert (pool.decisions[0].action, pool.configs[1].exposed) == ("'New' passes against 'Stock'.", None)
    assert "Only its cost was judged" in pool.decisions[0].reason
    assert pool.configs[1].hosts.remark == "per 100 hosts"


def test_a_count_from_only_some_workloads_names_them(tmp_path):
    run = write_pools(tmp_path / "run", [FOUR[1]])
    assert (
        "Extra hosts are counted from postgres only."
        in sum_up(run, sizing=parse_sizing({"mix": "postgres=1"})).pools[0].notes
    )
    assert not any("counted from" in note for note in sum_up(run).pools[0].notes)


def test_a_pool_without_a_budget_gets_no_pass_from_its_neighbours(tmp_path):
    free = Pool("free", 5, {"build": 50}, settings={"budget": None})
    pools = {pool.label: pool for pool in sum_up(write_pools(tmp_path / "run", [WEB, free])).pools}
    assert [pools[label].decisions[0].badge.word for label in ("web", "free")] == ["Pass", "No budget"]


def test_each_candidate_has_its_own_badge_and_what_it_opens_is_marked(tmp_path):
    run = answers.write_run(tmp_path / "run", [answers.STOCK, answers.OFF, answers.SAFE])
    (pool,) = sum_up(run, budget=Budget(30)).pools
    assert [(each.badge.word, each.action) for each in pool.decisions] == [
        ("Fail", "Do not roll out 'Off'."),
        ("Pass", "You can roll out 'No SMT' on db1."),
    ]
    assert "Meltdown" in [each.title for each in pool.configs[1].exposed.open if each.is_new]
    assert "'No SMT' is the cheapest" in sum_up(run).pools[0].decisions[0].action


def test_what_only_some_hosts_leave_open_is_listed_with_their_share(tmp_path):
    old = replace(WEB, size=2, measured=2, updated=GDS_OPEN)
    run = write_pools(write_pools(tmp_path / "run", [old]), [replace(WEB, name="more")], pool="web")
    (left,) = sum_up(run).pools[0].configs[1].exposed.open
    assert (left.title, left.share) == ("GDS (Downfall)", "on 2 of 7 hosts")


def test_a_count_for_a_group_of_two_pools_is_given_to_neither(tmp_path):
    run = write_pools(tmp_path / "run", [WEB, replace(WEB, name="api")])
    pools = sum_up(run, sizing=parse_sizing({"hosts": "Xeon=500"})).pools
    assert [(pool.configs[1].hosts, "counted together" in pool.notes[0]) for pool in pools] == [(None, True)] * 2


def test_a_host_that_was_left_out_is_named_above_the_pools(tmp_path):
    run = write_pools(tmp_path / "run", [WEB])
    hosts.mark_refused(RunFolder(run).host("web06"), "it cannot be reached")
    summary = sum_up(run)
    assert "does not pass. On web06, it was left out: it cannot be reached" in summary.warnings[0].text
    assert "You can" not in summary.pools[0].decisions[0].action


def test_runs_and_a_survey_share_a_page_with_a_title(four, tmp_path, capsys):
    later = write_pools(tmp_path / "later", [replace(WEB, costs={"nginx": 9})])
    survey = write_survey(tmp_path / "survey", [*FOUR, Pool("mail", 8, {}, stock={"meltdown": "Vulnerable"})])
    out = tmp_path / "new/page.html"
    assert main(["summary", *map(str, (four, later, survey)), "--title", "<Q4> & more", "--out", str(out)]) == 0
    assert capsys.readouterr().out == f"Summary: {out}\n"
    words = read_words(out)
    assert words.startswith("<Q4> & more")
    assert "Fail db (four) and web (later) Cannot tell batch (four) Pass kvm (four) and web (four)" in words
    assert re.search(r"mail \(Example CPU\) 8 hosts Not measured .* Meltdown", words)
    assert (words.count("Not measured"), "If you follow" in words) == (1, False)
    assert all(text in words for text in ("CVE-2017-5754", "GDS (Downfall) on 90 of 158 hosts"))
    assert main(["summary", str(survey), "--out", str(out)]) == 0
    assert read_words(out).count("Not measured") == 5


def test_the_command_refuses_a_damaged_survey_and_a_file_of_the_users(four, tmp_path, capsys):
    (own := tmp_path / "notes.html").write_text("mine")
    assert (main(["summary", str(four), "--out", str(own)]), own.read_text()) == (2, "mine")
    assert "[file-exists]" in capsys.readouterr().err
    for text in ("{", "[]", json.dumps({"groups": [], "taken": "2030-01-01"})):
        (tmp_path / "survey.json").write_text(text)
        assert main(["summary", str(tmp_path), "--out", str(tmp_path / "page.html")]) == 2
        assert "[not-a-survey]" in capsys.readouterr().err


def test_the_terminal_has_one_screen_and_the_rest_on_request(four, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    report(tmp_path, four)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines[:-2])) <= 80
    assert lines[3].startswith("! The gate fails")
    assert sum(line.startswith("---") for line in lines) == 1
    assert lines[-2:] == [f"Summary: {tmp_path}/summary.html", f"Report: {tmp_path}/report.html"]
    assert "== web01" in answers.said(capsys, "report", four, "--out", tmp_path, "--full")


def test_the_screens_command_for_all_tables_works_as_it_is_printed(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = answers.write_run(tmp_path / "my run", [answers.STOCK, answers.OFF])
    command = re.search(r"all tables: sidelab (.*)", writer.write(writer.Request([run], run)).printout())[1]
    assert "== db1" in answers.said(capsys, *shlex.split(command))


def test_a_small_terminal_keeps_the_cause_and_counts_the_warnings_that_it_drops(tmp_path, monkeypatch):
    monkeypatch.setenv("LINES", "10")
    content = compose(inputs.load([write_counted(tmp_path / "run")]))
    words = " ".join(printout.render_screen(content, summarise(content), 80, "more").split())
    assert "Nearly all of it is kernel time" in words
    content = compose(inputs.load([write_pools(tmp_path / "few", [replace(WEB, measured=1)])]))
    screen = printout.render_screen(content, summarise(content), 80, "more")
    assert re.search(r"For 2 more warnings, \d+ more findings? and all tables", screen)


def test_hosts_with_different_workloads_are_all_in_the_overview(tmp_path):
    rows = [(f"h{n}", f"work{n // 3}", name, time) for n in range(11) for name, time in (("a", 100), ("b", 110))]
    report(tmp_path / "out", answers.write_csv(tmp_path / "in.csv", rows, "host,workload,config,seconds"))
    fleet = (tmp_path / "out/report.md").read_text().partition("## Fleet")[2].partition("\n## ")[0]
    assert re.findall(r"\| (h\d+) \| 10.0", fleet) == [f"h{n}" for n in range(11)]
