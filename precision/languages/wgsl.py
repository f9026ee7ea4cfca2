"""WGSL to SPIR-V, by naga: its own program, or else its build for Node.js.

naga keeps no `let`, and that build gives no lines. So each `let` is compiled as a `var`, and each statement
comes after a call that tells its line.
"""

import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from precision.errors import InputError, unknown
from precision.graph.source import Site
from precision.languages.glsl import read_text
from precision.languages.programs import Insertion, closing, line_at, run, with_insertions
from precision.languages.spirv.module import Instruction, Module, located

INSTALL = (
    "reading WGSL needs naga: `cargo install naga-cli`, or with Node.js `npm install --global naga-wasm`; "
    "or give a .spv file"
)
LINE = "prcsn_line"  # the function that marks one
OVERRIDE = re.compile(
    r"(?:@id\s*\([^)]*\)\s*)?\boverride\s+(?P<name>\w+)\s*(?::(?P<type>[^=;]*))?(?:=(?P<value>[^;]*))?;"
)
INDEX = r"@builtin\(\s*(vertex|instance)_index\s*\)\s*(\w+)"  # which a draw gives by GLSL's name
NO_STATEMENTS = ("else", "case", "default", "continuing")  # though they may follow a brace
IN_NODE = """
const fs = await import("node:fs"), { translate } = await import(process.argv[1]);
const source = fs.readFileSync("shader.wgsl", "utf8");
const flags = { debug: true, adjustCoordinateSpace: false, clampFragDepth: false };
try { fs.writeFileSync("shader.spv", translate({ from: "wgsl", to: "spirv", source, options: { flags } })); }
catch (error) { console.log(error.formatted ?? String(error)); }
"""


def command() -> tuple[str, ...] | None:
    """That which makes shader.spv of shader.wgsl."""
    if naga := shutil.which("naga"):
        return str(Path(naga).absolute()), "-g", "--keep-coordinate-space", "shader.wgsl", "shader.spv"
    node, npm = shutil.which("node"), shutil.which("npm")
    if node and npm and (script := _global_packages(npm) / "naga-wasm/dist/node.js").is_file():
        return str(Path(node).absolute()), "--input-type=module", "--eval", IN_NODE, script.as_uri()
    return None


@cache
def _global_packages(npm: str) -> Path:
    told = subprocess.run([npm, "root", "--global"], capture_output=True, check=False).stdout
    return Path(told.decode(errors="replace").strip()).absolute()


def compiled(
    text: str, path: Path, overrides: Mapping[str, Any], preludes: Sequence[Path], entry: str | None
) -> Module:
    """The module of one entry point of `text`: by default its only fragment shader, or its only one."""
    if not (naga := command()):
        raise InputError(f"{path}: {INSTALL}")
    texts = {each.as_posix(): read_text(each) for each in preludes} | {path.as_posix(): text}
    lines = {name: re.split(r"\r\n?|\n", each) for name, each in texts.items()}
    sites = [Site(name, n, line.strip()) for name, own in lines.items() for n, line in enumerate(own, 1)]
    code = _overridden("\n".join(map(_without_comments, texts.values())), overrides, sites)
    code = re.sub(r"\btexture_external\b", "texture_2d<f32>", code)
    marked = with_insertions(code, _marks(code)) + f"\nfn {LINE}(line: i32) {{}}\n"
    binary, said = run(naga, (("shader.wgsl", re.sub(r"\blet\b(?![^;]*= *&)", "var", marked)),), path)
    if not binary:  # a `let` may hold a pointer or a texture, which a `var` cannot
        binary, said = run(naga, (("shader.wgsl", marked),), path)
    if not binary:
        raise _error(said, sites)
    if not re.search(r"@\s*(vertex|fragment|compute)\b", code):
        raise InputError(f"{path}: it has no entry point, which is a function marked @vertex or @fragment")
    entry = entry or ("fragment" if re.search(r"@\s*fragment\b", code) else None)
    return Module(binary, path.as_posix(), texts, entry, partial(_with_lines, sites=sites))


def _overridden(code: str, overrides: Mapping[str, Any], sites: Sequence[Site]) -> str:
    """With a constant for each `override`, as a pipeline would make it."""
    declared = [each["name"] for each in OVERRIDE.finditer(code)]
    for name in overrides.keys() - set(declared):
        raise InputError(f"{sites[-1].file}: {unknown('override', name, declared)}")

    def constant(found: re.Match[str]) -> str:
        name, type = found["name"], " ".join((found["type"] or "").split())
        if (value := overrides.get(name, found["value"])) is None:
            site = sites[line_at(code, found.start("name")) - 1]._replace(code="")
            raise located(site, f"the override {name} has no default; give it one with -D {name}=VALUE")
        value = str(value).lower() if isinstance(value, bool) else " ".join(str(value).split())
        return f"const {name} = {type}({value});" + "\n" * found[0].count("\n")

    return OVERRIDE.sub(constant, code)


def _without_comments(text: str) -> str:
    """With blanks for them, and for a byte order mark. Block comments nest."""
    text, depth, parts = re.sub(r"\r(?!\n)", "\n", text).replace("\ufeff", " "), 0, []
    is_in_line = False
    for part in re.split(r"(//|/\*|\*/|\n)", text):
        is_in_line = part != "\n" and (is_in_line or (part == "//" and not depth))
        depth += part == "/*" and not is_in_line
        parts.append(re.sub(r"[^\n]", " ", part) if depth or is_in_line else part)
        depth -= part == "*/" and depth > 0 and not is_in_line
    return "".join(parts)


def _marks(code: str) -> Iterator[Insertion]:
    for header in re.finditer(r"\bfn\s+\w+[^{]*\{", code):
        body, depth = code[header.end() - 1 : closing(code, header.end() - 1)], 0
        for found in re.finditer(r"[()]|[{};]\s*(?=(\w+|[*(]))", body):
            depth += (found[0] == "(") - (found[0] == ")")
            if found[1] and not depth and found[1] not in NO_STATEMENTS:
                offset = header.end() - 1 + found.end()
                yield offset, f"{LINE}({line_at(code, offset)}); "


def _with_lines(module: Module, sites: Sequence[Site]) -> None:
    module.language, module.origin_upper_left = "wgsl", True
    for built_in, name in re.findall(INDEX, " ".join(site.code for site in sites)):
        inputs = (id for id, each in module.variables.items() if module.storage(each) == "in")
        own = (id for id in inputs if module.names.get(id) == name and id not in module.locations)
        module.names |= dict.fromkeys(own, f"gl_{built_in.title()}Index")
    marker = next((id for id in module.functions if module.names.get(id) == LINE), None)
    site = Site(module.path, 0)

    def placed(block: list[Instruction]) -> Iterator[Instruction]:
        nonlocal site
        for each in block:
            if each.op == "FunctionCall" and each.operands[0] == marker:
                site = sites[module.constants[each.operands[1]] - 1]
            else:
                yield replace(each, site=site)

    for id, function in list(module.functions.items()):
        site = Site(module.path, 0)
        blocks = {label: list(placed(block)) for label, block in function.blocks.items()}
        module.functions[id] = replace(function, blocks=blocks)
        if not site.line:  # naga's own, as for a division of integers
            module.library.add(id)


def _error(said: str, sites: Sequence[Site]) -> InputError:
    message, line = re.search(r"error: *(\S.*)", said), re.search(r"wgsl:(\d+):\d+", said)
    text = message[1].strip() if message else f"naga failed: {' '.join(said.split()[:40])}"
    site = sites[min(int(line[1]), len(sites)) - 1] if line else Site(sites[-1].file, 0)
    return located(site._replace(code=""), text)
