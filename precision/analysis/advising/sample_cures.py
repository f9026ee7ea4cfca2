"""Cures for what multisampling does at a triangle's edges."""

from collections.abc import Iterator

from precision.analysis.advising.cure import CONSTANT, Cure, Situation, declarations


def centroid(s: Situation) -> Iterator[Cure]:
    """For values that are extrapolated far outside their range, or onto the horizon."""
    showing = [c for c, _ in s.showing("overshoot", "nonfinite") if c.sampling == "centre"]
    if s.case.samples > 1 and (names := list(dict.fromkeys(c.attribute for c in showing))):
        yield Cure(
            f"declare {', '.join(names)} centroid",
            CONSTANT,
            "// vertex shader, and `centroid in` in the fragment shader; HLSL says centroid too\n"
            + declarations("centroid out", s.case, names),
            edit={"qualifiers": dict.fromkeys(names, "centroid")},
            caveat="A quad's pixels are no longer a pixel apart at an edge, so derivatives there are wrong. "
            "For a texture, take them from a second varying without centroid, and use textureGrad.",
        )
