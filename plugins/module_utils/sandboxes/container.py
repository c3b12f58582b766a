"""A container of the user's image. The agent takes the place of the image's entry point."""

from __future__ import annotations

import contextlib
import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict, cast

from ..errors import HostError
from ..observe import commands
from ..runner import process
from ..runner.job import Job
from . import agent, engines, kit
from .engines import Engine
from .sandbox import Agent, Sandbox, run_agent

# After a boot, the daemon may start later than sshd.
ANSWER_WITHIN_S, ASK_EVERY_S = 120, 1


class ContainerSpec(TypedDict):
    # Either the name of an image that the host has, or the path of an archive from the workload's folder.
    image: str | None
    archive: str | None
    engine: str | None
    options: list[str]


class _Chosen(TypedDict):
    """What all trials use, even if the image's name moves meanwhile."""

    engine: str
    image: str
    # Whether the host got the image from us.
    loaded: bool


def _name_image(image_id: str) -> str:
    return f"image {image_id[:12]}"


class Container(Sandbox):
    kind = agent.CONTAINER

    def __init__(self, job: Job, folder: Path) -> None:
        super().__init__(job, folder)
        self._spec = cast(ContainerSpec, job.sandbox)
        self._chosen_file = self.home / "image.json"
        self._name = f"sidelab-{hashlib.sha256(bytes(folder)).hexdigest()[:12]}"

    @property
    def image_file(self) -> str | None:
        return self._spec["archive"]

    def survey(self) -> dict[str, Any]:
        if (archive := self._spec["archive"]) and archive.startswith("/") and not Path(archive).is_file():
            raise HostError(f"{archive} does not exist", code="missing-file")
        engine = engines.choose(self._spec["engine"], self._spec["image"])
        found: dict[str, Any] = {"docker_starts": engine.list_restarting()} if engine.has_daemon() else {}
        if self._spec["image"] and (image := engine.find_image(self._spec["image"])):
            found["image"] = _name_image(image)
        return found

    def prepare(self) -> None:
        engine = engines.choose(self._spec["engine"], self._spec["image"])
        known = engine.list_images()
        if archive := self._spec["archive"]:
            image = engine.load(self.folder / archive, self.home)
        else:
            image = str(engine.find_image(str(self._spec["image"])))
        chosen: _Chosen = {"engine": engine.name, "image": image, "loaded": bool(archive) and image not in known}
        self._chosen_file.write_text(json.dumps(chosen))
        # A wrong option or architecture must show before the first reboot.
        with self.start():
            pass

    @contextlib.contextmanager
    def start(self) -> Iterator[Agent]:
        chosen = self._read_chosen()
        engine = Engine(chosen["engine"])
        self._await_engine(engine)
        engine.remove_container(self._name)
        program, *arguments = [*kit.build_agent_command(), self.kind]
        command = [
            *(commands.find(engine.name) or engine.name, "run", "--pull=never", *self._spec["options"]),
            *("--rm", "--interactive", f"--name={self._name}", "--log-driver=none", "--no-healthcheck"),
            # `z` lets the container read the kit under SELinux.
            f"--volume={kit.locate(self.folder)}:{kit.MOUNT}:ro,z",
            f"--tmpfs={agent.IN_MEMORY}:exec,mode=1777",
            *(f"--entrypoint={program}", chosen["image"], *arguments),
        ]
        try:
            with run_agent(self.kind, command, self.folder, {}, process.STOP_WITHIN_S) as running:
                running.await_start(self.start_within_s)
                yield running
        finally:
            engine.remove_container(self._name)

    def identify(self, state: Mapping[str, Any]) -> str:
        return _name_image(self._read_chosen()["image"])

    def clean_up(self) -> None:
        if self._chosen_file.exists():
            chosen = self._read_chosen()
            engine = Engine(chosen["engine"])
            engine.remove_container(self._name)
            if chosen["loaded"] and engine.find_image(chosen["image"]):
                engine.ask("rmi", chosen["image"])

    def _read_chosen(self) -> _Chosen:
        return cast(_Chosen, json.loads(self._chosen_file.read_text()))

    def _await_engine(self, engine: Engine) -> None:
        deadline = time.monotonic() + min(self.start_within_s, ANSWER_WITHIN_S)
        while problem := engine.explain_unusable():
            if time.monotonic() > deadline:
                raise HostError(f"could not start its container: {problem}", code="no-engine")
            time.sleep(ASK_EVERY_S)
