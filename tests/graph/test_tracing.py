"""What a graph can carry: types, names, lines, vectors, several results, and the pipeline's own stages."""

import decimal
from collections import namedtuple
from fractions import Fraction

import numpy as np
import pytest
from oracles import same_bits

import precision as pr
from precision.graph.tracing import trace_kernel
from precision.pipeline.clip import cut_edge
from precision.pipeline.project import project, snap
from precision.pipeline.settings import Framebuffer
from precision.pipeline.transform import transform

RANDOM = np.random.default_rng(0)
V, W = RANDOM.uniform(-4, 4, (2, 50, 3)).astype(np.float32)
T = RANDOM.random(50).astype(np.float32)


def test_a_node_knows_its_type_its_name_and_its_line():
    def kernel(uv):
        narrow = pr.cast(uv.y, "float16")
        square = narrow * narrow
        return square + uv.x

    graph = trace_kernel(kernel, pr.number("float32"), {"uv": (2,)})
    assert [(node.operation, node.type.name, node.name) for node in graph.nodes] == [
        ("input", "float32", "uv.x"),
        ("input", "float32", "uv.y"),
        ("cast", "float16", "narrow"),
        ("multiply", "float16", "square"),
        ("cast", "float32", "kernel"),
        ("add", "float32", "kernel"),
    ]
    assert graph.nodes[3].site[:3] == (
        __file__,
        kernel.__code__.co_firstlineno + 2,
        "square = narrow * narrow",
    )


def test_types_mix_as_numpys_do_and_the_truth_ignores_casts(compile_policy):
    def kernel(a, b):
        return (pr.cast(a, "float16") * 0.1 + 1) * b - pr.cast(a, "float64") / 3

    a, b = V[:, 0], V[:, 1]
    table = pr.measure_kernel(kernel, "float32", a=a, b=b)
    assert same_bits(table.value, (np.float16(a) * 0.1 + 1) * b - np.float64(a) / 3)
    assert table.truth.equals(
        pr.measure_kernel(lambda a, b: (a * 0.1 + 1) * b - a / 3, "float32", a=a, b=b).truth
    )


@pytest.mark.parametrize("number", ["mp80", "exact", "e15m112", "q16.16"])
def test_a_cast_from_and_to_any_type(number):
    third = pr.evaluate(lambda a: pr.cast(pr.cast(a / 3, "float16"), number), number, a=1)
    assert third == np.float16(1 / 3)


def test_types_of_which_neither_is_wider_are_not_guessed():
    with pytest.raises(pr.InputError, match="neither float16 nor bfloat16"):
        pr.evaluate(lambda a: pr.cast(a, "float16") + pr.cast(a, "bfloat16"), "float32", a=1)


def dot(p, q):
    return (p[..., 0] * q[..., 0] + p[..., 1] * q[..., 1] + p[..., 2] * q[..., 2])[..., None]


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (
            lambda v, w, t: pr.normalize(v - w * t),
            (V - W * T[:, None]) / np.sqrt(dot(*[V - W * T[:, None]] * 2)),
        ),
        (lambda v, w, t: pr.cross(v, w), np.cross(V, W)),
        (lambda v, w, t: pr.reflect(v, w), V - 2 * dot(W, V) * W),
        (lambda v, w, t: pr.mix(v, w, t), V * (1 - T[:, None]) + W * T[:, None]),
        (lambda v, w, t: pr.clamp(v, -1, t).zx, np.clip(V, -1, T[:, None])[:, [2, 0]]),
        (lambda v, w, t: pr.step(w, v) + pr.sign(v), (V >= W) + np.sign(V)),
        (
            lambda v, w, t: pr.mod(v, t) + pr.fract(w),
            V - T[:, None] * np.floor(V / T[:, None]) + (W - np.floor(W)),
        ),
        (lambda v, w, t: pr.smoothstep(0, 1, t) * v[0], T * T * (3 - 2 * T) * V[:, 0]),
        (lambda v, w, t: pr.dot(v, (0, 1, 0)) + pr.inversesqrt(t), V[:, 1] + 1 / np.sqrt(T)),
    ],
)
def test_glsls_functions_on_vectors(kernel, expected):
    assert same_bits(pr.evaluate(kernel, "float32", v=V, w=W, t=T), expected)


def test_several_results_come_one_after_another():
    def kernel(v, t):
        return {"color": v.xy * t, "both": (t, t > 0.5)}

    table = pr.measure_kernel(kernel, "float32", v=V, t=T)
    assert table.output.tolist() == list(np.repeat(["color.x", "color.y", "both.0", "both.1"], 50))
    assert table.value.tolist() == [*(V[:, 0] * T), *(V[:, 1] * T), *T, *(T > 0.5)]
    assert pr.evaluate(kernel, "float32", v=V, t=T)["color"].shape == (50, 2)
    pair = namedtuple("Pair", "low high")
    assert pr.evaluate(lambda a: pair(a - 1, a + 1), "float32", a=2) == pair(1, 3)


def test_which_inputs_are_vectors():
    def distance(p, eye):
        return pr.length(p - eye)

    assert pr.evaluate(distance, "float32", p=[[4, 6], [1, 2], [1, 3]], eye=[1, 2]).tolist() == [5, 0, 1]
    assert pr.evaluate(distance, "float32", p=[4, 6], eye=[1, 2]) == 5
    assert "output" not in pr.measure_kernel(lambda v: v * 2, "float32", v=V)  # nothing takes it apart
    with pytest.raises(pr.InputError, match="eye may be one vector or 2 numbers"):
        pr.evaluate(distance, "float32", p=[[4, 6], [1, 2]], eye=[1, 2])
    assert pr.evaluate(distance, "float32", p=[[4, 6], [1, 2]], eye=[[1, 2]]).tolist() == [5, 0]

    def scaled(p, by: float):
        return pr.length(p * by)

    assert pr.evaluate(scaled, "float32", p=[[3, 4], [3, 4]], by=[1, 2]).tolist() == [5, 10]
    with pytest.raises(pr.InputError, match="no components"):
        pr.evaluate(lambda a: a.x, "float32", a=1)


@pytest.mark.parametrize("number", ["float32", "float16:fma", "mp60"])
def test_the_pipelines_stages_can_be_traced(number):
    matrix = RANDOM.uniform(1, 2, (4, 4))

    def stages(p, q):
        p, q = (transform(p.type.of(matrix), v) for v in (p, q))
        window = project(cut_edge(p, q, p.type.of(3), p.type.of(-4), "difference"), Framebuffer(64, 48))
        return snap(window.x, 4), window.y, window.depth

    p, q = RANDOM.uniform(1, 2, (2, 9, 4))
    direct = stages(pr.number(number).of(p), pr.number(number).of(q))
    table = pr.measure_kernel(stages, number, p=p, q=q)
    assert table.value.tolist() == [x for value in direct for x in value.floats()]
    assert set(table.status) == {"ok"}
    assert set(table.truth[:9] * 16 % 1) == {0}


def test_a_kernel_is_explained_at_its_worst_sample():
    def kernel(uv, time):
        moved = uv + time
        return pr.sin(moved) * ((uv > 0) - (uv < 0))

    (e,) = pr.explain(kernel, "float16", uv=[0.5, 0.01], time=100)
    assert e.inputs == {"uv": 0.01, "time": 100}
    assert (e.operations[0].name, e.operations[0].number) == ("moved", "float16")
    assert e.operations[0].sensitivity == pytest.approx(np.cos(100))
    assert abs(e.remainder) < abs(e.error) / 100


def test_a_vector_may_be_made_of_vectors():
    built = pr.evaluate(lambda v: pr.vec(v.zy, 0, v.x > 0), "float32", v=[[1, 2, 3], [-4, 5, 6]])
    assert built.tolist() == [[3, 2, 0, 1], [6, 5, 0, 0]]
    assert pr.evaluate(lambda v: pr.vec(np.ones(2), v.xy > 1), "float32", v=[1, 2]).tolist() == [1, 1, 0, 1]


def test_a_list_of_numbers_is_not_taken_for_the_vector():
    def reach(a, b, t):
        return pr.length(pr.mix(a, b, t))

    assert pr.evaluate(reach, "float32", a=[0, 0, 0], b=[2, 4, 4], t=[0.5]).tolist() == [3]
    with pytest.raises(pr.InputError, match="or t may be the vector"):
        pr.evaluate(reach, "float32", a=[0, 0, 0], b=[2, 4, 4], t=[0, 1])
    assert pr.evaluate(reach, "float32", a=[[0, 0, 0]], b=[[2, 4, 4]], t=[0, 1]).tolist() == [0, 6]


@pytest.mark.parametrize(
    "function", [np.linalg.norm, np.mean, lambda v: np.dot(v, v), lambda v: np.fmax(v, 0)]
)
def test_what_numpy_would_get_wrong_is_refused(function):
    with pytest.raises(pr.InputError, match=r"^NumPy's \w+ does not work"):
        pr.evaluate(lambda v: function(v), "float32", v=[[3, 4]])


def test_the_wider_type_has_the_larger_range_too():
    def total(first, second):
        return pr.evaluate(lambda x: pr.cast(1, first) + pr.cast(x, second), "float32", x=20000)

    assert total("mediump", "float16") == 20000 and total("q16.16", "float32") == 20001
    for other in ("q16.16", "float16"):
        with pytest.raises(pr.InputError, match="neither"):
            total("q2.30", other)


@pytest.mark.parametrize("x", [10**6, -(10**6)])
def test_a_function_that_runs_away_is_refused_even_if_the_formula_comes_back(x):
    with pytest.raises(pr.InputError, match="run away"):
        pr.evaluate(lambda x: pr.exp(x) / pr.exp(2 * x), "mp64", x=x)


def test_a_truth_may_overflow_a_users_type():
    class Decimals(pr.ScalarType):
        name, context = "decimal7", decimal.Context(prec=7, Emax=99)

        def nearest(self, x):
            return self.context.divide(x.numerator, x.denominator)

        def spacing(self, x):
            return Fraction(10) ** (self.nearest(x).adjusted() - 6)

    table = pr.measure_kernel(lambda x: pr.exp(x), Decimals(), x=[1, 300])
    assert list(table.status) == ["ok", "nonfinite"] and table.truth[1] == pytest.approx(np.exp(300))


@pytest.mark.parametrize("shape", [(2, 3), (5, 2, 3)])
def test_an_input_that_is_taken_apart_twice_is_a_matrix(shape):
    random = np.random.default_rng(0)
    m, v = random.integers(-9, 9, shape), random.integers(-9, 9, (5, 3))
    product = pr.evaluate(lambda m, v: pr.vec(*(pr.dot(row, v) for row in m)), "float32", m=m, v=v)
    assert (product == (m * v[:, None]).sum(axis=-1)).all()
    corner = pr.evaluate(lambda m, x: m[1][2] * x, "float32", m=m, x=v[:, 0])
    assert (corner == m[..., 1, 2] * v[:, 0]).all()
