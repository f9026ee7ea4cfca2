"""Reports from stored tables."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from precision.report import style
from precision.report.page import Page
from precision.report.text import markdown_table
from precision.study.script import find
from precision.study.store import FINDINGS, read_record, read_table, stored_studies, table_paths


def build(names: Sequence[str], data: Path, out: Path, jobs: int) -> list[Path]:
    """Write a page for each study."""
    written = []
    for script in map(find, names or stored_studies(data)):
        paths, record = table_paths(script.name, data), read_record(data / script.name / FINDINGS)
        findings = read_table(paths["findings"])
        page = Page(
            findings,
            record.parameters,
            {c: u for p in paths.values() for c, u in read_record(p).units.items()},
        )
        folder = out / script.name
        folder.mkdir(parents=True, exist_ok=True)
        with style.theme():
            tables = {name: partial(read_table, path) for name, path in paths.items()}
            script.call("report", record.parameters | {"page": page}, tables)
            for name, figure in page.figures.items():
                (folder / f"{name}.png").write_bytes(style.png(figure))
        blocks = [
            f"# {record.question}",
            page.summary,
            *page.blocks,
            "## Method",
            record.method,
            markdown_table(findings),
        ]
        (folder / "README.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
        written.append(folder / "README.md")
    return written
