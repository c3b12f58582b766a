"""A user's project folder, and the real playbooks run in it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).parents[2]
# The virtual environment's programs, and a PATH that finds them first.
TOOLS = Path(sys.executable).parent
TOOLS_FIRST = f"{TOOLS}:{os.environ['PATH']}"
LOCAL = {"localhost": {"ansible_connection": "local"}}
# A matrix that any host can run: it needs no reboot, and nothing of the kernel.
TWO_ALIKE = [{"name": "A"}, {"name": "B"}]


def find_leaks(folder, secret):
    """Return the files under a folder that hold the secret."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files, f"{folder} has no file to search"
    return [path for path in files if secret.encode() in path.read_bytes()]


class Controller(subprocess.Popen):
    """A test that fails must not wait for its playbook."""

    def __exit__(self, *failure):
        self.kill()
        return super().__exit__(*failure)


class Project:
    def __init__(self, path):
        self.path = path
        self.run_dir = path / "reports/test"

    def play(self, hosts, *arguments, **settings):
        with self.start(hosts, *arguments, **settings) as process:
            output = process.communicate(timeout=3600)[0]
        return subprocess.CompletedProcess(process.args, process.returncode, output)

    def write_inventory(self, hosts, others=None, **settings):
        settings = {"run": "test", "work_dir": str(self.path / "work"), **settings}
        if settings["work_dir"]:
            # Tests share this machine, and must not lock each other out.
            settings.setdefault("lock_dir", str(self.path.with_name(f"{self.path.name}-locks")))
        variables = {f"sidelab_{name}": value for name, value in settings.items() if value is not None}
        (self.path / "hosts.yml").write_text(
            yaml.safe_dump(
                {"fleet": {"hosts": hosts, "vars": variables}, "others": {"hosts": others or {}}}, sort_keys=False
            )
        )

    def write_playbook(self, tasks):
        """Return a playbook of the user's own, which runs the tasks on the fleet."""
        (self.path / "own.yml").write_text(yaml.safe_dump([{"hosts": "fleet", "gather_facts": False, "tasks": tasks}]))
        return self.path / "own.yml"

    def start(self, hosts, *arguments, playbook="run-matrix.yml", config=CHECKOUT / "ansible.cfg", **settings):
        self.write_inventory(hosts, **settings)
        return Controller(
            [TOOLS / "ansible-playbook", "-i", "hosts.yml", CHECKOUT / playbook, *arguments],
            cwd=self.path,
            env={**os.environ, "ANSIBLE_CONFIG": str(config), "ANSIBLE_NOCOLOR": "1", "PYTHONUNBUFFERED": ""},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def sidelab(self, *arguments):
        command = [TOOLS / "sidelab", *arguments]
        return subprocess.run(
            command, cwd=self.path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
        )

    def follow(self, advice):
        """Run a command line that a message has given."""
        settings = {
            "ANSIBLE_CONFIG": str(CHECKOUT / "ansible.cfg"),
            "ANSIBLE_INVENTORY": "hosts.yml",
            "PATH": TOOLS_FIRST,
        }
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(
            advice, shell=True, cwd=self.path, env=os.environ | settings, text=True, check=False, **streams
        )

    def report(self):
        return json.loads((self.run_dir / "overhead.json").read_text())

    def trials(self, host="localhost"):
        return {path.name: path.read_text() for path in sorted(self.run_dir.glob(f"hosts/{host}/trials/*"))}

    def parse_trials(self, host="localhost"):
        return [json.loads(text) for text in self.trials(host).values()]

    def values(self):
        return {(row["workload"], row["metric"]): row["value"] for row in self.report()["rows"]}

    def gaps(self):
        return {gap["workload"]: gap["reason"] for gap in self.report()["gaps"]}
