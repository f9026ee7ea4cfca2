"""Other languages, read into kernels."""

SHADER_STAGES = ("vertex", "fragment")
STAGES = {  # of a GLSL file, by its suffix
    **dict.fromkeys((".frag", ".fs", ".fsh", ".fp", ".glslf", ".fragmentshader"), "frag"),
    **dict.fromkeys((".vert", ".vs", ".vsh", ".vp", ".glslv", ".vertexshader"), "vert"),
}
HLSL = (".hlsl", ".fx")
SHADERS = (*STAGES, ".glsl", *HLSL, ".wgsl", ".spv")


# The modules that other packages may import.
EXPORTED = """
    entries guesses stated usage
    feeds fpcore given shader spirv.derivatives spirv.flow spirv.interface spirv.raising
    glsl glsl_versions qualifiers spirv.floats spirv.module spirv.values variables
    images sampling.formats sampling.texture
"""
