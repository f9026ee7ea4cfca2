"""What is folded away: the worst pixel taken apart, and the tables of its operations."""

from collections.abc import Iterator
from dataclasses import replace

from precision.analysis.explaining.explain import Explanation
from precision.analysis.explaining.operations import Explained, ExplainedOperation
from precision.report.html.markup import Markup, folded, table, tag
from precision.report.terminal import explanation as words
from precision.report.terminal.depth import fight_text
from precision.verdict import STAGES, Fight

MOST_OPERATIONS = 500  # rows of a table; a long shader has tens of thousands


def fight_details(fight: Fight) -> Markup:
    """A fight is lost by the difference of two depths, so neither's own error is told."""
    stages = {**STAGES, "buffer": "storing the depths in the buffer"}
    rows = [(stage, stages.get(stage, ""), words.signed(x)) for stage, x in (fight.budget or {}).items() if x]
    changes = table(("stage", "what it is", "changes the lead by"), rows, range(2, 3)) if rows else None
    return folded(f"The fight at pixel {fight.x},{fight.y}", tag("p", f"{fight_text(fight)}."), changes)


def explained_details(title: str, e: Explained) -> Markup:
    """The cause is left out, since the page has given it."""
    if isinstance(e, Explanation) and e.coverage and not e.faults:  # its value is beside the point
        return folded(title, *(tag("p", sentence) for sentence in words.findings(replace(e, cause=None))))
    return folded(title, *_explained(replace(e, cause=None)))


def _explained(e: Explained) -> Iterator[Markup]:
    def listed(operations: list[ExplainedOperation]) -> Markup:
        rows = ([*row[:5], tag("code", row[5]), *row[6:]] for row in map(words.operation_row, operations))
        return table(words.OPERATION_HEADER, rows, range(4))

    yield from (tag("p", sentence) for sentence in (words.figures(e), *words.findings(e)))
    if isinstance(e, Explanation) and (accounts := words.account_rows(e)):
        rows = ([*row, STAGES.get(row[0], "")] for row in accounts)
        yield table((*words.ACCOUNT_HEADER, "what it is"), rows, range(1, 4))
    caption, leading = words.leading(e)
    if leading:
        yield from (tag("p", f"{caption}:"), listed(leading), tag("p", words.SUMS, class_="aside"))
    for caption, sentences in words.remarks(e, leading).items():
        yield from (tag("h3", caption), tag("ul", *(tag("li", sentence) for sentence in sentences)))
    if e.operations[len(leading) :]:
        title = (
            f"The first {MOST_OPERATIONS} operations" if e.operations[MOST_OPERATIONS:] else "Every operation"
        )
        yield folded(title, listed(e.operations[:MOST_OPERATIONS]))
