"""An explained pixel, and the effect of lost digits, in words. The terminal and the page share them."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from precision.analysis.explaining.explain import Explanation
from precision.analysis.explaining.kernels import KernelExplanation
from precision.analysis.explaining.operations import Operation
from precision.analysis.explaining.pixel import Mip, Sampled
from precision.analysis.lost_digits import TRIALS, SlackEffect
from precision.measuring.budget import largest_cause
from precision.report.terminal.depth import fight_sentences
from precision.report.terminal.summary import budget_text
from precision.report.terminal.verdict import CAUSES, printable
from precision.verdict.symptom import count

LISTED, CANCELLATIONS = 10, 3  # operations shown unless all are asked for
WIDTH = 110
WRONG_HITS = (
    "The triangle truly covers {}, but it was not drawn",
    "The triangle does not truly cover {}, but it was drawn",
    "Several pieces of the clipped triangle drew {}, and the last is explained",
)
COVERAGE_CAUSES = CAUSES | {"arithmetic": "rounding in the projection or the coverage test"}
SUMS = (
    "A share is an operation's own rounding times the pixel's sensitivity to it. Each cause's shares add up "
    "to its column of the budget, but for a remainder: products of two errors, any branch that a rounding "
    "flipped, and any clipping rule that is wrong even without rounding."
)
SLACK = (
    "The truth, and the value with it, could move that far at the same pixel. The last column is the worst "
    f"slide nearby, measured again on {TRIALS} random inputs that would print the same."
)
ACCOUNT_HEADER = ("cause", "budget", "shares", "remainder")
OPERATION_HEADER = ("#", "share", "rounding", "value", "operation", "expression", "source", "cancellation")


def signed(x: float) -> str:
    return "0" if x == 0 else "nan" if math.isnan(x) else f"{x:+.3g}"


def title(e: Explanation) -> str:
    return f"pixel {e.x},{e.y}, triangle {e.triangle}, {printable(e.attribute)}: {e.status}"


def figures(e: Explanation) -> str:
    if not math.isfinite(e.error):
        return f"value {e.value!r}, truth {e.truth!r}"
    slide = "" if math.isnan(e.slide_px) else f", a slide of {e.slide_px:.3g} px"
    ulps = f" ({e.ulps:.3g} ulps)" if math.isfinite(e.ulps) else ""
    return f"value {e.value!r}, truth {e.truth!r}, error {signed(e.error)}{ulps}{slide}"


def findings(e: Explanation) -> Iterator[str]:
    """What went wrong, a sentence or two at a time."""
    undrawn = e.coverage is not None and not e.coverage.hits["arithmetic"]
    if undrawn and e.faults:
        yield "The triangle truly covers this pixel, but a NaN or an overflow kept it from being drawn."
    elif e.coverage:
        fault, sample = WRONG_HITS[min(e.coverage.hits["arithmetic"], 2)], e.coverage.sample
        yield (
            f"{fault.format('this pixel' if sample is None else f'sample {sample} of this pixel')}. "
            f"{'Its centre' if sample is None else 'It'} is {e.coverage.edge_distance_px:.3g} px "
            "from the nearest true edge. "
            f"What decided it: {COVERAGE_CAUSES[e.coverage.cause]}."
        )
    yield from fault_sentences(e)
    if test := e.depth_test:
        bias = f"With a bias of {signed(test.bias)}, the" if test.bias else "The"
        fate = "should be seen" if test.should_win else "should not be seen"
        yield f"{bias} depth test gets {test.stored!r}. This triangle {fate} here."
        yield from map(fight_sentences, test.fights)
    if math.isnan(e.truth) and not e.faults:
        yield "The attribute has no true value here."
    if math.isfinite(e.error):
        cause = largest_cause({cause: a.budget for cause, a in e.causes.items()} | {"method": e.method})
        yield f"Main cause: {CAUSES[cause]}." if e.error and cause else "The value is exactly right."
        if abs(e.remainder) > abs(e.shares) / 4 and abs(e.remainder) > abs(e.method) / 4:
            yield "The remainder is large, so here the shares are only a rough guide. The budget is exact."
    if e.sampled:
        yield _sampled(e, e.sampled)
    if e.mip:
        yield _mip(e.mip)


def _sampled(e: Explanation, s: Sampled) -> str:
    drawn, covered = (", ".join(map(str, numbers)) or "none" for numbers in (s.drawn, s.covered))
    place = "the centre" if (s.x, s.y) == (e.x + 0.5, e.y + 0.5) else "a sample"
    words = f"Samples drawn: {drawn}; truly covered: {covered}. It is evaluated at {place}, ({s.x}, {s.y})."
    if abs(s.overshoot) > 0:
        side = "above" if s.overshoot > 0 else "below"
        words += (
            f" That is outside the triangle, and the value is {abs(s.overshoot):.3g} {side} every vertex's."
        )
    return words


def _mip(m: Mip) -> str:
    words = f"Mip level {m.level:.4g}, unclamped; with no rounding {m.truth:.4g}, "
    words += f"and by the true gradient {m.ideal:.4g}."
    if parts := {cause: part for cause, part in m.budget.items() if part}:
        words += f" Its budget: {budget_text(parts)}."
    if m.centroid:
        words += f" Centroid moves it by {signed(m.centroid)}."
    return words + (" A pixel of its quad is past the horizon, where 1/w <= 0." if m.past_horizon else "")


def fault_sentences(e: Explanation | KernelExplanation) -> Iterator[str]:
    by_id = {operation.id: operation for operation in e.operations}
    for o in (by_id[id] for id in e.faults):
        inputs = ", ".join(f"{x:.9g}" for x in o.inputs)
        what = f"{printable(o.expression)}, on {inputs}, gave {o.value}"
        yield f"{_fault(o)} at #{o.id}, {printable(o.name)} ({source(o)}): {what}."


def _fault(o: Operation) -> str:
    if not all(map(math.isfinite, o.inputs)):
        return "The first NaN is made" if o.operands else "The case itself gives a number that is not finite"
    if o.operation == "divide" and o.inputs[1] == 0:
        return "A division by zero comes first"
    if o.operation == "sqrt":
        return "The root of a negative number comes first"
    outside = o.operation in ("log", "log2") or (
        o.operation in ("pow", "asin", "acos") and math.isnan(o.value)
    )
    return "An operand outside its function's domain comes first" if outside else "An overflow comes first"


def account_rows(e: Explanation) -> list[list[str]]:
    """The budget beside the shares, with a total that is the pixel's error. Empty if that is not finite."""
    if not math.isfinite(e.error):
        return []
    rows = {cause: [*map(signed, (a.budget, a.shares, a.remainder))] for cause, a in e.causes.items()}
    rows["method"] = [signed(e.method), "", ""]
    total = ["error", *map(signed, (e.error, e.shares, e.remainder))]
    return [*([cause, *rows[cause]] for cause in CAUSES if cause in rows), total]


def source(o: Operation) -> str:
    return f"{printable(PurePath(o.file).name)}:{o.line}" if o.file else "an input"


def operation_row(o: Operation) -> list[str]:
    marks = []
    if o.cancelled_bits:
        marks.append(f"CANCELS {'all' if math.isinf(o.cancelled_bits) else o.cancelled_bits} bits")
    if o.cancelled_in:
        marks.append(f"cancelled in #{o.cancelled_in}")
    numbers = signed(o.share), signed(o.rounding), f"{o.value:.9g}"
    return [str(o.id), *numbers, printable(o.name), printable(o.expression), source(o), ", ".join(marks)]


def leading(e: Explanation | KernelExplanation) -> tuple[str, list[Operation]]:
    """A caption, and the operations that matter most: the largest shares, or the steps up to a fault."""
    if e.faults:
        by_id, behind = {o.id: o for o in e.operations}, list(e.faults[:1])
        for id in behind:
            behind += [
                operand for operand in dict.fromkeys(by_id[id].operands) if operand and operand not in behind
            ]
        return "The nearest operations behind it, in order", [by_id[id] for id in sorted(behind[:LISTED])]
    sharing = [o for o in e.operations if o.share]
    rest = f"; the other shares come to {signed(math.fsum(o.share for o in sharing[LISTED:]))}"
    caption = f"{len(sharing):,} of {count(len(e.operations), 'operation')} have a share. Largest first"
    return caption + (rest if sharing[LISTED:] else ""), sharing[:LISTED]


def _cancellations(e: Explanation | KernelExplanation) -> Iterator[str]:
    """The cancellations through which the most error passes."""
    passing = [o for o in e.operations if o.cancelled_bits and abs(o.inherited) > abs(e.shares) / 100]
    for o in sorted(passing, key=lambda o: -abs(o.inherited))[:CANCELLATIONS]:
        inputs, bits = ", ".join(f"{x:.9g}" for x in o.inputs), o.cancelled_bits
        yield (
            f"#{o.id} {printable(o.name)} ({source(o)}) makes {o.value:.9g} from {inputs}: "
            f"{'all' if math.isinf(bits) else bits} bits cancel, "
            f"and {signed(o.inherited)} of the error passes through."
        )


def remarks(e: Explanation | KernelExplanation) -> dict[str, list[str]]:
    """Lists that go with the operations, by their captions."""
    cuts = [f"{name} is {words}" for name, words in e.cuts.items()] if isinstance(e, Explanation) else []
    lists = {"Cancellations": list(_cancellations(e)), "The clipper's vertices": cuts}
    return {caption: sentences for caption, sentences in lists.items() if sentences}


def explanation_lines(e: Explanation, everything: bool = False) -> Iterator[str]:
    yield title(e)
    yield from _wrapped([figures(e), *findings(e)])
    if accounts := account_rows(e):
        yield ""
        yield from ("  {:<11}{:>11}{:>11}{:>11}".format(*row).rstrip() for row in [ACCOUNT_HEADER, *accounts])
    yield from operation_lines(e, everything)


def operation_lines(e: Explanation | KernelExplanation, everything: bool) -> Iterator[str]:
    caption, operations = ("Every operation", e.operations) if everything else leading(e)
    if operations:
        yield from ("", f"  {caption}:", "  {:>4}{:>11}{:>11}{:>17}  {}".format(*OPERATION_HEADER))
        for row in map(operation_row, operations):
            yield "  {:>4}{:>11}{:>11}{:>17}  {}".format(*row)
            yield (" " * 49 + "   ".join(row[5:])).rstrip()
    for caption, sentences in remarks(e).items():
        yield from ("", f"  {caption}:", *_wrapped(sentences, "    "))


def explained_lines(found: Sequence[Explanation], everything: bool = False) -> Iterator[str]:
    for explanation in found:
        yield ""
        yield from explanation_lines(explanation, everything)
    if any(map(account_rows, found)):
        yield ""
        yield from textwrap.wrap(SUMS, WIDTH)


def slack_lines(effects: Sequence[SlackEffect]) -> Iterator[str]:
    """What `slack_effect` found. Nothing, if no digit was lost."""
    if not effects:
        return
    rows = [["", "worst error", "truth moves", "worst slide", "truth moves", "slide on other digits"]]
    for effect in effects:
        error, slide, trials = effect.at_worst_error, effect.at_worst_slide, effect.worst_slide
        row = [printable(effect.attribute), f"{error.error:.2g}", f"{error.truth_moves:.2g}"]
        row += [f"{slide.slide_px:.2g} px", f"{slide.truth_moves_px:.2g} px"] if slide else ["", ""]
        rows.append([*row, f"{trials.least_px:.2g} to {trials.most_px:.2g} px" if trials else ""])
    width = max(len(row[0]) for row in rows)
    yield "What the digits that the export dropped could change (estimates, not bounds):"
    yield from ("  {:<{w}}{:>13}{:>13}{:>13}{:>13}  {}".format(*row, w=width).rstrip() for row in rows)
    yield from _wrapped([SLACK])


def _wrapped(sentences: Sequence[str], indent: str = "  ") -> Iterator[str]:
    for sentence in sentences:
        yield from textwrap.wrap(
            sentence, WIDTH, initial_indent=indent, subsequent_indent=indent + "  ", break_on_hyphens=False
        )
