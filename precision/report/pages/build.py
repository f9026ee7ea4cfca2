"""Making each study's page from its stored tables, and then the gallery."""

import json
import keyword
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from precision.errors import InputError, unknown
from precision.files import FIGURE, REPORT, atomically, check_output
from precision.progress import Task, progress, say, watching
from precision.report.figures import style
from precision.report.pages.default import default_report
from precision.report.pages.gallery import Card, read_card, write_gallery, write_page
from precision.report.pages.markdown import escape, markdown_table
from precision.report.pages.page import Page
from precision.report.wording import readable
from precision.study import workers
from precision.study.parameters import show
from precision.study.script import Script, ScriptError, built_in, find
from precision.study.store import (
    Record,
    command,
    read_record,
    read_table,
    row_count,
    stored_studies,
    table_paths,
)

LEFT_OUT = (
    "> Sentences that this run does not bear out are left out. Every figure is under [Findings](#findings)."
)
PAGES_PER_WORKER = 3  # starting a worker costs about as much as drawing a page or two


@dataclass(frozen=True)
class Request:
    """One page to draw. `script` is the path of a user's script, if they named one."""

    name: str
    script: str | None
    data: Path
    out: Path


def build(
    names: Sequence[str], data: Path, out: Path, jobs: int | None = None
) -> dict[str, Path | InputError]:
    """What `precision report` does. Returns each study's page, or what stopped it; the others go on."""
    stored = stored_studies(data)
    if not names and not stored:
        out_option = () if data == Path("data") else ("--out", data)
        raise InputError(f"no study's tables are in {data}; run `{command('run', *out_option)}` first")
    requests = list(
        {r.name: r for r in (_request(name, stored, data, out) for name in names or stored)}.values()
    )
    check_output(out / "README.md", REPORT)
    jobs = min(jobs or min(os.cpu_count() or 1, len(requests) // PAGES_PER_WORKER), workers.MOST_JOBS)
    pages: dict[str, Path | InputError] = {}
    drawn = workers.outcomes(draw, iter(requests), min(jobs, len(requests)))
    with watching(in_logs=True), progress(Task("pages", len(requests))) as task, closing(drawn):
        for request, page in drawn:
            pages[request.name] = (
                InputError(f"{request.name}: {page}") if isinstance(page, workers.WorkerDied) else page
            )
            task.advance(request.name)
    if any(isinstance(page, Path) for page in pages.values()):
        write_gallery(out)
    return {request.name: pages[request.name] for request in requests}


def _request(name: str, stored: Sequence[str], data: Path, out: Path) -> Request:
    if name.lower().endswith(".py") and Path(name).is_file():
        return Request(find(name).name, name, data, out)
    known, stem = dict.fromkeys([*stored, *built_in()]), Path(name).name.removesuffix(".py")
    for spelling in (stem, stem.lower().replace("-", "_")):
        if spelling in known:
            return Request(spelling, None, data, out)
    raise unknown("study", name, known)


def draw(request: Request) -> Path:
    """Write one page and its figures, and remove the figures that its last version had and this one lacks."""
    path = request.out / request.name / "README.md"
    check_output(path, REPORT)
    paths = table_paths(request.name, request.data)
    record, findings = read_record(paths["findings"]), read_table(paths["findings"])
    own = request.script or (request.name if record.built_in and request.name in built_in() else None)
    script = find(own) if own else None
    with style.theme():
        page, pictures = _compose(script, record, findings, paths)
    question, method = script.question_and_method if script else (record.question, record.method)
    changes = ", ".join(escape(f"{name}={show(record.parameters[name])}") for name in record.changed)
    answer = f"{page.summary or _plain_figures(page, findings)} {page.fault_note}".strip()
    card = Card(
        question=question, answer=answer, changes=changes, figures=list(pictures), signed=True, **page.listing
    )
    blocks = [
        f"# {escape(question)}",
        changes
        and f"> Run with {changes}. The numbers are this run's; any prose was written for the defaults.",
        LEFT_OUT if page.left_out else "",
        answer,
        *page.blocks,
        *(["## What to do", "\n".join(f"- {rule}" for rule in page.rules)] if page.rules else []),
        *_appendix(method, record, _findings_blocks(page, findings), paths),
    ]
    _write(path, blocks, card, pictures)
    return path


def _write(path: Path, blocks: list[str], card: Card, pictures: Mapping[str, bytes]) -> None:
    before = read_card(path)
    earlier = {Path(name).name for name in before.figures} if before else set()
    unsigned = earlier if before and not before.signed else set()
    for name in pictures.keys() - unsigned:
        check_output(path.with_name(name), FIGURE)
    for name, content in pictures.items():
        with atomically(path.with_name(name)) as file:
            file.write(content)
    write_page(path, blocks, card)
    for name in earlier - pictures.keys():
        if name in unsigned or FIGURE.wrote(path.with_name(name)):
            path.with_name(name).unlink(missing_ok=True)


def _compose(
    script: Script | None, record: Record, findings: pd.DataFrame, paths: Mapping[str, Path]
) -> tuple[Page, dict[str, bytes]]:
    """The script's own page where there is one, or else the default; and its figures as PNG files."""
    units = {column: unit for path in paths.values() for column, unit in read_record(path).units.items()}
    if script and script.has("report"):
        page = Page(findings, record.parameters, units | script.units)
        page.absent = "(not measured)" if record.changed else None
        tables = {name: partial(read_table, path) for name, path in paths.items()}
        try:
            with script.running("in report"):
                script.call("report", record.parameters | {"page": page}, tables)
                return page, _pictures(page)
        except ScriptError as error:
            if not record.changed:
                raise
            say(f"{record.study}: drawing the default page, since its own needs other parameters: {error}")
    elif record.has_report and not script:
        remedy = command("report", f"{record.study}.py")
        say(f"{record.study}: this is the default page; `{remedy}` draws the script's own")
    page = Page(findings, record.parameters, units)
    default_report(page, paths)
    return page, _pictures(page)


def _pictures(page: Page) -> dict[str, bytes]:
    return {f"{name}.png": style.png(figure) for name, figure in page.figures.items()}


def _plain_figures(page: Page, findings: pd.DataFrame) -> str:
    """The first findings that have a value, for a page that gives no answer or whose answer does not hold."""
    gave_way = "answer" in page.left_out
    shown = findings.dropna(subset="value").head(3 if gave_way else 1).itertuples()
    figures = "; ".join(escape(f"{f.statement}: {readable(f.value)} {f.unit}") for f in shown)
    if gave_way:
        return f"This run does not bear out the usual answer. Its first findings are {figures or 'all NaN'}."
    return figures and f"{figures}."


def _findings_blocks(page: Page, findings: pd.DataFrame) -> list[str]:
    """The findings, with a number type's faults beside each one that names that type."""

    def faults_beside(words: str) -> str:
        named = re.split(r"[\s_,;()]", words)
        return "; ".join(f"{n}: {faults}" for n, faults in page.type_faults.items() if n in named)

    if findings.empty:
        return []
    if any(faults := [faults_beside(f"{f.id} {f.statement}") for f in findings.itertuples()]):
        findings = findings.assign(**{"faults behind the answer": faults})
    return ["## Findings", page.fault_note, markdown_table(findings)]


def _appendix(method: str, record: Record, findings: list[str], paths: Mapping[str, Path]) -> list[str]:
    blocks = ["## Method", method] if method or record.parameters else []
    if record.parameters:
        settings = [(name, show(value).replace(",", ", ")) for name, value in record.parameters.items()]
        blocks.append(markdown_table(pd.DataFrame(settings, columns=["parameter", "value"])))
    blocks += findings
    loads = [_load_line(path) for path in paths.values()]
    return [*blocks, "## The tables", "\n".join(["```python", "import pandas as pd", "", *loads, "```"])]


def _load_line(path: Path) -> str:
    name = path.stem.replace("-", "_")
    variable = name if name.isidentifier() and not keyword.iskeyword(name) else f"table_{name}"
    # Outside the working folder, start at the data folder's name: a page holds nothing of the machine.
    whole, here = path.resolve(), Path.cwd().resolve()
    parts = whole.relative_to(here).parts if whole.is_relative_to(here) else whole.parts[-3:]
    file = json.dumps("/".join(parts), ensure_ascii=False)
    return f"{variable} = pd.read_parquet({file})  # rows: {row_count(path):,}"
