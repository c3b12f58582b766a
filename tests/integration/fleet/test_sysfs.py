"""Run-time switches through the playbook, on a racked host whose /sys is its own."""

from support import rack
from support.rack import QUICK, statuses, workload

FLUSH = "/sys/module/kvm_intel/parameters/vmentry_l1d_flush"
MOCK = f"mkdir -p $(dirname {FLUSH}) && echo cond >{FLUSH}"


def test_a_switch_is_set_for_its_own_trials_alone_and_needs_a_reboot_only_if_it_weakens_the_host(project):
    noting = {**QUICK, "workloads": workload(f"echo $(cat {FLUSH}) $(grep -c trial= /proc/cmdline) >>/var/lib/seen")}

    def matrix(value):
        return [{"name": "Stock"}, {"name": value, "sysfs": {"vmentry_l1d_flush": value}}]

    with rack.running("strong", "weak") as racked:
        for name in ("strong", "weak"):
            racked.add_init_script(name, "kvm", MOCK)
        hosts = racked.hosts(
            strong={"sidelab_matrix": matrix("always"), "sidelab_reboot_ok": False, "sidelab_rounds": 2},
            weak={"sidelab_matrix": matrix("never"), "sidelab_keep_services": ["kvm"]},
        )
        done = project.play(hosts, **noting)
        assert (done.returncode, statuses(project)) == (0, dict.fromkeys(hosts, "stock")), done.stdout
        assert sorted(racked.lines("strong", "/var/lib/seen")) == ["always 0", "always 0", "cond 0", "cond 0"]
        assert sorted(racked.lines("weak", "/var/lib/seen")) == ["cond 1", "never 1"]
        assert [(racked.lines(name, FLUSH), racked.is_stock(name)) for name in hosts] == [(["cond"], True)] * 2
        assert len(racked.boots("strong")) == 1
