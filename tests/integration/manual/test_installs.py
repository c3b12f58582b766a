"""Each way to install, as the manual writes it, by a user who is not root and knows nothing of this checkout."""

import json
import os
import pwd
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

import pytest
import yaml
from support import manual, this_kernel
from support.hosts import write_tree
from support.project import CHECKOUT, LOCAL, TOOLS_FIRST, TWO_ALIKE

STEPS = dict(manual.blocks(CHECKOUT / "docs/getting-started.md", "sh"))
WHEEL, PIP_GIT = "The wheel", "pip, from git"
TARBALL, GALAXY_GIT = "The collection's tarball", "ansible-galaxy, from git"
QUICK = {"sidelab_rounds": 1, "sidelab_workloads": [{"name": "syscall", "seconds": 0.05}]}
if not this_kernel.HAS_A_CONTROL:
    # The manual's matrix would be refused here, so two configs that change nothing take its place.
    QUICK["sidelab_matrix"] = TWO_ALIKE
# What a site's package mirror needs. Nothing else reaches the user.
MIRROR = ("PIP_", "SSL_", "REQUESTS_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
OUR_TOOLS = {**os.environ, "PATH": TOOLS_FIRST}
OLDEST = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())["requires_ansible"].removeprefix(">=")


class User:
    def __init__(self, home):
        self.home, self.path = home, "/usr/bin:/bin"
        self.account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())

    def fetch_sidelab(self):
        clone = self.home / "sidelab"
        subprocess.run(["git", "clone", "--quiet", "--no-hardlinks", CHECKOUT, clone], check=True)
        subprocess.run([clone / "scripts/build", clone / "dist"], env=OUR_TOOLS, stdin=subprocess.DEVNULL, check=True)
        return clone

    def run(self, script, folder):
        subprocess.run(["chown", "-R", str(self.account.pw_uid), self.home], check=True)
        env = {name: value for name, value in os.environ.items() if name.upper().startswith(MIRROR)}
        # Compiling every collection that `ansible` brings would take longer than all the rest.
        env |= {"HOME": str(self.home), "PATH": self.path, "LC_ALL": "C.UTF-8", "PIP_COMPILE": "0"}
        # For its work on a host, Ansible takes the account's home from /etc/passwd.
        env["ANSIBLE_REMOTE_TMP"] = str(self.home / ".ansible/tmp")
        ids = {"user": self.account.pw_uid, "group": self.account.pw_gid, "extra_groups": []}
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
            **(ids if os.geteuid() == 0 else {}),
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    def install(self, way, *then):
        clone = self.fetch_sidelab()
        self.run("\n".join([STEPS["Install"], STEPS[way], *then]), clone)
        shutil.rmtree(clone)
        self.path = f"{self.home}/sidelab-venv/bin:{self.path}"

    def measure(self, script, folder):
        """Return what it printed, once the report has been found complete."""
        quick = QUICK | {"sidelab_lock_dir": str(self.home)}
        write_tree(self.home, {"quick.json": json.dumps(quick)})
        printed = self.run(f"{script.strip()} -e @{self.home}/quick.json", folder)
        (report,) = folder.glob("**/reports/*/overhead.json")
        assert [row["trials"] for row in json.loads(report.read_text())["rows"]].count(1) >= 2
        assert (report.parent / "report.html").stat().st_uid == self.account.pw_uid != 0
        assert "WARNING" not in printed
        return printed

    def measure_from_own_inventory(self):
        inventory = {"fleet": {"hosts": LOCAL, "vars": {"sidelab_matrix": "per_process"}}}
        folder = write_tree(self.home / "own", {"hosts.yml": yaml.safe_dump(inventory)})
        self.measure("ansible-playbook -i hosts.yml sidelab.fleet.run_matrix", folder)

    def measure_in_a_new_project(self):
        (self.home / "empty").mkdir()
        assert "Plan for run" in self.measure(STEPS["Measure this machine"], self.home / "empty")


@pytest.fixture
def user():
    # Not pytest's folder, which only its owner can enter.
    with tempfile.TemporaryDirectory() as home:
        yield User(Path(home))


@pytest.mark.parametrize("way", [WHEEL, pytest.param(PIP_GIT, marks=pytest.mark.slow)])
def test_pip_installs_it(user, way):
    user.install(way)
    user.measure_from_own_inventory()
    user.measure_in_a_new_project()


@pytest.mark.slow
@pytest.mark.parametrize("way", [TARBALL, GALAXY_GIT])
def test_ansible_galaxy_installs_it(user, way):
    user.install(way, STEPS["The command, after ansible-galaxy"])
    user.measure_from_own_inventory()
    user.measure_in_a_new_project()


@pytest.mark.slow
def test_the_oldest_ansible_and_libraries_that_it_claims(user):
    needs = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    oldest = " ".join(need.replace(">=", "==") for need in needs)
    # The oldest `ansible` asks for a later patch release of its core than the collection does.
    user.install(WHEEL, f"pip install {oldest}", f"pip install --no-deps ansible-core=={OLDEST}")
    assert f"core {OLDEST}]" in user.run("ansible --version", user.home)
    user.measure_in_a_new_project()


@pytest.mark.slow
def test_the_newest_ansible_on_a_python_that_it_supports(user):
    subprocess.run(
        [CHECKOUT / "scripts/install-from-conda", user.home / "new", "python>=3.13"], env=OUR_TOOLS, check=True
    )
    user.path = f"{user.home}/new/bin:{user.path}"
    user.install(WHEEL, "pip install --upgrade ansible-core")
    assert f"core {OLDEST.rpartition('.')[0]}." not in user.run("ansible --version", user.home)
    user.measure_in_a_new_project()
