"""The manual's pages, and the examples, as a reader takes them."""

import hashlib
import re

from markdown_it import MarkdownIt

from .hosts import write_tree
from .project import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md")), CHECKOUT / "examples/README.md"]
EXAMPLES = sorted(CHECKOUT.glob("examples/*.yml"))


def blocks(page, language):
    """Each block of code, with the heading above it."""
    heading, tokens = "", MarkdownIt().parse(page.read_text())
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = tokens[at + 1].content
        elif token.type == "fence" and token.info == language:
            yield heading, token.content


def bring_files(project, example):
    """Stand-ins for the files that an example's user must bring. Return the variables with their checksums."""
    text = example.read_text()
    write_tree(project.path, {name: name for name in re.findall(r"files/[\w.]+", text)})
    checked = re.findall(r'(files/[\w.]+), (sha\d+): "{{ (\w+) }}"', text)
    return {variable: hashlib.new(kind, name.encode()).hexdigest() for name, kind, variable in checked}


def plan(project, example, hosts, own_paths=()):
    """With the command at the example's top. `own_paths` has pairs of a path on the host, and ours for it."""
    text = example.read_text()
    (command,) = re.findall(r"^#\s+ansible-playbook run-matrix.yml (.+)", text, re.MULTILINE)
    for theirs, ours in own_paths:
        text = text.replace(theirs, str(ours))
    write_tree(project.path, {f"examples/{example.name}": text})
    checksums = bring_files(project, example)
    done = project.play({name: own | checksums for name, own in hosts.items()}, *command.split(), work_dir=None)
    assert (done.returncode, "WARNING" in done.stdout) == (0, False), done.stdout
    return done.stdout
