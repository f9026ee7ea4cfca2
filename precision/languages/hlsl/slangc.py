"""Slang's compiler as a program, which its wheel lacks: `slangc.py LIBRARY OPTIONS…` writes shader.spv.

It runs in a process of its own, where a crash or an endless compilation can be told in one line.
"""

import ctypes
import sys
from pathlib import Path


def main(library: str, *options: str) -> str | None:
    """What Slang says, if it fails."""
    slang, pointer, size = ctypes.CDLL(library), ctypes.c_void_p, ctypes.c_size_t()
    for function in (slang.spCreateSession, slang.spCreateCompileRequest, slang.spGetCompileRequestCode):
        function.restype = pointer
    slang.spGetDiagnosticOutput.restype = ctypes.c_char_p
    request = pointer(slang.spCreateCompileRequest(pointer(slang.spCreateSession(None))))
    words = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    if slang.spProcessCommandLineArguments(request, words, len(words)) < 0 or slang.spCompile(request) < 0:
        return slang.spGetDiagnosticOutput(request).decode(errors="replace")
    code = slang.spGetCompileRequestCode(request, ctypes.byref(size))
    Path("shader.spv").write_bytes(ctypes.string_at(code, size.value))
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
