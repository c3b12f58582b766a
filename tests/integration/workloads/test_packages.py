"""Which packages a host is given, and how each family's tool is called."""

from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import packages
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import needs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostRefusedError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import provisions
from support import boxes
from support.boxes import ONCE
from support.hosts import settings, survey, write_tree

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
NEEDS = {"programs": {"sh": "dash", "absent-tool": {"debian": "tool-bin", "redhat": ["tool", "tool-data"]}}}
SPEC = """
Name: {name}
Version: 1
Release: 1
Summary: A tool
License: MIT
BuildArch: noarch
AutoReqProv: no
%description
%install
echo true | install -D /dev/stdin %buildroot/usr/local/bin/{name}
%files
/usr/local/bin/{name}
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install with mocks that note their arguments and then run `script`."""
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")

    def run(family, script="", files=()):
        for tool in ("apt-get", "dnf", "zypper"):
            text = f'#!/bin/sh\ncd {tmp_path}\necho "$SYSTEMD_OFFLINE {tool} $*" >>log\n{script}'
            (write_tree(tmp_path, {tool: text}) / tool).chmod(0o755)
        kept_off = packages.install(family, ["fio", "gcc"], [Path(name) for name in files], tmp_path)
        return (tmp_path / "log").read_text().splitlines(), kept_off

    return run


@pytest.mark.parametrize(
    ("ids", "tool", "no_network"),
    [
        (["linuxmint", "ubuntu"], "apt-get --yes", "Dir::Etc::SourceList=/dev/null"),
        (["rocky", "rhel", "centos"], "dnf -y", "--disablerepo=*"),
        (["opensuse-leap", "suse"], "zypper --non-interactive", "--no-remote"),
    ],
)
def test_each_family_installs_by_name_or_from_files_alone(install, ids, tool, no_network):
    install(packages.find_family(ids))
    (by_name, from_files), _ = install(packages.find_family(ids), files=["/a/fio.pkg"])
    assert all(line.startswith(f"1 {tool} ") and " install " in line for line in (by_name, from_files))
    assert (by_name.endswith(" fio gcc"), no_network in by_name) == (True, False)
    assert (from_files.endswith(" /a/fio.pkg"), no_network in from_files, "gcc" in from_files) == (True, True, False)


def test_apt_updates_its_lists_only_when_it_must(install):
    calls, _ = install("debian", "grep -q update log")
    assert [call.split()[-1] for call in calls] == ["gcc", "update", "gcc"]


def test_only_zypper_has_statuses_that_are_news(install):
    install("suse", "exit 102")
    with pytest.raises(HostError, match=r"No match for fio\. On a host with no internet, use sidelab_package_files"):
        install("redhat", "echo No match for fio.; exit 102")


@pytest.mark.parametrize("status", [0, 1])
def test_a_server_that_came_with_a_package_does_not_start_at_boot(install, tmp_path, status):
    wants = tmp_path / "etc/systemd/system/multi-user.target.wants"
    wants.mkdir(parents=True)
    (wants / "ssh.service").symlink_to("/lib/ssh.service")
    script = f"ln -s /lib/nginx.service {wants}; exit {status}"
    if status:
        with pytest.raises(HostError):
            install("redhat", script)
    else:
        assert install("redhat", script)[1] == ["nginx.service"]
    assert [path.name for path in wants.iterdir()] == ["ssh.service"]


def test_without_systemd_a_server_is_neither_started_nor_left_enabled(install, tmp_path):
    for level in ("rc2.d", "rc.d/rc3.d"):
        (tmp_path / "etc" / level).mkdir(parents=True)
    (tmp_path / "etc/rc3.d").symlink_to("rc.d/rc3.d")
    (tmp_path / "etc/rc2.d/S01ssh").symlink_to("../init.d/ssh")
    script = """
        usr/sbin/policy-rc.d redis start; echo "policy: $?" >>log
        mv etc/rc2.d/S01ssh etc/rc2.d/S02ssh
        for level in 2 3; do ln -s ../init.d/redis etc/rc$level.d/S01redis; done
    """
    calls, kept_off = install("debian", script)
    assert (calls[-1], kept_off) == ("policy: 101", ["redis"])
    assert sorted(link.name for link in tmp_path.glob("etc/rc?.d/*")) == ["K01redis", "K01redis", "S02ssh"]
    assert not (tmp_path / "usr/sbin/policy-rc.d").exists()


def test_a_hosts_own_start_policy_stays(install, tmp_path):
    write_tree(tmp_path, {"usr/sbin/policy-rc.d": "theirs"})
    install("debian", "cat usr/sbin/policy-rc.d >seen")
    assert (tmp_path / "seen").read_text() == (tmp_path / "usr/sbin/policy-rc.d").read_text() == "theirs"


def provided(tmp_path, family, optional=False, **given):
    entries = [{"name": "w", "command": "true", "needs": NEEDS, "optional": optional}, "syscall"]
    chosen = settings(tmp_path, workloads=entries, **given)
    found = needs.check_needs(chosen.workloads[0].job, str(tmp_path), None, family)
    surveyed = survey() | {"unmet_needs": {"w": found["unmet"]}, "installable": {"w": found["missing"]}}
    return provisions.plan_provisions(chosen.workloads, chosen, surveyed)


def test_a_host_gets_only_what_it_lacks_by_its_familys_names(tmp_path):
    assert provided(tmp_path, "debian").packages == ["tool-bin"]
    assert provided(tmp_path, "redhat").packages == ["tool", "tool-data"]
    write_tree(tmp_path, {"rpms/tool.rpm": ""})
    assert provided(tmp_path, "suse", package_files="rpms").packages == []


@pytest.mark.parametrize(
    ("family", "given", "cause"),
    [
        ("suse", {}, "no package is known"),
        (None, {}, "no package is known"),
        ("debian", {"install_packages": "false"}, "sidelab_install_packages is false"),
    ],
)
def test_what_cannot_be_installed_refuses_the_host_or_skips_an_optional_workload(tmp_path, family, given, cause):
    with pytest.raises(HostRefusedError, match=f"workload 'w': absent-tool is not installed.*{cause}"):
        provided(tmp_path, family, **given)
    found = provided(tmp_path, family, optional=True, **given)
    assert ([each.name for each in found.workloads], found.packages) == (["syscall"], None)
    assert cause in found.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("system", "tool", "repositories"), [("fedora", "dnf", "yum.repos.d"), ("opensuse", "zypper", "zypp/repos.d")]
)
def test_the_real_dnf_and_zypper_install_by_name_and_from_files(project, system, tool, repositories):
    """Debian's builds of them, in a container that claims to be of their family."""
    with boxes.running(tool, "box") as box:
        box.run("box", f"apt-get -qq update && apt-get -qq --no-install-recommends install {tool} rpm createrepo-c")
        for name in ("by-name", "by-file"):
            build = f"cat >a.spec && rpmbuild -bb -D '_rpmdir /srv/{name}' a.spec"
            box.run("box", build, SPEC.format(name=name).encode())
        repository = b"[own]\nname=own\nbaseurl=file:///srv/by-name\nenabled=1\ngpgcheck=0\n"
        box.run("box", f"install -D /dev/stdin /etc/{repositories}/own.repo", repository)
        box.run("box", f"createrepo_c /srv/by-name && echo ID={system} >/etc/os-release")
        (project.path / "by-file.rpm").write_bytes(box.run("box", "cat /srv/by-file/noarch/*.rpm"))
        for name, files in (("by-name", None), ("by-file", ".")):
            workload = {"name": name, "command": name, "needs": {"programs": {name: name}}}
            done = project.play(box.host("box"), workloads=[workload], package_files=files, run=name, **ONCE)
            assert done.returncode == 0, done.stdout
            assert box.run("box", f"ls /usr/local/bin/{name}")
