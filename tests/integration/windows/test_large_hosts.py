"""Windows on big servers: several processor groups, a ProLiant's BIOS version, and a machine that is fully loaded."""

import json

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.windows import state
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.windows import script
from support.windows import CODE
from support.windows_states import raw


def evaluate(machine, code):
    """Run PowerShell beside Sidelab's own functions, and return its last value."""
    sources = [CODE / "Windows.ps1", *sorted(script.FOLDER.glob("*.ps1"))]
    loading = "$ErrorActionPreference = 'Stop'\n" + "".join(f". '{path}'\n" for path in sources)
    status, output, errors = machine.run("-Command", f"{loading}ConvertTo-Json -Depth 5 (& {{ {code} }})")
    assert (status, errors) == (0, b""), errors.decode()
    return json.loads(output)


def test_every_processor_group_counts(install):
    machine = install(groups=[48, 48])
    found = evaluate(
        machine,
        """
        $before = Get-Noise
        $watch = [Diagnostics.Stopwatch]::StartNew()
        Start-Sleep -Milliseconds 200
        $least, $after = $watch.Elapsed.TotalSeconds, (Get-Noise)
        @{
            cpus     = (Get-Shell @{} $env:TMPDIR).Variables -like 'SIDELAB_CPUS=*'
            per_tick = ($after.busy_ticks + $after.idle_ticks - $before.busy_ticks - $before.idle_ticks) / 100 / $least
            unmet    = @(Get-UnmetNeed @{ pin = @(47, 48) } $env:TMPDIR)
        }
        """,
    )
    assert found["cpus"] == ["SIDELAB_CPUS=96"]
    assert found["per_tick"] > 95
    assert [text.split(",")[0] for text in found["unmet"]] == ["it is pinned to CPU 48"]


def test_a_proliants_version_has_its_release(install):
    machine = install(bios="U30", bios_vendor="HPE", bios_release=[2, 4])
    assert machine.call("running_state")["state"]["bios_version"] == "U30 v2.04"
    unknown = raw() | {"bios": [{"Manufacturer": "HPE", "SMBIOSBIOSVersion": "U30"}], "bios_release": [255, 255]}
    assert state.running(unknown)["bios_version"] == "U30"


def test_output_is_read_while_the_thread_pool_has_no_thread_to_spare(machine):
    step = evaluate(
        machine,
        """
        $null = [Threading.ThreadPool]::SetMinThreads(1, 1), [Threading.ThreadPool]::SetMaxThreads(4, 4)
        $forever = [Delegate]::CreateDelegate([Func[bool]], [Threading.ManualResetEvent]::new($false), 'WaitOne')
        1..8 | ForEach-Object { $null = [Threading.Tasks.Task]::Run[bool]($forever) }
        Invoke-Step @{ Folder = $env:TMPDIR; Scratch = $env:TMPDIR; Timeout = 120 } "'x' * 200000" -KeepOutput
        """,
    )
    assert (step.get("failure"), len(step["stdout"].strip())) == (None, 200_000)


@pytest.mark.slow
def test_output_that_may_be_cut_short_gives_no_number(machine):
    shell = "@{ Folder = $env:TMPDIR; Scratch = $env:TMPDIR; Timeout = 120 }"
    escapes = "$null = [Diagnostics.Process]::Start('setsid', 'sleep 600'); Start-Sleep 1; 'tps = 1'"
    step = evaluate(machine, f"Invoke-Step {shell} {{ {escapes} }} -KeepOutput")
    assert step["failure"].startswith("left its output open")
