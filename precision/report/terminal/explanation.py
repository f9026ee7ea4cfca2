"""An explained pixel in words. The terminal and the page share them."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import PurePath
from typing import TypeVar

from precision.analysis.explaining.explain import Explanation
from precision.analysis.explaining.operations import Explained, ExplainedOperation, KernelExplanation
from precision.analysis.explaining.pixel import Mip, SamplePlace
from precision.measuring import Sample
from precision.printing import printable
from precision.report.terminal.depth import fight_text
from precision.report.terminal.summary import budget_text
from precision.report.terminal.text import Block, listed, ulps_text, wrapped
from precision.verdict import DECIDERS, STAGES, count, slide_text

E = TypeVar("E", bound=Explained)

LISTED, CANCELLATIONS = 8, 2  # operations shown unless all are asked for
LINES, OUTPUTS = 60, 12  # of a short answer, and the most that it looks into at a pixel
WRONG_HITS = (
    "The triangle truly covers {}, but it was not drawn",
    "The triangle does not truly cover {}, but it was drawn",
    "Several pieces of the clipped triangle drew {}, and the last is explained",
)
STATES = {"missed": "is not drawn", "extra": "is drawn outside its triangle", "double": "is drawn twice"}
STATES["unsettled"] = "has a truth that could not be settled"
SUMS = "An operation's effect is its own rounding times the result's derivative with respect to it."
ROUGH = (
    "The operations' effects miss much of the error: they hold only for small errors, and across no branch."
)
ACCOUNT_HEADER = ("stage", "error", "effects", "remainder")
OPERATION_HEADER = ("#", "effect", "rounding", "value", "operation", "expression", "source", "cancellation")


def signed(x: float) -> str:
    return "0" if x == 0 else "nan" if math.isnan(x) else f"{x:+.3g}"


def title(e: Explanation, viewport: tuple[int, int]) -> str:
    """What became of the value. Its status may be `ok` however wrong it is, and so is no heading."""
    state = f"is off by {abs(e.error):.3g}" if e.error else "is exact"
    if not math.isfinite(e.error):
        state = "has no true value" if math.isfinite(e.value) else "is NaN or infinite"
    elif e.slide_px > 0 and not e.depth_test:
        state = f"slides {slide_text(e.slide_px, max(viewport))}"
    place = f"pixel {e.x},{e.y}, {'hidden ' * (not e.visible)}triangle {e.triangle}"
    return f"{place}: {printable(e.attribute)} {STATES.get(e.status, state)}"


def figures(e: Explained | Sample) -> str:
    error = f", error {signed(e.error)}{ulps_text(e.ulps)}" if math.isfinite(e.error) else ""
    return f"value {e.value!r}, truth {e.truth!r}{error}"


def is_rough(e: Explained) -> bool:
    """Whether derivatives miss much of the error."""
    return abs(e.remainder) > max(abs(e.shares), abs(getattr(e, "method", 0))) / 4


def findings(e: Explained) -> Iterator[str]:
    """What went wrong, a sentence or two at a time."""
    yield from [f"Cause: {printable(e.cause.text)}."] if e.cause else ()
    yield from fault_sentences(e)
    yield from [ROUGH] if is_rough(e) else ()
    if isinstance(e, KernelExplanation):
        yield from ["Rounding takes the wrong branch here."] if e.wrong_branch else ()
    elif isinstance(e, Explanation):
        yield from _pixel_findings(e)


def _pixel_findings(e: Explanation) -> Iterator[str]:
    if e.coverage and e.faults and not e.coverage.hits["arithmetic"]:
        yield "The triangle truly covers this pixel, but a NaN or an overflow kept it from being drawn."
    elif c := e.coverage:
        fault = WRONG_HITS[min(c.hits["arithmetic"], 2)]
        yield (
            f"{fault.format('this pixel' if c.sample is None else f'sample {c.sample} of this pixel')}. "
            f"{'Its centre' if c.sample is None else 'It'} is {c.edge_distance_px:.3g} px "
            f"from the nearest true edge. What decided it: {DECIDERS[c.cause]}."
        )
    if test := e.depth_test:
        bias = f"With a bias of {signed(test.bias)}, the" if test.bias else "The"
        fate = "should be seen" if test.should_win else "should not be seen"
        yield f"{bias} depth test gets {test.stored!r}. This triangle {fate} here."
        yield from (f"A fight: {fight_text(fight)}." for fight in test.fights[:1])
    yield from [_sampled(e, e.sampled)] if e.sampled else ()
    yield from [_mip(e.mip)] if e.mip else ()


def _sampled(e: Explanation, s: SamplePlace) -> str:
    drawn, covered = (", ".join(map(str, numbers)) or "none" for numbers in (s.drawn, s.covered))
    place = "the centre" if (s.x, s.y) == (e.x + 0.5, e.y + 0.5) else "a sample"
    words = f"Samples drawn: {drawn}; truly covered: {covered}. It is evaluated at {place}, ({s.x}, {s.y})."
    if abs(s.overshoot) > 0:
        side = "above" if s.overshoot > 0 else "below"
        by = f"{abs(s.overshoot):.3g} {side}"
        words += f" That is outside the triangle, and the value is {by} every vertex's."
    return words


def _mip(m: Mip) -> str:
    words = f"Mip level {m.level:.4g}, unclamped; with no rounding {m.truth:.4g}, "
    words += f"and by the true gradient {m.ideal:.4g}."
    if parts := {cause: part for cause, part in m.budget.items() if part}:
        words += f" Its budget: {budget_text(parts)}."
    if m.centroid:
        words += f" Centroid moves it by {signed(m.centroid)}."
    return words + (" A pixel of its quad is past the horizon, where 1/w <= 0." if m.past_horizon else "")


def fault_sentences(e: Explained) -> Iterator[str]:
    by_id = {operation.id: operation for operation in e.operations}
    for o in (by_id[id] for id in e.faults):
        inputs = ", ".join(f"{x:.9g}" for x in o.inputs)
        what = f"{printable(o.expression)}, on {inputs}, gave {o.value}"
        yield f"{_fault(o)} at #{o.id}, {printable(o.name)} ({source(o)}): {what}."


def _fault(o: ExplainedOperation) -> str:
    if not all(map(math.isfinite, o.inputs)):
        return "The first NaN is made" if o.operands else "The case itself gives a number that is not finite"
    if o.operation == "divide" and o.inputs[1] == 0:
        return "A division by zero comes first"
    if o.operation == "sqrt":
        return "The root of a negative number comes first"
    if o.operation in ("log", "log2") or (o.operation in ("pow", "asin", "acos") and math.isnan(o.value)):
        return "An operand outside its function's domain comes first"
    return "An overflow comes first"


def account_rows(e: Explanation) -> list[list[str]]:
    """The stages that have an error, beside their operations' effects, and the total."""
    if not (math.isfinite(e.error) and (e.error or e.shares)):
        return []
    rows = {cause: [*map(signed, (a.budget, a.shares, a.remainder))] for cause, a in e.causes.items()}
    rows["method"] = [signed(e.method), "", ""]
    total = ["total", *map(signed, (e.error, e.shares, e.remainder))]
    return [*([cause, *rows[cause]] for cause in STAGES if any(set(rows.get(cause, ())) - {"0", ""})), total]


def source(o: ExplainedOperation) -> str:
    return f"{printable(PurePath(o.file).name)}:{o.line}" if o.file else "an input"


def operation_row(o: ExplainedOperation) -> list[str]:
    marks = []
    if o.cancelled_bits:
        marks.append(f"CANCELS {'all' if math.isinf(o.cancelled_bits) else o.cancelled_bits} bits")
    if o.cancelled_in:
        marks.append(f"cancelled in #{o.cancelled_in}")
    numbers = signed(o.share), signed(o.rounding), f"{o.value:.9g}"
    return [str(o.id), *numbers, printable(o.name), printable(o.expression), source(o), ", ".join(marks)]


def leading(e: Explained) -> tuple[str, list[ExplainedOperation]]:
    """A caption, and the operations that matter most: the largest shares, or the steps up to a fault."""
    if e.faults:
        by_id, behind = {o.id: o for o in e.operations}, list(e.faults[:1])
        for id in behind:
            behind += [x for x in dict.fromkeys(by_id[id].operands) if x and x not in behind]
        return "The nearest operations behind it, in order", [by_id[id] for id in sorted(behind[:LISTED])]
    sharing = [o for o in e.operations if o.share]
    rest = f"; the others come to {signed(math.fsum(o.share for o in sharing[LISTED:]))}"
    caption = f"{len(sharing):,} of {count(len(e.operations), 'operation')} have an effect. Largest first"
    return caption + (rest if sharing[LISTED:] else ""), sharing[:LISTED]


def _cancellations(e: Explained) -> Iterator[str]:
    """The cancellations through which the most error passes."""
    passing = [o for o in e.operations if o.cancelled_bits and abs(o.inherited) > abs(e.shares) / 100]
    for o in sorted(passing, key=lambda o: -abs(o.inherited))[:CANCELLATIONS]:
        inputs, bits = ", ".join(f"{x:.9g}" for x in o.inputs), o.cancelled_bits
        yield (
            f"#{o.id} {printable(o.name)} ({source(o)}) makes {o.value:.9g} from {inputs}: "
            f"{'all' if math.isinf(bits) else bits} bits cancel, "
            f"and {signed(o.inherited)} of the error passes through."
        )


def remarks(e: Explained, operations: list[ExplainedOperation]) -> dict[str, list[str]]:
    """Lists that go with some of its operations, by their captions."""
    named = " ".join(o.name for o in operations)
    cuts = [f"{cut} is {words}" for cut, words in getattr(e, "cuts", {}).items() if cut in named]
    lists = {"Cancellations": list(_cancellations(e)), "The clipper's vertices": cuts}
    return {caption: sentences for caption, sentences in lists.items() if sentences}


def operation_blocks(e: Explained, everything: bool) -> Iterator[Block]:
    if isinstance(e, Explanation) and (accounts := account_rows(e)):
        rows = ("  {:<11}{:>11}{:>11}{:>11}".format(*row).rstrip() for row in [ACCOUNT_HEADER, *accounts])
        yield ["", *rows]
    if is_rough(e) and not everything:
        return
    caption, operations = ("Every operation", e.operations) if everything else leading(e)
    lines = ["", f"  {caption}:", "  {:>4}{:>11}{:>11}{:>17}  {}".format(*OPERATION_HEADER)]
    for row in map(operation_row, operations):
        lines += ["  {:>4}{:>11}{:>11}{:>17}  {}".format(*row), (" " * 49 + "   ".join(row[5:])).rstrip()]
    yield [*lines, *wrapped(SUMS) * (not e.faults)] if operations else []
    for caption, sentences in remarks(e, operations).items():
        yield ["", f"  {caption}:", *(line for each in sentences for line in wrapped(each, "    "))]


def explained_blocks(
    found: Sequence[E], title_of: Callable[[E], str], everything: bool, detailed: int = 1
) -> Iterator[Block]:
    """Each story once, and the first few `detailed` by their operations; or else each explanation in full."""
    stories: dict[Hashable, list[E]] = {}
    for e in found:
        stories.setdefault(id(e) if everything else (e.status, e.cause and e.cause.key), []).append(e)
    for n, (e, *others) in enumerate(stories.values()):
        names = [_apart(other, e) for other in others]
        sentences = [figures(e), *findings(e), f"Likewise {listed(names, 4)}." if names else ""]
        most = None if everything else 5
        lines = (line for each in sentences for line in wrapped(each, most=most))
        yield ["", *wrapped(title_of(e), "", most=most), *lines]
        yield from operation_blocks(e, everything) if everything or n < detailed else ()


def _apart(e: Explained, lead: Explained) -> str:
    """Enough to tell an explanation from that which leads its story."""
    if not (isinstance(e, Explanation) and isinstance(lead, Explanation)):
        return e.output  # type: ignore[attr-defined]
    pixel = "" if (e.x, e.y) == (lead.x, lead.y) else f" at {e.x},{e.y}"
    return e.attribute + pixel + ("" if e.triangle == lead.triangle else f" of triangle {e.triangle}")
