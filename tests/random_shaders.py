"""Random GLSL ES programs whose results the language defines: nothing is out of range or left unset.

A formula has `$` and a type for each operand. F, I, U and B are float, int, uint and bool scalars or vectors
of its result's size, and M is its matrix type. `$$F` is that type's name, `@F` a variable to write to, and
`$<3` an index below 3. `tame` keeps a float within ±4.
"""

import random
import re

SCALARS = {"F": "float", "I": "int", "U": "uint", "B": "bool"}
VECTORS = {"F": "vec", "I": "ivec", "U": "uvec", "B": "bvec"}
MATRICES = {"mat2": (2, 2), "mat3": (3, 3), "mat4": (4, 4), "mat2x3": (2, 3), "mat3x2": (3, 2)}
HEAD = """#version 310 es
precision highp float; precision highp int;
struct Inner { ivec2 n; float x; };
struct Outer { Inner inner[2]; vec3 v; bool on; };
uniform mat3x2 m; uniform ivec4 k; uniform bool on; uniform float weights[3];
in vec4 a; in vec4 b; layout(location = 0) out vec4 o;
int calls = 0;
bool counted(bool p) { calls++; return p; }
"""
UNIFORMS = {"m": [[1, -2, 0.5], [0.25, 3, -1]], "k": [-1, 3, -70000, 0], "on": 1, "weights": [0.3, -2, 1.5]}

ANY_SIZE = {
    "F": """$F + $F; $F - $F; $F * $F; $F * $float; $float - $F; $F / (abs($F) + 0.5); -$F; abs($F); sign($F);
        floor($F); ceil($F); trunc($F); roundEven($F); fract($F); mod($F, 1.3); mod($F, -abs($F) - 0.6);
        min($F, $F); max($F, $float); clamp($F, -abs($F), abs($F)); mix($F, $F, fract($F)); mix($F, $F, $B);
        step($F, $F); step($float, $F); smoothstep(-abs($F), abs($F) + 0.5, $F); sqrt(abs($F));
        inversesqrt(abs($F) + 0.5); sin(tame($F)); cos(tame($F)); tan(tame($F) / 4.0); atan($F);
        exp(tame($F)); atan($F + 0.01, abs($F) + 0.1); exp2(tame($F)); log(abs($F) + 0.5);
        log2(abs($F) + 0.5); tanh(tame($F)); pow(abs($F) + 0.5, tame($F)); sinh(tame($F)); cosh(tame($F));
        asinh($F); acosh(abs($F) + 1.5); atanh(tame($F) / 5.0); radians($F); degrees($F) / 50.0;
        normalize(abs($F) + 0.1); reflect($F, $F); refract($F, $F, abs($float)); faceforward($F, $F, $F);
        ldexp($F, ($I & 7) - 4); $$F($I >> 27); $$F($U % 9u); $$F($B); $$F($float); tame($$F($I));
        tame($$F($U))""",
    "I": """$I + $I; $I - $int; $I * $I; -$I; ~$I; ($I >> 1) / ($I | 1); ($I & 0x7fffffff) % (($I & 255) + 1);
        $I & $I; $I | $I; $I ^ $int; $I << ($I & 31); $I >> ($U & 31u); $I >> $<32; abs($I >> 1); sign($I);
        min($I, $I); max($I, $int); clamp($I, $$I(-5), $I & 1023); mix($I, $I, $B); $$I(tame($F) * 7.3);
        $$I($U); $$I($B); $$I($int)""",
    "U": """$U + $U; $U - $U; $U * $uint; -$U; ~$U; $U / ($U | 1u); $U % ($U | 1u); $U & $U; $U | $uint;
        $U ^ $U; $U << $<32; $U >> ($I & 31); min($U, $U); max($U, $U); clamp($U, $$U(3u), $U | 3u); $$U($I);
        $$U($B); $$U(abs(tame($F)) * 7.3)""",
    "B": "$$B($I); $$B($U & 1u); $$B(floor($F)); mix($B, $B, $B); isnan($F); isinf($F)",
}
OF_VECTORS = {
    "B": """lessThan($F, $F); greaterThanEqual($F, $F); lessThanEqual($I, $I); greaterThan($U, $U); not($B);
        equal($I & 1, $I & 1); notEqual($B, $B)"""
}
OF_MATRICES = (
    "$M + $M; $M - $float; $M * $float; -$M; $M / 3.0; matrixCompMult($M, $M); $$M($float); $$M($mat4)"
)
OF_ONE_TYPE = {
    "float": """dot($vec3, $vec3); length($vec2); distance($vec4, $vec4); length($float); determinant($mat2);
        determinant($mat3); determinant($mat4); $mat3[$<3][$<3]; $mat2x3[1].z; weights[$<3]; $float[3][$<3];
        $Inner.x; $Outer.inner[$<2].x""",
    "vec2": "$mat3x2 * $vec3; $vec3 * $mat2x3; $mat2 * $vec2; $mat3x2[$<3]; vec2($bool, $float)",
    "vec3": "cross($vec3, $vec3); $mat3 * $vec3; $vec2 * $mat3x2; vec3($float, $vec2); $Outer.v; vec3($vec4)",
    "vec4": "$vec4 * $mat4; vec4($mat2); vec4($vec2, $vec2)",
    "int": "$Inner.n[$<2]; $int[4][$<4]; $int[4].length()",
    "ivec2": "$Inner.n; $Outer.inner[$<2].n.yx",
    "bool": """$float < $float; $float >= $float; $int <= $int; $uint > $uint; $int == $int; $ivec2 != $ivec2;
        $bvec3 == $bvec3; $Inner == $Inner; $int[4] != $int[4]; $mat2 == $mat2; !$bool; $bool && $bool;
        $bool || $bool; $bool ^^ $bool; $bool && counted($bool); $bool || counted($bool); any($bvec3);
        all($bvec2); $Outer.on""",
    "mat2": "$mat3x2 * $mat2x3; inverse(mat2(tame(vec4($mat2))) + mat2(9.0)); mat2($vec4); transpose($mat2)",
    "mat3": """$mat2x3 * $mat3x2; $mat3 * $mat3; outerProduct($vec3, $vec3); mat3($mat2);
        inverse(mat3(tame($vec3), tame($vec3), tame($vec3)) + mat3(13.0))""",
    "mat4": "transpose($mat4); inverse(outerProduct(tame($vec4), tame($vec4)) / 9.0 + mat4(9.0))",
    "mat2x3": "transpose($mat3x2); outerProduct($vec3, $vec2); $mat3 * $mat2x3",
    "mat3x2": "transpose($mat2x3); mat3x2($vec2, $vec2, $vec2)",
}
CONSTRUCTORS = {
    "Inner": "Inner($ivec2, $float)",
    "Outer": "Outer(Inner[2]($Inner, $Inner), $vec3, $bool)",
    "float[3]": "float[3]($float, $float, $float)",
    "int[4]": "int[4]($int, $int, $int, $int)",
}
INPUTS = {
    "F": "a; b; vec4(0.7, -1.5, 2.0, 0.0)",
    "I": "k; ivec4(a * 3.0); ivec4(b * 65536.0) * 32003; ivec4(-1, 0x7fffffff, -0x7fffffff - 1, 5)",
    "U": "uvec4(k); uvec4(ivec4(a * 65536.0)) * 2654435761u; uvec4(1u, 0xffffffffu, 0x80000000u, 255u)",
    "B": "lessThan(a, b); greaterThan(b, vec4(0)); bvec4(on, true, false, !on)",
}
WRITES = """@F = tame($F); @F += $F; @F *= sin(tame($float)); @F = modf($F, spare_$$F); @I = $I; @I += $I;
    @I ^= $I; @I >>= $<32; @I++; @U = $U; @U *= $U; @U |= $uint; --@U; @B = $B; @vec4.wy = $vec2;
    @vec3.zyx -= $vec3; @vec4[$<4] = $float; @ivec3[$<3] -= $int; @bvec2[$<2] = $bool; @mat3[$<3] = $vec3;
    @mat2x3[$<2][$<3] = $float; @mat2 *= $mat2 / 3.0; @vec3 *= $mat3 / 3.0; @mat4 = $mat4; @Inner = $Inner;
    @Outer = $Outer; @Outer.inner[$<2].n[$<2] += $int; @Outer.inner[$<2] = $Inner; @Outer.v.yz = $vec2;
    @float[3][$<3] = $float; @int[4][$<4] = $int; @int[4] = $int[4]"""
TYPES = [
    *SCALARS.values(),
    *(f"{v}{n}" for v in VECTORS.values() for n in (2, 3, 4)),
    *MATRICES,
    *CONSTRUCTORS,
]
FLOATS = ["float", "vec2", "vec3", "vec4"]
SLOT = re.compile(rf"(\$\$|\$<|\$|@)({'|'.join(map(re.escape, sorted(TYPES, key=len)[::-1]))}|[FIUBM]|\d+)")


def listed(text):
    return [" ".join(each.split()) for each in text.split(";") if each]


def type_of(letter, size):
    return SCALARS[letter] if size == 1 else f"{VECTORS[letter]}{size}"


SIZED = {type_of(letter, size): (letter, size) for letter in SCALARS for size in (1, 2, 3, 4)}


class Program:
    """`text` is a fragment shader whose output depends on every variable that it wrote."""

    def __init__(self, seed):
        self.random, self.names = random.Random(seed), 0
        self.globals, self.locals, self.functions = (
            {},
            [],
            [],
        )  # locals are (name, type, whether it is writable)
        functions = [self.function() for _ in range(2)]
        body = self.block(8, 2, ["return"])
        declared = [f"{type} {name};" for type, name in self.globals.items()]
        started = [f"{name} = {self.leaf(type, fresh=True)};" for type, name in self.globals.items()]
        summed = [line for type, name in self.globals.items() for line in self.summed(name, type)]
        self.text = "\n".join(
            [
                HEAD,
                *(f"{t} spare_{t}; {t} tame({t} x) {{ return 4.0 * x / (abs(x) + 3.0); }}" for t in FLOATS),
                *declared,
                *functions,
                f"void run() {{\n{body}\n}}",
                "void main() {",
                *(f"spare_{type} = {type}(0);" for type in FLOATS),
                *started,
                "run(); uint hash = uint(calls); o = spare_vec4 + spare_float;",
                *summed,
                "o.zw = vec2(hash >> 16, hash & 65535u) ; o.xy += spare_vec2 + spare_vec3.yz; }",
            ]
        )

    def summed(self, x, type):
        if type in SIZED:
            letter, size = SIZED[type]
            for part in [x] if size == 1 else (f"{x}[{i}]" for i in range(size)):
                weighted = (
                    f"o.{self.random.choice('xy')} += {self.random.uniform(0.5, 1):.2f} * tame({part});"
                )
                yield weighted if letter == "F" else f"hash = hash * 31u + uint({part});"
            return
        members = {
            "Inner": {".n": "ivec2", ".x": "float"},
            "Outer": {".inner[0]": "Inner", ".inner[1]": "Inner", ".v": "vec3", ".on": "bool"},
        }
        length, its = (int(type[-2]), type[:-3]) if "[" in type else (0, "")
        length, its = (MATRICES[type][0], f"vec{MATRICES[type][1]}") if type in MATRICES else (length, its)
        for step, part in members.get(type, {f"[{i}]": its for i in range(length)}).items():
            yield from self.summed(x + step, part)

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def filled(self, formula, depth, size=1, matrix="", fresh=False):
        def operand(slot):
            sign, type = slot.groups()
            if sign == "$<":
                varies = depth >= 0 and self.random.random() < 0.6
                return (
                    f"int(({self.expression('uint', depth - 1)}) % {type}u)"
                    if varies
                    else str(self.random.randrange(int(type)))
                )
            type = type_of(type, size) if type in SCALARS else matrix if type == "M" else type
            if sign == "$":
                return f"({self.leaf(type, fresh) if fresh else self.expression(type, depth)})"
            return self.variable(type) if sign == "@" else type

        return SLOT.sub(operand, formula)

    def variable(self, type):
        """One that may be written to."""
        own = [name for name, its, writable in self.locals if its == type and writable]
        if own and self.random.random() < 0.5:
            return self.random.choice(own)
        return self.globals.setdefault(type, self.name())

    def swizzle(self, size, of=4):
        return "." + "".join(self.random.choices("xyzw"[:of], k=size))

    def leaf(self, type, fresh=False):
        """A variable, or if it is `fresh`, what is made of inputs and literals."""
        known = [name for name, its, _ in self.locals if its == type] + [self.globals.get(type)]
        if not fresh and any(known) and self.random.random() < 0.7:
            return self.random.choice(list(filter(None, known)))
        if type in SIZED:
            letter, size = SIZED[type]
            return self.random.choice(listed(INPUTS[letter])).join("()") + self.swizzle(size)
        if type == "mat3x2" and self.random.random() < 0.5:
            return "m"
        columns, rows = MATRICES.get(type, (0, 0))
        constructor = CONSTRUCTORS.get(type) or f"{type}({', '.join([f'$vec{rows}'] * columns)})"
        return self.filled(constructor, 0, fresh=fresh) if fresh else self.filled(constructor, 0)

    def expression(self, type, depth):
        if depth <= 0 or self.random.random() < 0.1:
            return self.leaf(type)
        letter, size = SIZED.get(type, ("", 1))
        formulas = [
            ANY_SIZE.get(letter),
            OF_ONE_TYPE.get(type),
            CONSTRUCTORS.get(type),
            f"$bool ? ${type} : ${type}",
        ]
        formulas += [size > 1 and OF_VECTORS.get(letter), type in MATRICES and OF_MATRICES]
        if letter:
            wider = type_of(letter, of := self.random.randint(2, 4))
            formulas += [f"${wider}{self.swizzle(size, of)}", size == 1 and f"${wider}[$<{of}]"]
        formula = self.random.choice(listed(";".join(filter(None, formulas))))
        return self.filled(formula, depth - 1, size, type)

    def function(self):
        returns, given, changed, made = self.random.choices(TYPES, k=4)
        name, *parameters = (self.name() for _ in range(4))
        first = self.leaf(made)
        self.locals = [
            (each, type, True) for each, type in zip(parameters, (given, changed, made), strict=True)
        ]
        body = self.block(3, 1, [f"return ${returns}"])
        last, self.locals = self.expression(returns, 2), []
        self.functions.append((name, returns, given, changed, made))
        head = f"{returns} {name}({given} {parameters[0]}, inout {changed} {parameters[1]}, "
        head += f"out {made} {parameters[2]})"
        return f"{head} {{\n{parameters[2]} = {first};\n{body}\nreturn {last};\n}}"

    def block(self, length, depth, exits, *counters):
        outer, self.locals = self.locals, [*self.locals, *((name, "int", False) for name in counters)]
        lines = [self.statement(depth, exits) for _ in range(self.random.randint(length // 2 + 1, length))]
        self.locals = outer
        return "\n".join(lines)

    def statement(self, depth, exits):
        kinds = ["write"] * 5 + ["declare", "exit"] + ["call"] * bool(self.functions)
        kinds += ["if", "if", "for", "while", "do", "switch"] * (depth > 0)
        i, in_loop = self.name(), [*exits, "break", "continue"]

        def block(exits=exits, *counters):
            return f"{{\n{self.block(3, depth - 1, exits, *counters)}\n}}"

        def condition():
            return self.expression("bool", 2)

        match self.random.choice(kinds):
            case "write":
                return self.filled(self.random.choice(listed(WRITES)), 2, self.random.randint(1, 4)) + ";"
            case "declare":
                line = f"{(type := self.random.choice(TYPES))} {i} = {self.expression(type, 2)};"
                self.locals.append((i, type, True))
                return line
            case "exit":
                return f"if ({condition()}) {self.filled(self.random.choice(exits), 1)};"
            case "call":  # through variables of its own, so that no order of copying matters
                name, returns, given, changed, made = self.random.choice(self.functions)
                call = f"{changed} p = ${changed}; {made} q; {given} r = ${given}; "
                call += f"{returns} s = {name}(r, p, q);"
                return self.filled(f"{{ {call} @{returns} = s; @{changed} = p; @{made} = q; }}", 1)
            case "if":
                return f"if ({condition()}) {block()}" + (
                    f" else {block()}" if self.random.random() < 0.5 else ""
                )
            case "for":
                last = self.filled("$<3", 1)
                return f"for (int {i} = 0; {i} < {last} + 1 && {i} < 3; {i}++) {block(in_loop, i)}"
            case "while":
                return f"int {i} = 0; while ({i}++ < 3 && ({condition()})) {block(in_loop, i)}"
            case "do":
                return f"int {i} = 0; do {block(in_loop, i)} while (++{i} < 3 && ({condition()}));"
        labels = self.random.sample(["case -1", "case 0", "case 1", "case 2", "default"], 3)
        cases = (
            f"{label}: {block([*exits, 'break'])} {self.random.choice(['break;', ''])}" for label in labels
        )
        return f"switch ({self.filled('$<4', 1)} - 1) {{ {' '.join(cases)} }}"
