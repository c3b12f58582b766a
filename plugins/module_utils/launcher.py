"""Run one operation from a copy of the host code that stays on the host for its session.

An Ansible module unpacks and compiles itself at every call, and needs free disk space for that. This file is passed
to `python -c`. Standard input has a line with the packed code, or an empty one, and then the operation's arguments.
"""

import importlib
import json
import os
import sys

PACKAGE = "sidelab_host"
MARK = "sidelab-result "


def install(folder: str, packed: bytes) -> None:
    import base64
    import io
    import shutil
    import zipfile

    shutil.rmtree(folder, ignore_errors=True)
    zipfile.ZipFile(io.BytesIO(base64.b64decode(packed))).extractall(f"{folder}/{PACKAGE}")


def main(home: str, version: str, operation: str) -> None:
    folder, packed = f"{home}/{version}", sys.stdin.buffer.readline().strip()
    request = sys.stdin.buffer.read()
    if packed:
        os.makedirs(home, 0o700, exist_ok=True)
    found = os.lstat(home)
    # Anyone can create names under /var/tmp.
    if found.st_uid != os.geteuid() or found.st_mode & 0o077:
        sys.exit(f"{home} is not a private folder")
    if packed:
        install(folder, packed)
    sys.path.insert(0, folder)
    result = importlib.import_module(f"{PACKAGE}.operations").perform(operation, json.loads(request), False)
    print(f"\n{MARK}{json.dumps(result)}", flush=True)
    # Tearing the interpreter down would only keep the controller waiting.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
