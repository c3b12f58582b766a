"""`python -m lab.kernels`."""

import runpy

import pytest
from support.kernel_grid import SAMPLE_SERIES


def run(monkeypatch, *arguments):
    monkeypatch.setattr("sys.argv", ["kernels", *arguments])
    runpy.run_module("lab.kernels", run_name="__main__")


def test_a_command_line_that_would_hang_the_kernel_is_refused(monkeypatch):
    with pytest.raises(SystemExit, match="2047"):
        run(monkeypatch, SAMPLE_SERIES, "skylake", "x" * 2048)


def test_a_flag_may_stand_between_options_and_a_rejected_option_is_reported(monkeypatch, capsys):
    # The first call may also report downloads.
    for _ in range(2):
        run(monkeypatch, SAMPLE_SERIES, "skylake", "mds=off", "--kvm", "spectre_bhi=nonsense")
        printed = capsys.readouterr()
    (rejection,) = printed.err.splitlines()
    assert "spectre_bhi" in rejection
    assert "vulnerabilities/mds:" in printed.out
