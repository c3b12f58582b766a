"""Docker and Podman, through the commands that they share."""

from __future__ import annotations

import contextlib
import io
import json
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import IO, NamedTuple

from ..errors import HostError
from ..observe import commands

PODMAN, DOCKER = "podman", "docker"
# Podman comes first, because it needs no service in a weakened boot.
ENGINES = (PODMAN, DOCKER)
# Besides the manifest, these files of an archive hold an image's names.
_NAMING_FILES = ("repositories", "index.json", "oci-layout")


class Engine(NamedTuple):
    name: str

    def ask(self, *arguments: str) -> str:
        return commands.read_output(self.name, *arguments).strip()

    def explain_unusable(self) -> str | None:
        try:
            self.ask("ps", "--quiet")
        except HostError as error:
            said = str(error).splitlines()[-1][:300].rstrip(".")
            denied = "permission denied" in said.lower()
            return f"the login may not use {self.name}. Give the workload user: root" if denied else said
        return None

    def find_image(self, name: str) -> str | None:
        """Return the id of an image that the host has. Nothing is pulled."""
        try:
            return self.ask("image", "inspect", "--format", "{{.Id}}", name).removeprefix("sha256:")
        except HostError:
            return None

    def list_images(self) -> set[str]:
        return {each.removeprefix("sha256:") for each in self.ask("images", "--all", "--quiet", "--no-trunc").split()}

    def has_daemon(self) -> bool:
        # The command `docker` may be a script that runs Podman.
        return self.name == DOCKER and PODMAN not in self.ask("--version").lower()

    def list_restarting(self) -> list[str]:
        """Name the containers that the daemon starts at boot."""
        ids = self.ask("ps", "--all", "--quiet").split()
        try:
            found = json.loads(self.ask("container", "inspect", *ids)) if ids else []
        except HostError as error:
            if "no such" not in str(error).lower():
                raise
            return self.list_restarting()  # one has just been removed
        names = []
        for each in found:
            policy = each["HostConfig"]["RestartPolicy"]["Name"]
            service = (each["Config"]["Labels"] or {}).get("com.docker.swarm.service.name")
            if policy == "always" or (each["State"]["Running"] and (service or policy not in ("", "no"))):
                names.append(service or each["Name"].lstrip("/"))
        return sorted(set(names))

    def remove_container(self, name: str) -> None:
        if not self.ask("ps", "--all", "--quiet", "--filter", f"name={name}"):
            return
        with contextlib.suppress(HostError):  # it may be ending by itself
            self.ask("kill", name)
        with contextlib.suppress(HostError):
            self.ask("rm", "--force", "--volumes", name)
        if self.ask("ps", "--quiet", "--filter", f"name={name}"):
            raise HostError(f"left its container running: {self.name} cannot remove {name}", code="container-left")

    def load(self, archive: Path, scratch: Path) -> str:
        """Load the image of an archive, and return its id. It gets no name, so no name of the host's own moves."""
        with tempfile.NamedTemporaryFile(dir=scratch, suffix=".tar") as unnamed:
            _remove_names(archive, unnamed)
            unnamed.flush()
            # It takes as long as the image is large, so the usual time limit does not fit.
            command = [commands.find(self.name) or self.name, "load", "--quiet", "--input", unnamed.name]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        loaded = re.search(r"[0-9a-f]{64}", done.stdout)
        if done.returncode or not loaded:
            said = "".join(done.stderr.strip().splitlines()[-1:])[:300]
            raise HostError(f"cannot load its image: {said}", code="bad-archive")
        return loaded[0]


def choose(wanted: str | None, image: str | None) -> Engine:
    """Return the first engine that answers, and that has the image if one is named."""
    installed = [Engine(name) for name in ([wanted] if wanted else ENGINES) if commands.find(name)]
    if not installed:
        raise HostError(f"{wanted or 'docker or podman'} is not installed. Install it", code="no-engine")
    problems, lacking = [], []
    for engine in installed:
        if problem := engine.explain_unusable():
            problems.append(problem)
        elif image and not engine.find_image(image):
            lacking.append(engine.name)
        else:
            return engine
    if lacking:
        problems.append(f"there is no image {image} in {' or '.join(lacking)}. Pull it first, or send it as an archive")
    raise HostError("; ".join(problems), code="no-engine")


def _remove_names(archive: Path, target: IO[bytes]) -> None:
    images = []
    try:
        with tarfile.open(archive, "r|*") as old, tarfile.open(fileobj=target, mode="w|") as new:
            for member in old:
                name = member.name.removeprefix("./")
                content = old.extractfile(member) if member.isfile() else None
                if name == "manifest.json" and content:
                    images = [{**image, "RepoTags": []} for image in json.load(content)]
                    content = io.BytesIO(json.dumps(images).encode())
                    member.size = len(content.getvalue())
                if name not in _NAMING_FILES:
                    new.addfile(member, content)
    except (tarfile.TarError, ValueError, TypeError, EOFError):
        images = []
    if len(images) != 1:
        raise HostError(
            f"cannot load {archive.name}, which does not hold exactly one image. "
            "Make it with docker save or podman save, and compress it with gzip or xz, or not at all",
            code="bad-archive",
        )
