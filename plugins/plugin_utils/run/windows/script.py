"""The PowerShell that goes to a host. Nothing that a user or a host wrote is ever part of it."""

import base64
from functools import cache
from pathlib import Path

from ....module_utils import watchdog
from .. import rebooting

FOLDER = Path(__file__).parents[3] / "module_utils/windows"
# With a delay, the command returns before the connection goes, and programs cannot hold the restart up.
REBOOT = "shutdown.exe /r /t 2 /d p:0:0 /c Sidelab; exit $LASTEXITCODE"
# Without SupportsShouldProcess, win_powershell would skip a survey in check mode.
_ENTRY = """\
[CmdletBinding(SupportsShouldProcess)]
param([string]$Request, [securestring]$Secrets)
$ErrorActionPreference, $ProgressPreference, $WhatIfPreference = 'Stop', 'SilentlyContinue', $false
$script:Code = {{
{code}
}}
. $script:Code
$Ansible.Result = [string](Invoke-Request $Request $Secrets)
"""


def build_arguments(request: str, secrets: str | None) -> dict[str, object]:
    """Return the arguments of ansible.windows.win_powershell, which keeps sensitive parameters out of logs."""
    sensitive = {"sensitive_parameters": [{"name": "Secrets", "value": secrets}]} if secrets else {}
    return {"script": _whole(), "parameters": {"Request": request}, "error_action": "stop", **sensitive}


@cache
def _whole() -> str:
    return _ENTRY.format(code="\n".join(map(_code, sorted(FOLDER.glob("*.ps1")))))


@cache
def read_boot_id() -> str:
    return f"$ErrorActionPreference = 'Stop'\n$script:Native = $null\n{_code(FOLDER / 'native.ps1')}\nGet-BootId"


def translate_command(command: str, over_ssh: bool) -> str:
    """Return the Windows version of one of a reboot's two commands. WinRM and PSRP take PowerShell as it is."""
    own = {rebooting.READ_BOOT_ID: read_boot_id(), watchdog.REBOOT: REBOOT}[command]
    return encode_command(own) if over_ssh else own


def encode_command(script: str) -> str:
    """Encode a script so that it runs over SSH, whether the host's shell is cmd.exe or PowerShell."""
    encoded = base64.b64encode(script.encode("utf-16-le")).decode()
    return f"PowerShell -NoProfile -NonInteractive -ExecutionPolicy Unrestricted -EncodedCommand {encoded}"


def _code(path: Path) -> str:
    """Read a script without comments and indents: cmd.exe takes 8,191 characters, and WinRM is slow."""
    lines = (line.strip() for line in path.read_text("ascii").splitlines())
    return "\n".join(line for line in lines if line and not line.startswith("#"))
