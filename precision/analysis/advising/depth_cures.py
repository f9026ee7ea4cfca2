"""Cures for surfaces that fight: the buffer, its test, and a bias for the surface that should win."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from precision.analysis.advising.cure import BANDWIDTH, CONSTANT, SHADER, VIEW, Cure, Situation, depth_is_read
from precision.analysis.advising.motion import Fighters
from precision.numbers.literal import floats
from precision.scene.case import Case
from precision.scene.objects import Bias, DepthBuffer, Object
from precision.scene.surfaces import connected_parts, owners, with_bias
from precision.verdict import Fight, Surface

BUFFER = "depth buffer"  # the target of the cures that replace it
FRAMES = 48  # near the given one, in all of which a bias must hold
# Slope factors to try in turn, each with the largest constant to try beside it.
SLOPES = (Fraction(0), 32), (Fraction(1, 16), 32), (Fraction(1), 32), (Fraction(1), 2**16)

TESTS = {  # how each API sets the test, and its word for "or equal"
    "gl": ("glDepthFunc(GL_{});", "{0:.1}EQUAL"),
    "d3d": ("depth_stencil.DepthFunc = D3D11_COMPARISON_{};", "{}_EQUAL"),
    "vulkan": ("depth_stencil.depthCompareOp = VK_COMPARE_OP_{};", "{}_OR_EQUAL"),
}
FORMATS = {
    "gl": {"unorm24": "GL_DEPTH_COMPONENT24", "float32": "GL_DEPTH_COMPONENT32F"},
    "d3d": {"unorm24": "DXGI_FORMAT_D24_UNORM_S8_UINT", "float32": "DXGI_FORMAT_D32_FLOAT"},
    "vulkan": {"unorm24": "VK_FORMAT_D24_UNORM_S8_UINT", "float32": "VK_FORMAT_D32_SFLOAT"},
}
BIASES = {
    "gl": "glEnable(GL_POLYGON_OFFSET_FILL);\nglPolygonOffset({slope}, {constant}.0);",
    "d3d": "rasterizer.DepthBias = {constant};\nrasterizer.SlopeScaledDepthBias = {slope};",
    "vulkan": "rasterization.depthBiasEnable = VK_TRUE;\n"
    "vkCmdSetDepthBias(commands, {constant}.0, 0.0, {slope});",
}


def depth_test(s: Situation) -> Iterator[Cure]:
    """The test that lets the nearer surface win, and then the later of two equal ones as well."""
    causes = {cause for fight in s.summary.fights for cause in fight.causes}
    nearer = "less" if _away(s.case) > 0 else "greater"
    tests = [nearer] * ("direction" in causes) + [f"{nearer}-equal"]
    if s.case.depth_buffer and ("direction" in causes or any(f.all_tied for f in s.summary.fights)):
        for test in (test for test in tests if test != s.case.depth_buffer.test):
            change = partial(_with_buffer, test=test)
            yield Cure(f"make the depth test {test}", CONSTANT, _test_code(s.case, test), change=change)


def wider_buffer(s: Situation) -> Iterator[Cure]:
    now = s.case.depth_buffer
    too_narrow = ("unorm16", "unorm24") if _away(s.case) < 0 else ("unorm16",)  # a float helps only near 0
    if now and s.summary.fights and now.format in too_narrow:
        for format in ["unorm24"] * (now.format == "unorm16") + ["float32"]:
            code, change = _format_code(s.case, format), partial(_with_buffer, format=format)
            yield Cure(f"store depth as {format}", BANDWIDTH, code, change=change, target=BUFFER)


def reversed_depth(s: Situation) -> Iterator[Cure]:
    case = s.case
    is_done = _away(case) < 0 and case.depth_range == "zero-to-one"
    if is_done or case.far_depth() is None or not s.summary.fights:
        return
    test = "greater-equal" if case.depth_test.endswith("equal") or not case.depth_buffer else "greater"
    lines = [
        "// CPU: depth runs from 1 at the near plane to 0 at the far one; clear the buffer to 0",
        *["glClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);"] * (case.depth_range != "zero-to-one"),
        "projection = perspective_zero_to_one(fov_y, aspect, far, near);  // near and far change places",
        _format_code(case, "float32"),
        _test_code(case, test),
    ]
    yield Cure(
        "reverse depth, from 1 to 0, in a float32 buffer",
        SHADER,
        "\n".join(lines),
        change=partial(with_reversed_depth, test=test),
        caveat="Every depth bias changes its sign, and whatever reads the depth buffer must follow.",
        alters=depth_is_read(case),
        target=BUFFER,
    )


def with_reversed_depth(case: Case, test: str) -> Case:
    """The same near and far planes, at depths 1 and 0 of a range from 0 to w."""
    away, whole = _away(case), case.depth_range == "zero-to-one"
    if case.camera and case.camera.look:
        case = replace(case, camera=case.camera.changed(depth_range="zero-to-one", reversed_depth=True))
    else:
        z, w = (-1, 1) if whole else (Fraction(-away, 2), Fraction(1, 2))
        case = case.remapped([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, z, w], [0, 0, 0, 1]])
    objects = tuple(
        replace(o, bias=Bias(*(-away * term for term in vars(o.bias).values()))) for o in case.objects
    )
    case = replace(case, depth_range="zero-to-one", declared_reversed=True, objects=objects)
    return _with_buffer(case, format="float32", test=test)


def depth_bias(s: Situation) -> Iterator[Cure]:
    """The least bias that holds in this frame and in `FRAMES` near it, with a margin.

    Of surfaces that lie on one another, the first layer gets it once, the second twice, and so on.
    """
    fights = [f for f in s.summary.fights if f.rival and not {"direction", "clamp"} & set(f.causes)]
    if not fights or not (layers := _layers(s.case, fights)):
        return
    toward, fighters = -_away(s.case), Fighters(s.case, s.config, fights)

    def biased(slope: Fraction, constant: int) -> Callable[[Case], Case]:
        def change(case: Case) -> Case:
            for n, layer in layers.items():
                case = with_bias(case, layer(case), Bias(Fraction(n * toward * constant), n * toward * slope))
            return case

        return change

    for slope, most in SLOPES:
        if (least := fighters.least(partial(biased, slope), most, FRAMES)) is None:
            continue
        # The worst rounding is rare, so some frame that was not tried needs a little more.
        for constant in least + 1 + least // 8, 2 * least + 2:
            actions, code = [], []
            for n, layer in layers.items():
                units, factor = n * toward * constant, float(n * toward * slope)
                sloped = f" with a slope factor of {factor:g}" if slope else ""
                actions.append(f"{layer.names} a depth bias of {units}{sloped}")
                code.append(f"// CPU, around {'that draw' if len(layers) == 1 else layer.names} alone")
                code.append(BIASES[s.case.api].format(constant=units, slope=factor))
            yield Cure(
                "give " + ", and ".join(actions),
                CONSTANT if fights[0].coplanar else VIEW,
                "\n".join(code),
                change=biased(slope, constant),
                caveat=f"{toward * least}{' a layer' * (len(layers) > 1)} is the least that holds in "
                f"{FRAMES} frames near this one; the rest is a margin. "
                + _pull(fights[0], max(layers) * constant),
                target="depth bias",
            )
        return


class _Win(NamedTuple):
    """How a fight should end."""

    fight: Fight
    winner: Surface
    is_apart: bool  # whether no vertices join the two


def _layers(case: Case, fights: list[Fight]) -> dict[int, "_Favoured"]:
    """The surfaces that should win, by how many they lie on. A fight that closes a circle is left out."""
    part, owner = connected_parts(case), owners(case)

    def extent(surface: Surface, is_apart: bool) -> np.ndarray:
        whole = owner if surface.name and surface.is_whole else part if is_apart else np.arange(len(case))
        return np.isin(whole, whole[surface.triangles])

    wins: list[_Win] = []
    masks: list[tuple[np.ndarray, np.ndarray]] = []
    height = np.zeros(len(case), int)
    for fight in fights:
        winner, loser = fight.front, fight.rival
        assert loser
        if fight.coplanar and "bias" not in fight.causes:
            loser, winner = sorted([winner, loser], key=lambda s: _claim(case, s.triangles[-1]))
        is_apart = part[winner.triangles[0]] != part[loser.triangles[0]]
        pair = extent(winner, is_apart), extent(loser, is_apart)
        if (stacked := _stacked([*masks, pair])) is not None:
            wins, masks, height = [*wins, _Win(fight, winner, is_apart)], [*masks, pair], stacked
    heights = [int(height[above].max()) for above, _ in masks]
    return {
        n: _Favoured(case, [win for win, its in zip(wins, heights, strict=True) if its == n])
        for n in sorted(set(heights))
    }


def _stacked(pairs: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray | None:
    """The least height for each triangle that puts the first mask of each pair above the second, if any."""
    height = np.zeros(len(pairs[0][0]), int)
    for above, below in pairs * len(pairs):
        height[above] = height[above].clip(height[below].max() + 1)
    return height if all(height[above].min() > height[below].max() for above, below in pairs) else None


class _Favoured:
    """The winners of some fights. They are found by name and place, so in any part of the case."""

    def __init__(self, case: Case, wins: list[_Win]) -> None:
        self._objects: set[str] = set()
        self._parts: set[bytes] = set()
        self._triangles: set[bytes] = set()
        names = dict[str, None]()
        for fight, winner, is_apart in wins:
            if winner.name and winner.is_whole:
                self._objects.add(winner.name)
                names[winner.name] = None
            else:
                (self._parts if is_apart else self._triangles).update(_keys(case)[winner.triangles])
                names[f"the surface at pixel {fight.x},{fight.y}" if names else _at(fight)] = None
        self.names = (
            " and ".join(names) if len(names) < 3 else f"{next(iter(names))} and {len(names) - 1} more"
        )

    def __call__(self, case: Case) -> np.ndarray:
        chosen = np.isin(case.per_triangle("name"), list(self._objects))
        if self._parts or self._triangles:
            keys, part = _keys(case), connected_parts(case)
            chosen |= np.isin(part, part[[key in self._parts for key in keys]])
            chosen |= [key in self._triangles for key in keys]
        return chosen


def _at(fight: Fight) -> str:
    which = "later" if fight.coplanar else "nearer"
    return f"the {which} surface at pixel {fight.x},{fight.y}"


def _claim(case: Case, triangle: int) -> tuple[Fraction, int]:
    """Of two surfaces in one plane, that with more bias towards the eye should win, or else the later."""
    bias = (case.objects or [Object()])[owners(case)[triangle]].bias
    return -_away(case) * (bias.constant + bias.slope), triangle


def _keys(case: Case) -> np.ndarray:
    """Each triangle's positions, and how many triangles before it have the same."""
    keys, seen = np.empty(len(case), object), dict[bytes, int]()
    for i, corners in enumerate(floats(case.positions)):
        key = corners.tobytes()
        seen[key] = seen.get(key, 0) + 1
        keys[i] = key + b"%d" % seen[key]
    return keys


def _pull(fight: Fight, constant: int) -> str:
    if not (fight.step and fight.gap and fight.apart and not fight.coplanar) or fight.gap < 0:
        return "It also shows through whatever is just in front of it."
    pull = constant * fight.step * fight.apart / fight.gap
    return f"There it also shows through whatever is nearer by up to about {pull:.2g}, in world units."


def _away(case: Case) -> int:
    return 1 if case.far_depth() in (1, None) else -1


def _with_buffer(case: Case, **changes: Any) -> Case:
    return replace(case, depth_buffer=replace(case.depth_buffer or DepthBuffer(), **changes))


def _test_code(case: Case, test: str) -> str:
    (line, or_equal), (order, _, equal) = TESTS[case.api], test.upper().partition("-")
    return line.format(or_equal.format(order) if equal else order)


def _format_code(case: Case, format: str) -> str:
    return f"depth_format = {FORMATS[case.api][format]};"
