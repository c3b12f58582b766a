"""A container image that has one static program, and neither a shell nor Python."""

import subprocess
from contextlib import contextmanager

from .project import CHECKOUT

# These also work where Podman cannot have its usual network, limits or runtime.
PODMAN_SETTINGS = """
[containers]
netns = "none"
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
"""


def run(*command, check=True):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0 or not check, done.stderr
    return done.stdout.strip()


def pack_tree(folder):
    (folder / "tree/app").mkdir(parents=True)
    run("gcc", "-static", "-o", folder / "tree/app/tells", CHECKOUT / "tests/integration/workloads/mocks/tells.c")
    run("tar", "-C", folder / "tree", "--mode=755", "-cf", folder / "tree.tar", ".")
    return folder / "tree.tar"


@contextmanager
def imported(engine, tree, name, flavour="salt"):
    changes = ["USER 1234", "WORKDIR /app", f"ENV FLAVOUR={flavour}", 'ENTRYPOINT ["/absent"]']
    run(engine, "import", *(f"--change={change}" for change in changes), tree, name)
    image = run(engine, "image", "inspect", "--format={{.Id}}", name).removeprefix("sha256:")
    try:
        yield image
    finally:
        run(engine, "rmi", "--force", image, check=False)


def list_containers(engine, image):
    return run(engine, "ps", "--all", "--quiet", f"--filter=ancestor={image}").split()
