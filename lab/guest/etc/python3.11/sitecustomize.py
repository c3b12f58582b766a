"""Keep what Python compiles from Ansible's zipped modules: under emulation that is most of a task's time."""

import marshal
import os
import zipimport
from _imp import _fix_co_filename, source_hash

compile_source = zipimport._compile_source


def compile_once(path, source):
    cached = f"/var/tmp/compiled-{os.geteuid()}-{source_hash(0, source).hex()}"
    try:
        with open(cached, "rb") as file:
            code = marshal.loads(file.read())
    except (OSError, EOFError, ValueError):
        code = compile_source(path, source)
        with open(cached, "wb") as file:
            marshal.dump(code, file)
    _fix_co_filename(code, path)
    return code


zipimport._compile_source = compile_once
