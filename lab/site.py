"""A named set of lab hosts, started and removed together."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import containers, guests, image, rack, ssh
from .bmc import fitting

SITES = image.LAB.parent / ".lab"


def up(
    site: str,
    guest_names: Sequence[str] = (),
    container_names: Sequence[str] = (),
    bmcs: Sequence[str] = (),
    racked: Sequence[str] = (),
) -> Path:
    """Start fresh hosts, and return the SSH configuration that reaches them. A guest is NAME or NAME:FLAVOUR."""
    down(site)
    built = image.ensure()
    flavours = {name: flavour for name, _, flavour in (guest.partition(":") for guest in guest_names)}
    disks = {name: image.ensure_flavour(flavour) if flavour else built for name, flavour in flavours.items()}
    folder = SITES / site
    folder.mkdir(parents=True)
    for guest in bmcs:
        fitting.start(guest, folder)
    ports = {
        name: guests.start(name, folder, disk, image.read_hardware(flavours[name])) for name, disk in disks.items()
    }
    ports |= {name: containers.start(name, folder, built) for name in container_names}
    ports |= rack.start(racked, folder, built)
    config = ssh.write_config(folder, built, ports)
    for name in ports:
        ssh.wait_until_up(config, name)
    return config


def down(site: str) -> None:
    folder = SITES / site
    if folder.exists():
        fitting.stop_all(folder)
        guests.stop_all(folder)
        containers.stop_all(folder)
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def running(
    site: str,
    guest_names: Sequence[str] = (),
    container_names: Sequence[str] = (),
    bmcs: Sequence[str] = (),
    racked: Sequence[str] = (),
) -> Iterator[Path]:
    try:
        yield up(site, guest_names, container_names, bmcs, racked)
    finally:
        down(site)
