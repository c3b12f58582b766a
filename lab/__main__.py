"""Start, remove and demonstrate the lab."""

import argparse
import re

from . import first_run, image, site
from .bmc.firmware import QUIRKS


def demo() -> int:
    with site.running("demo", ["guest1", "guest2"]):
        return first_run.play_on_guests(first_run.CHECKOUT, "inventory.yml")


def plain_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w-]*", text):
        raise argparse.ArgumentTypeError("use letters, digits, - and _")
    return text


def guest(text: str) -> str:
    name, _, flavour = text.partition(":")
    plain_name(name)
    if flavour and flavour not in image.flavours():
        raise argparse.ArgumentTypeError(f"the flavours are {', '.join(image.flavours())}")
    return text


def bmc(text: str) -> str:
    name, _, quirks = text.partition(":")
    plain_name(name)
    if quirks and set(quirks.split(",")) - QUIRKS.keys():
        raise argparse.ArgumentTypeError(f"the quirks are {', '.join(QUIRKS)}")
    return text


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m lab", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="run the main job on two guests")
    commands.add_parser("first-run", help="run the main job, and add a guest if there was nothing to compare")
    start = commands.add_parser("up", help="start hosts and print the path of their SSH configuration")
    start.add_argument("site", type=plain_name)
    start.add_argument("--guests", nargs="*", default=[], type=guest, metavar="NAME[:FLAVOUR]")
    start.add_argument("--containers", nargs="*", default=[], type=plain_name)
    start.add_argument("--racked", nargs="*", default=[], type=plain_name, help="hosts whose boots are simulated")
    start.add_argument("--bmc", nargs="*", default=[], type=bmc, metavar="GUEST[:QUIRK,...]", help="give guests a BMC")
    commands.add_parser("down", help="remove a site's hosts").add_argument("site", type=plain_name)
    arguments = parser.parse_args()
    if arguments.command == "demo":
        return demo()
    if arguments.command == "first-run":
        return first_run.run()
    if arguments.command == "up":
        print(site.up(arguments.site, arguments.guests, arguments.containers, arguments.bmc, arguments.racked))
    else:
        site.down(arguments.site)
    return 0


raise SystemExit(main())
