"""The cached Debian system that guests and containers start from, and the other flavours of guest."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

LAB = Path(__file__).resolve().parent
FLAVOURS = LAB / "flavours"


def flavours() -> list[str]:
    return sorted(recipe.stem for recipe in FLAVOURS.glob("*.sh"))


def ensure() -> Path:
    """Return the folder with disk.qcow2, tree.tar and the login key, building it if need be."""
    return cached(_name_base(), _build_base)


def is_built() -> bool:
    return (find_cache() / _name_base()).exists()


def ensure_flavour(flavour: str) -> Path:
    """Return the folder with a flavour's disk*.qcow2 and, under UEFI, its firmware. The base's key opens it."""
    base, recipe = ensure(), FLAVOURS / f"{flavour}.sh"
    own = re.search(r"^builder=(.+)", recipe.read_text(), re.MULTILINE)
    builder = LAB / (own[1] if own else "build-flavour")

    def build(folder: Path) -> None:
        print(f"Building the lab's {flavour} disk (once; about two minutes) ...", flush=True)
        _as_root(builder, recipe, base, folder)

    # Each build of the base has keys of its own.
    keys = (base / "known_hosts").read_bytes()
    # Only the files that this flavour names, so that a change to another's rebuilds nothing here.
    scripts = [builder, recipe]
    text = "".join(script.read_text() for script in scripts)
    named = [file for file in sorted((FLAVOURS / "files").iterdir()) if file.name in text]
    digest = _digest(*scripts, *named, start=keys)
    return cached(f"{flavour}-{digest}", build)


def read_hardware(flavour: str) -> dict[str, object]:
    """Return how a flavour's machine differs from the usual one. board.py has the keys."""
    described = FLAVOURS / f"{flavour}.json"
    return dict(json.loads(described.read_text())) if described.exists() else {}


def ensure_cloud() -> Path:
    """Return a disk image with cloud-init, for the workload `vm` to boot."""
    recipe = LAB / "build-cloud-image"
    return cached(f"cloud-{_digest(recipe)}", lambda folder: _as_root(recipe, folder)) / "disk.qcow2"


def _name_base() -> str:
    return f"image-{_digest(LAB / 'build-image', *sorted((LAB / 'guest').rglob('*')))}"


def find_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sidelab"


def _digest(*recipe: Path, start: bytes = b"") -> str:
    """An image is named after its recipe, so that a changed recipe builds a new one."""
    digest = hashlib.sha256(start)
    for path in recipe:
        if path.is_file() and path.suffix != ".pyc":
            digest.update(str(path.relative_to(LAB)).encode() + path.read_bytes())
    return digest.hexdigest()[:12]


def cached(name: str, build: Callable[[Path], None]) -> Path:
    cache = find_cache()
    cache.mkdir(parents=True, exist_ok=True)
    image = cache / name
    if not image.exists():
        with (cache / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not image.exists():
                partial = image.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                build(partial)
                partial.rename(image)
    return image


def _build_base(folder: Path) -> None:
    print("Building the lab's Debian image (once; about two minutes) ...", flush=True)
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / "id_ed25519"], check=True)
    _as_root(LAB / "build-image", folder)


def _as_root(*command: Path) -> None:
    subprocess.run([*([] if os.geteuid() == 0 else ["sudo"]), *command], check=True)
