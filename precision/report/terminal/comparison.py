"""What `compare` says."""

from collections.abc import Iterator

from precision.analysis.comparing.compare import PassComparison
from precision.analysis.comparing.tally import Difference, Largest, PixelBox
from precision.printing import printable
from precision.report.terminal.text import listed, share, wrapped
from precision.report.terminal.verdict import reasons_text
from precision.verdict import NOTHING, SHOWS, STAGES, count

IN_FULL = 6  # components that get lines of their own
DIFFERENCES = STAGES | {
    "transform": "the vertex transform; compute one invariant position for both passes "
    "(`invariant gl_Position`, or `precise` in HLSL)",
    "storage": "the types that the vertices are stored in",
    "projection": "the projection",
    "clipping": "the clipper, which cuts the triangles differently; clip both passes alike, or clamp both",
    "method": "the method of interpolation",
    "number": "the number type; measure both with --budget to find the stage",
    "buffer": "the depth buffer's format or a bias",
    "geometry": "the triangles: the same surface is drawn from other vertices, which round differently",
    "close": "the surfaces are closer than their depths can tell; put both in one case for `advise`",
}


def comparison_lines(found: PassComparison) -> Iterator[str]:
    showing, clean = ([d for d in found.attributes if bool(d.shows) == shows] for shows in (True, False))
    if found.verdict == SHOWS:
        faults = [f"{d.name} ({reasons_text(d.shows)})" for d in showing]
        yield f"The difference SHOWS: {listed([count(found.holes, 'hole')] * bool(found.holes) + faults, 3)}."
    elif found.verdict == NOTHING:
        yield "Nothing is compared: no pixel is drawn in both."
    else:
        yield "Clean: no difference between the two shows."
    for letter, table, only in ("A", found.a, found.only_a), ("B", found.b, found.only_b):
        extra = f"; only it has {', '.join(only)}" if only else ""
        yield printable(f"{letter}: {table['name']} ({table['number']}, {table['method']}){extra}")
    if found.settings:
        both = (f"{name} ({a} and {b})" for name, (a, b) in found.settings.items())
        yield from wrapped(f"settings that differ: {', '.join(both)}", "", hang=4)
    for d in (showing + clean)[:IN_FULL]:
        yield ""
        yield from _difference_lines(d, d.name == found.depth)
    if rest := (showing + clean)[IN_FULL:]:
        yield ""
        yield f"and {listed([d.name for d in rest])}, with {len(showing[IN_FULL:]):,} that show"


def _difference_lines(d: Difference, is_depth: bool) -> Iterator[str]:
    def region(r: PixelBox) -> str:
        return f"{count(r.pixels, 'pixel')} within {r.left},{r.top} to {r.right},{r.bottom}"

    def largest(at: Largest, unit: str = "") -> str:
        return f"{at.value:.3g}{unit} at pixel {at.x},{at.y}"

    if not d.both:
        yield f"{printable(d.name)}: no pixel is drawn in both"
    else:
        verdict = f"{share(d.differ.pixels / d.both)} differ" if d.differ else "the same"
        yield f"{printable(d.name)} ({d.kind}): {count(d.both, 'pixel')} drawn in both, {verdict}"
    if d.differ:
        yield f"  differ       {region(d.differ)}"
    if d.differ and d.difference:
        yield f"  B - A        largest {largest(d.difference)}"
    if d.flicker_px and d.flicker_px.value:
        visibly = f"visibly on {count(d.flickering, 'pixel')}"
        yield f"  flicker      the slide moves by up to {largest(d.flicker_px, ' px')}; {visibly}"
    if d.truth_differs:
        yield f"  truth        differs too, on {count(d.truth_differs, 'pixel')}"
    for label, r in ("only in A", d.only_a), ("only in B", d.only_b), ("in neither", d.neither):
        if r:
            yield f"  {label:<12} {region(r)}"
    if any(d.nonfinite):
        yield "  nonfinite    {:,} in A, {:,} in B".format(*d.nonfinite)
    if any(d.hidden):
        rows = "{:,} of A's rows and {:,} of B's".format(*d.hidden)
        yield f"  hidden       {rows} give way to another triangle; --by-triangle pairs them all"
    if d.nearer and d.both:
        sides = [f"{letter} on {count(n, 'pixel')}" for letter, n in zip("AB", d.nearer, strict=True) if n]
        yield f"  truly nearer {', '.join(sides) or 'neither: they lie in one plane'}"
    for cause in d.causes:
        yield f"  cause        {DIFFERENCES[cause]}"
    if f := d.fight:
        yield f"  they FIGHT   on {region(f.where)}: A's depth is less on {f.a_less:,}, B's on {f.b_less:,}"
        yield f"               {f.coplanar:,} truly equal but drawn apart, {f.tied:,} apart but drawn equal"
        yield f"               {f.swapped:,} drawn in the wrong order"
        if f.gap.value:
            yield f"               {f.should_win} should win, and is drawn behind by up to {largest(f.gap)}"
            yield "               an offset towards the eye must exceed that"
        else:
            yield f"               {f.should_win} should win, and is never drawn behind"
    elif is_depth and d.both:
        yield "  no fight     the depths are in their true order wherever both are finite"
