"""Every check, in the order in which they conclude and their symptoms are told."""

from precision.verdict.check import Check
from precision.verdict.checks.banding import BandingCheck
from precision.verdict.checks.branches import BranchCheck, RaggedEdgeCheck
from precision.verdict.checks.coverage import CoverageCheck, SeamCheck
from precision.verdict.checks.depth import DepthCheck
from precision.verdict.checks.edges import EdgeCheck
from precision.verdict.checks.integers import IntegerCheck
from precision.verdict.checks.levels import LevelCheck
from precision.verdict.checks.near_misses import NearMissCheck
from precision.verdict.checks.noise import NoiseCheck
from precision.verdict.checks.nonfinite import NonfiniteCheck
from precision.verdict.checks.overshoot import OvershootCheck
from precision.verdict.checks.sizes import ConstantCheck, SizeCheck
from precision.verdict.checks.slides import SlideCheck
from precision.verdict.checks.suspects import SuspectCheck
from precision.verdict.checks.texels import TexelCheck
from precision.verdict.checks.unpromised import UnpromisedCheck

CHECKS: tuple[type[Check], ...] = (
    CoverageCheck,
    SeamCheck,
    NonfiniteCheck,
    SizeCheck,
    ConstantCheck,
    SlideCheck,
    BranchCheck,
    RaggedEdgeCheck,
    NoiseCheck,
    NearMissCheck,
    IntegerCheck,
    TexelCheck,
    DepthCheck,
    OvershootCheck,
    LevelCheck,
    EdgeCheck,
    BandingCheck,
    SuspectCheck,
    UnpromisedCheck,
)
