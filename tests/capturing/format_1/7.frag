#version 300 es
#define SHADER_NAME instanced
precision highp float;
in vec2 uv; in vec4 c; out vec4 color;
void main() { color = c; }