#version 300 es
#define SHADER_NAME counted
precision highp float;
in vec2 uv; uniform highp isampler2D image; out vec4 color;
void main() { color = vec4(texture(image, uv).x + 80) / 160.; }