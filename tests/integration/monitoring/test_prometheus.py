"""The metrics of a run, a survey and an audit, through node_exporter into Prometheus, with the examples' queries."""

import json
import re
from pathlib import Path

import pytest
import yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report import census, metrics
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.audit_metrics import write_audit
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.content import compose
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.result import conclude_result
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions.census import take
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import last_result
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.audit import Audit, Difference, HostAudit
from support import hosts, monitoring
from support.histories import write_month
from support.project import CHECKOUT
from support.rack import await_true

RULES = CHECKOUT / "examples/monitoring/alerts.yml"
DASHBOARD = json.loads((CHECKOUT / "examples/monitoring/dashboard.json").read_text())
FILES = {"run": "metrics.prom", "survey": "survey/metrics.prom", "audit": "audit/metrics.prom"}
POOL = 'db "ü" \\n'


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    reports = tmp_path_factory.mktemp("reports")
    run = write_month(reports, 0, {"db1": 100, "db2": 110}, overhead=10, budget="3%", pool=POOL, rounds=4)
    content = compose(inputs.load([run]))
    last_result.write(reports, conclude_result(content, reports, run / "report.html"), metrics.list_figures(content))
    surveys = {"db1": hosts.survey(), "db2": hosts.survey(hosts.state(lines=hosts.UNMITIGATED, boot_id="other"))}
    census.write(take(surveys, {"db3": "no answer"}, "controller", dict.fromkeys(surveys, POOL)), reports / "survey")
    edit = Difference("next_boot", "cmdline", "Its next boot lacks nosmt.")
    audited = [
        HostAudit("db1", POOL, "nosmt", kernel="6.8.0", microcode="0xf0"),
        HostAudit("db2", "", "nosmt", [edit], kernel="6.8.0", microcode="0xf0", open=["mds"]),
        HostAudit("db3", POOL, "nosmt", problem="It does not answer."),
    ]
    write_audit(Audit(last_result.format_now(), audited), reports / "audit")
    return reports


@pytest.fixture(scope="module")
def prometheus(reports, tmp_path_factory):
    textfiles = tmp_path_factory.mktemp("textfiles")
    for name, path in FILES.items():
        (textfiles / f"sidelab-{name}.prom").symlink_to(reports / path)
    with monitoring.scraping(textfiles, RULES, tmp_path_factory.mktemp("prometheus")) as server:
        yield server


@pytest.mark.parametrize("path", FILES.values())
def test_promtool_accepts_the_metrics(reports, path):
    monitoring.run_promtool("check", "metrics", text=(reports / path).read_text())


def test_promtool_accepts_the_rules_and_their_tests():
    monitoring.run_promtool("check", "rules", RULES)
    monitoring.run_promtool("test", "rules", Path(__file__).with_name("alerts_test.yml"))


def test_every_sample_arrives(reports, prometheus):
    lines = [line for path in FILES.values() for line in (reports / path).read_text().splitlines() if line[0] != "#"]
    assert len(prometheus.query('{__name__=~"sidelab_.+"}')) == len(lines)
    assert [value for _, value in prometheus.query("node_textfile_scrape_error")] == [0]
    ((labels, overhead),) = prometheus.query("sidelab_run_overhead_ratio")
    assert (labels["pool"], overhead) == (POOL, pytest.approx(0.1, abs=0.005))
    # A host that could not be read is not shown as free of differences.
    assert {labels["host"] for labels, _ in prometheus.query("sidelab_audit_differences")} == {"db1", "db2"}


def test_every_query_of_the_dashboard_returns_data(prometheus):
    (pool,) = [each for each in DASHBOARD["templating"]["list"] if each["type"] == "query"]
    selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", pool["query"]).groups()
    assert prometheus.get(f"label/{label}/values", **{"match[]": selector}) == [POOL]
    for panel in DASHBOARD["panels"]:
        for target in panel["targets"]:
            found = prometheus.query(target["expr"].replace("$pool", pool["allValue"]))
            assert found, target
            assert {*re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))} <= found[0][0].keys(), target


def test_the_rules_name_real_metrics_and_fire(prometheus):
    expressions = " ".join(rule["expr"] for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"])
    assert [name for name in re.findall(r"sidelab_\w+", expressions) if not prometheus.query(name)] == []
    due = {"SidelabGateFailed", "SidelabHostDrifted", "SidelabHostNotAudited"}
    await_true(lambda: {labels["alertname"] for labels, _ in prometheus.query("ALERTS")} == due, 60)
