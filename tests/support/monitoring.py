"""A real node_exporter and a real Prometheus on loopback, as `make dev` unpacks them."""

import json
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import yaml

from .project import CHECKOUT
from .rack import await_true

PROGRAMS = CHECKOUT / ".venv/prometheus/usr/bin"


def run_promtool(*arguments, text=None):
    done = subprocess.run([PROGRAMS / "promtool", *arguments], input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


class Prometheus:
    def __init__(self, address):
        self.address = address

    def get(self, path, **parameters):
        url = f"http://{self.address}/api/v1/{path}?{urlencode(parameters)}"
        with build_opener(ProxyHandler({})).open(url, timeout=30) as answer:
            return json.load(answer)["data"]

    def query(self, expression):
        return [(each["metric"], float(each["value"][1])) for each in self.get("query", query=expression)["result"]]


def _find_free_addresses():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return [f"127.0.0.1:{each.getsockname()[1]}" for each in (one, other)]


@contextmanager
def scraping(textfiles, rules, folder):
    """Yield Prometheus once it has scraped the collector's folder."""
    exporter, server = _find_free_addresses()
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(rules)],
        "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": [exporter]}]}],
    }
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    collector = ["--collector.disable-defaults", "--collector.textfile", f"--collector.textfile.directory={textfiles}"]
    commands = (
        [PROGRAMS / "prometheus-node-exporter", f"--web.listen-address={exporter}", *collector],
        [
            *(PROGRAMS / "prometheus", f"--web.listen-address={server}"),
            *(f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"),
        ],
    )
    prometheus = Prometheus(server)
    with ExitStack() as stack:
        processes = [stack.enter_context(subprocess.Popen(command)) for command in commands]
        for process in processes:
            stack.callback(process.kill)

        def has_scraped():
            assert [process.poll() for process in processes] == [None, None]
            try:
                return prometheus.query("up == 1")
            except OSError:
                return False

        await_true(has_scraped)
        yield prometheus
