"""Hosts that the plan refuses. Its advice is followed, and must lead to a whole run and the stock state."""

import json
import re

import pytest
from support import rack
from support.hosts import write_tree
from support.project import CHECKOUT, TWO_ALIKE
from support.rack import NOTE_THE_TRIAL, OFF, ON, QUICK, hook_calls, reasons, statuses, workload

ONE_TRIAL = {**QUICK, "matrix": [OFF], "at_once": 5}
JAPANESE = "東京第一データセンターの三番目のラックにある予備のデータベース機"
# It takes no connection. A high port, so that the other tests' hosts take it for a client's.
LISTENS = "import socket, time; s = socket.socket(); s.bind(('', 0)); s.listen(); time.sleep(600)"


def listen_as(program):
    return f'cp /usr/bin/python3 /run/{program} && chmod +x /run/{program}; setsid /run/{program} -c "{LISTENS}" &'


def test_without_systemd_each_service_must_be_named_and_only_the_kept_ones_run_weakened(project):
    with rack.running("a", "b") as hosts:
        for script in ("shop", "exporter"):
            hosts.add_init_script("a", script, f"cat /proc/cmdline >>/var/lib/{script}; {listen_as(script)}")
        # Nothing shows this one beforehand.
        hosts.add_init_script("b", "kmod", f"grep -q =off /proc/cmdline || exit 0\n{listen_as('surprise')}")
        plan = project.play(hosts.hosts("a"), "--check", **ONE_TRIAL).stdout
        assert "you must decide about these services: exporter, shop. Name each in sidelab_services" in plan

        named = {"sidelab_services": "shop", "sidelab_keep_services": "exporter"}
        done = project.play(
            hosts.hosts(a=named, b={"sidelab_rounds": 2, "sidelab_workloads": workload("sleep 1")}), **ONE_TRIAL
        )
        assert "started: exporter\n    kept off: shop" in done.stdout
        assert statuses(project) == {"a": "stock", "b": "stock"}, done.stdout
        ran_weakened = [
            ["mitigations=off" in boot for boot in hosts.lines("a", f"/var/lib/{s}")] for s in ("shop", "exporter")
        ]
        assert ran_weakened == [[False, False], [False, True, False]]
        assert (len(rack.tokens(project, "a")), len(rack.tokens(project, "b")), len(hosts.boots("b"))) == (1, 0, 3)
        assert "surprise (tcp/" in reasons(project, "b")
        assert "name it in sidelab_keep_services" in reasons(project, "b")

        done = project.play(
            hosts.hosts(b={"sidelab_workloads": workload("sleep 1")}), **ONE_TRIAL, keep_services="surprise"
        )
        assert done.returncode == 0, done.stdout
        assert all(map(hosts.is_stock, "ab"))


def test_awkward_hosts_end_stock_and_in_service(project):
    read_only = "mount --bind /boot /boot; mount -o remount,ro,bind /boot"
    with rack.running("tmpfs", "readonly", "messy", "unlocked") as hosts:
        hosts.add_init_script("tmpfs", "kmod", "mount -t tmpfs none /var/tmp")
        hosts.add_init_script("readonly", "kmod", read_only)
        plan = project.play(hosts.hosts("tmpfs", "readonly"), "--check", **ONE_TRIAL).stdout
        assert "Point sidelab_work_dir at a folder that is not" in plan
        assert "/boot is mounted read-only. Mount it read-write" in plan

        hosts.run("readonly", "mount -o remount,rw,bind /boot")
        fleet = hosts.hosts(
            tmpfs={"sidelab_work_dir": "/home"},
            readonly={"sidelab_rounds": 2},
            messy={"sidelab_workloads": workload(cleanup="exit 3")},
            unlocked={"sidelab_workloads": workload(f"rm /var/tmp/sidelab-lock-*.json; {NOTE_THE_TRIAL}")},
        )
        fleet[JAPANESE] = fleet.pop("messy") | {"ansible_host": "messy"}
        fleet["alias"] = fleet["tmpfs"] | {"ansible_host": "tmpfs"}
        done = project.play(fleet, **ONE_TRIAL, **rack.hooks(project))
        assert statuses(project) == dict.fromkeys(fleet.keys() - {"alias"}, "stock"), done.stdout
        assert "alias:\n  the same machine as tmpfs" in done.stdout
        assert f"{JAPANESE}: WARNING: workload 'w'" in done.stdout
        assert {gap["host"] for gap in project.report()["gaps"]} <= {"unlocked"}
        assert sum(call.startswith("undrain") for call in hook_calls(project)) == 4
        assert all(map(hosts.is_stock, ("tmpfs", "readonly", "messy", "unlocked")))
        assert hosts.run("tmpfs", "ls /home") == b"tester\n"
        assert hosts.run("readonly", "touch /boot/x 2>&1", check=False).endswith(b"Read-only file system\n")


def test_like_hosts_leave_service_one_by_one_and_a_hosts_own_no_wins(project):
    with rack.running("a", "b", "vip") as hosts:
        write_tree(project.path, {"host_vars/vip.yml": "sidelab_reboot_ok: no"})
        fleet, settings = hosts.hosts("a", "b", "vip"), {**QUICK, **rack.hooks(project), "reboot_ok": False}
        refused = project.play(fleet, "-e", "sidelab_reboot_ok=true", **settings)
        assert "as in --limit '!vip'" in refused.stdout
        done = project.play(fleet, "-e", "sidelab_reboot_ok=true", "--limit", "!vip", **settings)
        assert done.returncode == 0, done.stdout
        assert "With 1 host at once" in done.stdout
        assert [call.split()[0] for call in hook_calls(project)] == ["drain", "undrain"] * 2
        assert (len(hosts.boots("vip")), hosts.is_stock("a"), hosts.is_stock("b")) == (1, True, True)


@pytest.mark.slow
def test_a_sudo_that_wants_a_terminal_is_given_one(project):
    with rack.running("a") as hosts:
        hosts.run("a", "printf 'Defaults requiretty\\ntester ALL=(ALL) NOPASSWD: ALL\\n' >/etc/sudoers.d/lab")
        login = {"ansible_user": "tester", "sidelab_workloads": workload("true")}
        refused = project.play(hosts.hosts(a=login), "--check", **ONE_TRIAL)
        assert "set ansible_pipelining: false" in refused.stdout
        done = project.play(hosts.hosts(a=login | {"ansible_pipelining": False}), **ONE_TRIAL)
        assert done.returncode == 0, done.stdout
        assert hosts.is_stock("a")


def test_a_login_is_given_its_python_its_sudo_password_and_a_work_folder(project):
    sudo = "echo 'tester ALL=(ALL) ALL' >/etc/sudoers.d/lab; echo tester:sesame | chpasswd"
    cramped = "mkdir -p /var/lib/small; mount -t tmpfs -o size=1m none /var/lib/small"
    tester = {"ansible_user": "tester", "sidelab_workloads": workload("true")}
    big = workload(needs={"space_mib": 20})
    with rack.running("python", "sudo", "small", "shared") as hosts:
        hosts.run("sudo", sudo)
        hosts.run("small", cramped)
        hosts.run("shared", "mkdir -m 777 /var/tmp/sidelab-0")
        refused = hosts.hosts(
            python={"ansible_python_interpreter": "/usr/bin/python2"},
            sudo=tester,
            small={"sidelab_work_dir": "/var/lib/small", "sidelab_workloads": big, "sidelab_matrix": TWO_ALIKE},
            shared={},
        )
        said = project.play(refused, **ONE_TRIAL).stdout
        for advice in (
            "or point ansible_python_interpreter at one",
            "or ansible_become_password",
            "free. Set sidelab_work_dir",
            "is not a private folder. Remove it",
        ):
            assert advice in said

        hosts.run("shared", "rmdir /var/tmp/sidelab-0")
        advised = hosts.hosts(
            python={"ansible_python_interpreter": "/usr/bin/python3"},
            sudo=tester | {"ansible_become_password": "sesame"},
            small={"sidelab_workloads": big},
            shared={},
        )
        done = project.play(advised, **ONE_TRIAL)
        assert done.returncode == 0, done.stdout
        assert all(map(hosts.is_stock, advised))


@pytest.mark.slow
def test_consent_a_deadline_a_jump_host_and_an_alias_are_put_right_one_by_one(project):
    with rack.running("bastion", "a") as hosts:
        fleet = hosts.hosts("bastion", a={"ansible_ssh_common_args": f"-F {hosts.config} -J bastion"})
        fleet["alias"] = fleet["a"] | {"ansible_host": "a", "sidelab_matrix": [ON]}
        settings = {**ONE_TRIAL, "reboot_ok": False, "deadline": "2001-01-01T06:00"}
        assert "Set sidelab_reboot_ok: true" in project.play(fleet, **settings).stdout
        settings["reboot_ok"] = True
        assert "has passed. Give a later one" in project.play(fleet, **settings).stdout
        settings["deadline"] = "8h"
        said = project.play(fleet, "--check", **settings).stdout
        assert "Give it sidelab_matrix: per_process" in said
        assert "Measure it in a run of its own" in said

        alias = {"alias": fleet.pop("alias")}
        fleet["bastion"]["sidelab_matrix"] = "per_process"
        for done in (project.play(fleet, **settings), project.play(alias, **settings, run="own")):
            assert done.returncode == 0, done.stdout
        assert (len(hosts.boots("bastion")), hosts.is_stock("bastion"), hosts.is_stock("a")) == (1, True, True)


@pytest.mark.slow
def test_a_baseline_and_a_load_generator_are_put_right_one_by_one(project):
    with rack.running("a", "generator") as hosts:
        a, generator = hosts.hosts("a"), hosts.hosts("generator")
        settings = {**ONE_TRIAL, "workloads": workload("true", load_from="generator"), "baseline": "Of"}
        assert "Did you mean 'Off'?" in project.play(a, **settings).stdout
        settings["baseline"] = "Off"
        assert "Choose a host outside the run" in project.play(a | generator, **settings).stdout
        assert "Add it, outside the group that is measured" in project.play(a, **settings).stdout
        done = project.play(a, others=generator, **settings)
        assert done.returncode == 0, done.stdout
        assert (hosts.is_stock("a"), len(hosts.boots("generator"))) == (True, 1)


def test_a_host_whose_own_boot_is_weakened_stays_drained_until_that_is_undone(project):
    def edit_own_entry(change):
        return f"sed -i 's/{change}/' /boot/grub/grub.cfg"

    # As configuration management might, in mid-run.
    late = "printf '#!/bin/sh\\ncat /proc/cmdline >>/var/lib/late\\n' >/etc/init.d/late; chmod +x /etc/init.d/late"
    with rack.running("a") as hosts:
        fleet, settings = hosts.hosts("a"), {**ONE_TRIAL, **rack.hooks(project)}
        enabling = [{"ansible.builtin.raw": f"{late}; ln -s ../init.d/late /etc/rc2.d/S40other-name"}]
        write_tree(project.path, {"drain.yml": json.dumps(enabling)})
        settings["workloads"] = workload(edit_own_entry(" ro$/ ro mitigations=off"))
        said = project.play(fleet, **settings).stdout
        assert "NOT RESTORED: the command line changed: it gained mitigations=off" in said
        assert "Undo that, reboot it and restore it" in said
        assert "sidelab.trial" not in "".join(hosts.lines("a", "/var/lib/late"))
        for playbook in (rack.RESTORE, "run-matrix.yml"):
            assert "NOT RESTORED" in project.play(fleet, playbook=playbook, **settings).stdout
        assert hook_calls(project) == []

        hosts.run("a", f"{edit_own_entry(' mitigations=off/')}; reboot", check=False)
        hosts.await_stock("a")
        rack.await_true(lambda: len(hosts.boots("a")) == 4 and hosts.run("a", "echo up", check=False))
        assert project.play(fleet, playbook=rack.RESTORE, **settings).returncode == 0
        assert (hosts.is_stock("a"), hook_calls(project)) == (True, ["undrain a"])


def test_settings_that_ansible_would_not_read_and_a_veto_under_another_name_stop_the_run(project):
    with rack.running("a") as hosts:
        own = {f"sidelab_{name}": str(project.path / file) for name, file in rack.hooks(project).items()}
        write_tree(project.path, {"work/host_vars/web.yml": json.dumps(own)})
        fleet = hosts.hosts(a={"sidelab_reboot_ok": False})
        fleet["web"] = hosts.hosts("a")["a"] | {"ansible_host": "a", "ansible_user": "root"}
        project.write_inventory(fleet, **ONE_TRIAL)
        playing = f"cd work && ansible-playbook -i ../hosts.yml {CHECKOUT}/run-matrix.yml --limit web"
        said = project.follow(playing).stdout
        assert "host_vars sets sidelab_drain and sidelab_undrain, but Ansible reads host_vars only beside" in said
        assert project.follow(re.search(r"Link it there: (ln .*) \(on web", said)[1]).returncode == 0
        assert "that is the address of a, for which" in project.follow(playing).stdout
        assert len(hosts.boots("a")) == 1

        project.write_inventory({"web": fleet["web"]}, **ONE_TRIAL)
        done = project.follow(playing)
        assert done.returncode == 0, done.stdout
        assert (hosts.is_stock("a"), hook_calls(project)) == (True, ["drain web", "undrain web"])
