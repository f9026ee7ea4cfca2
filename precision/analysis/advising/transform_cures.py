"""Cures for a scene far from the origin. Each lets the large numbers cancel before anything is rounded."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from precision.analysis.advising.cure import SHADER, Cure, Situation
from precision.scene.surfaces import own_origins

TRANSFORM = "transform"  # the target of all of them, since one is enough
WIDE_WAYS = ("premultiplied64", "camera-relative")
VIEW_AT_ORIGIN = "mat4 view = mat4(lookAt(dvec3(0), target - eye, up));"


def camera_relative(s: Situation) -> Iterator[Cure]:
    if not (s.case.camera and any(s.case.camera.origin)):
        return
    to_origin = [-Fraction(f"{float(x):.12g}") for x in s.case.camera.origin]  # a matrix's has endless digits
    in_world = s.case.without_model()
    yield Cure(
        "transform relative to the camera",
        SHADER,
        "// CPU, each frame, in double, before anything is rounded to float\n"
        + "vec3 position = vec3(world_position - eye);\n" * bool(in_world.any())
        + "mat4 model = mat4(translate(dmat4(1), -eye) * object.model);\n" * (not in_world.all())
        + VIEW_AT_ORIGIN,
        edit={"translate": to_origin},
        change=lambda case: replace(case, camera=case.camera and case.camera.moved(to_origin)),
        target=TRANSFORM,
    )


def mvp_in_float64(s: Situation) -> Iterator[Cure]:
    if s.case.models() is not None and s.config.settings.transform not in WIDE_WAYS:
        yield Cure(
            "form each object's MVP in float64",
            SHADER,
            "// CPU: all three are dmat4, and only their product is rounded\n"
            "mat4 mvp = mat4(projection * view * object.model);\n"
            "// vertex shader\n"
            "gl_Position = mvp * vec4(position, 1);",
            options={"transform": "premultiplied64"},
            target=TRANSFORM,
        )


def origins(s: Situation) -> Iterator[Cure]:
    if not (s.case.camera and own_origins(s.case).any()):
        return
    alone = Cure(
        "give each object its own origin",
        SHADER,
        "// once, in double, when the mesh is built\n"
        "dvec3 origin = round(middle_of_bounds);\n"
        "vec3 position = vec3(stored_position - origin);\n"
        "object.model = translate(object.model, origin);",
        edit={"own_origins": True},
        target=TRANSFORM,
    )
    yield alone
    # That only moves the large numbers into the model matrix, unless they cancel there in a wider type.
    for relative in camera_relative(s._replace(case=alone.applied(s.case))):
        yield replace(
            relative,
            action=f"{alone.action}, and {relative.action}",
            code=f"{alone.code}\n{relative.code}",
            edit={**alone.edit, **relative.edit},
        )
