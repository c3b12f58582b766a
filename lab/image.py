"""The cached Debian system that guests and containers start from."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

LAB = Path(__file__).resolve().parent


def recipe_digest() -> str:
    """Name the image after its recipe, so that a changed recipe builds a new one."""
    digest = hashlib.sha256()
    for path in [LAB / "build-image", *sorted((LAB / "guest").rglob("*"))]:
        if path.is_file() and path.suffix != ".pyc":
            digest.update(str(path.relative_to(LAB)).encode() + path.read_bytes())
    return digest.hexdigest()[:12]


def ensure() -> Path:
    """Return the folder with disk.qcow2, tree.tar and the login key, building it if need be."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sidelab"
    cache.mkdir(parents=True, exist_ok=True)
    image = cache / f"image-{recipe_digest()}"
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not image.exists():
            _build(image)
    return image


def _build(image: Path) -> None:
    print("Building the lab's Debian image (once; about two minutes) ...", flush=True)
    partial = image.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", partial / "id_ed25519"], check=True)
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    subprocess.run([*as_root, LAB / "build-image", partial], check=True)
    partial.rename(image)
