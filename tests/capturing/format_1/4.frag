#version 300 es
#define SHADER_NAME tinted
precision highp float;
in vec2 uv; uniform vec2 tint[2]; uniform mat2 turn; out vec4 color;
void main() { color = vec4(turn * uv, tint[1]); }