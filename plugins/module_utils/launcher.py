"""Run one operation from a copy of the host code that stays on the host for its turn.

An Ansible module unpacks and compiles itself at every call, and needs free disk space for that. This file is
passed to `python -c`, and reads its request from standard input.
"""

from __future__ import annotations

import gc
import json
import os
import sys

PACKAGE = "sidelab_host"
MARK = "sidelab-result "
# Loading modules is most of a call's time on a slow host. The standard library loads these, and we seldom use them.
SELDOM_USED = ("bz2", "inspect", "ipaddress", "locale", "lzma")
# Not for workloads: once they have switched user, Python's own files may be out of reach.
SELDOM_USED_BY = {"boot_entry": ("shutil", "subprocess", "tempfile")}


def load_on_first_use(name: str) -> None:
    """importlib's LazyLoader loads a module at the next `import` of it."""
    stand_in = type(sys)(name)

    def load(attribute: str) -> object:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(__import__(name), attribute)

    vars(stand_in)["__getattr__"] = load
    sys.modules.setdefault(name, stand_in)


def install(folder: str, packed: str) -> None:
    import base64
    import io
    import shutil
    import zipfile

    shutil.rmtree(folder, ignore_errors=True)
    zipfile.ZipFile(io.BytesIO(base64.b64decode(packed))).extractall(f"{folder}/{PACKAGE}")


def main() -> None:
    request = json.loads(sys.stdin.buffer.read())
    home, folder = request["home"], f"{request['home']}/{request['version']}"
    if "code" in request:
        os.makedirs(home, 0o700, exist_ok=True)
    found = os.lstat(home)
    # Anyone can create names under /var/tmp.
    if found.st_uid != os.geteuid() or found.st_mode & 0o077:
        sys.exit(f"{home} is not a private folder")
    if "code" in request:
        install(folder, request["code"])
    sys.path.insert(0, folder)
    for name in (*SELDOM_USED, *SELDOM_USED_BY.get(request["operation"], ())):
        load_on_first_use(name)
    gc.disable()
    operations = __import__(f"{PACKAGE}.operations", fromlist=[request["operation"]])
    gc.freeze()
    gc.enable()
    result = operations.outcome(getattr(operations, request["operation"]).run, request["arguments"], False)
    print(f"\n{MARK}{json.dumps(result)}", flush=True)
    # Tearing the interpreter down would only keep the controller waiting.
    os._exit(0)


if __name__ == "__main__":
    main()
