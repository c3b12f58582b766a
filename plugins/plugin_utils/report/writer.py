"""Write a report's files. Both the role and the command use this."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..common import prometheus
from ..common.errors import InputError
from ..results.evidence import inputs
from ..results.samples.hints import Hints
from ..results.samples.writing import write_samples
from ..settings.questions import Questions
from ..store.run_folder import RunFolder
from . import data_files, markdown, metrics, page, printout, terminal
from .answers.gate import render_junit
from .content import Content, compose
from .plots import all_plots
from .plots.canvas import FILE_PREFIX
from .summary import page as summary_page
from .summary.model import Summary
from .summary.pools import summarise

FILES = (
    "report.html",
    summary_page.FILE,
    "report.md",
    markdown.HOSTS_FILE,
    "samples.csv",
    "overhead.csv",
    "overhead.json",
    "gate.xml",
    prometheus.FILE,
    "plots",
)
# This file lists what the last report wrote. The next report may replace only those files.
MANIFEST = ".sidelab-report"


@dataclass(frozen=True)
class Request:
    sources: Sequence[Path]
    out: Path
    # The overrides win over the questions stored with a run, and those win over the defaults.
    overrides: Questions | None = None
    defaults: Questions | None = None
    hints: Hints | None = None
    title: str = ""


@dataclass(frozen=True)
class Written:
    content: Content
    summary: Summary
    path: Path

    def printout(self, full: bool = False, full_command: str = "") -> str:
        """`full_command` says how to get the full printout. By default, the report's folder is taken to be a run."""
        width = terminal.find_width()
        full_command = full_command or shlex.join(["sidelab", "report", os.path.relpath(self.path.parent), "--full"])
        text = (
            printout.render_full(self.content, width)
            if full
            else printout.render_screen(self.content, self.summary, width, full_command)
        )
        return f"{text}\nSummary: {self.path.with_name(summary_page.FILE)}\nReport: {self.path}"


def write(request: Request) -> Written:
    input_files = _check_destination(request)
    dataset = inputs.load(request.sources, request.hints)
    content = compose(dataset, request.overrides, request.defaults, request.hints)
    summary = summarise(content)
    request.out.mkdir(parents=True, exist_ok=True)
    # Write to a temporary folder first, so that a failure leaves the earlier report intact.
    with tempfile.TemporaryDirectory(dir=request.out, prefix=".report-") as scratch:
        draft = Path(scratch)
        _write_files(content, summary, request.title, draft)
        ours = [name for name in FILES if name not in input_files]
        (request.out / MANIFEST).write_text("\n".join(ours) + "\n")
        for name in ours:
            _move(draft / name, request.out / name)
    return Written(content, summary, request.out.resolve() / "report.html")


def _write_files(content: Content, summary: Summary, title: str, folder: Path) -> None:
    data_files.write(content, folder)
    (folder / prometheus.FILE).write_bytes(metrics.render_run(content))
    write_samples(content.dataset.samples, folder / "samples.csv")
    if content.answers.gate:
        (folder / "gate.xml").write_bytes(render_junit(content.answers.gate))
    plots = all_plots.draw(content.analysis)
    plots.write(folder / "plots")
    pages = {
        "report.html": page.render(content, summary, plots, title),
        summary_page.FILE: summary_page.render([summary], title),
    }
    for name, text in (markdown.render(content, summary, title) | pages).items():
        # The title comes from a file's name, which need not be valid UTF-8.
        (folder / name).write_text(text, encoding="utf-8", errors="replace")


def _check_destination(request: Request) -> set[str]:
    """Refuse to overwrite files that are not from an earlier report. Return the names of inputs in that folder."""
    out = request.out
    sources = {source.resolve() for source in request.sources}
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder with --out", code="not-a-folder")
    if RunFolder(out).exists():
        if not sources & {out.resolve(), (out / "run.json").resolve()} or len(sources) > 1:
            raise InputError(
                f"{out} is a run, and holds its own report only. Name another folder with --out", code="other-run"
            )
        return set()
    input_files = {name for name in FILES if (out / name).resolve() in sources}
    ours = (out / MANIFEST).read_text().split() if (out / MANIFEST).exists() else []
    if foreign := [name for name in FILES if name not in (*input_files, *ours) and (out / name).exists()]:
        raise InputError(
            f"{out / foreign[0]} exists and is not from a report. Name another folder with --out", code="file-exists"
        )
    return input_files


def _move(draft: Path, target: Path) -> None:
    if draft.is_dir():
        target.mkdir(exist_ok=True)
        for stale in target.glob(f"{FILE_PREFIX}*"):
            stale.unlink(missing_ok=True)
        shutil.copytree(draft, target, dirs_exist_ok=True)
    elif draft.exists():
        os.replace(draft, target)
    elif target.is_file():
        target.unlink()
