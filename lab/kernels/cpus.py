"""The CPUs of cpus.yml."""

from dataclasses import dataclass
from pathlib import Path

import yaml


@dataclass(frozen=True)
class Cpu:
    # As Debian names it.
    architecture: str
    # QEMU's -cpu.
    model: str

    @property
    def machine(self) -> str:
        """As uname -m and QEMU name the architecture."""
        return {"amd64": "x86_64", "arm64": "aarch64"}[self.architecture]


def _read_cpus() -> dict[str, Cpu]:
    data = yaml.safe_load(Path(__file__).with_name("cpus.yml").read_text())
    found = {}
    for name, row in data["cpus"].items():
        base = data["bases"][row["base"]].replace(" ", "")
        if row.get("guest"):
            base = base.replace("-hypervisor", "+hypervisor")
        model = ",".join(filter(None, [base, row.get("more")]))
        found[name] = Cpu("arm64" if row["base"] == "arm" else "amd64", model)
    return found


CPUS = _read_cpus()
