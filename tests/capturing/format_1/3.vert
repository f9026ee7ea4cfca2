#version 300 es
#define SHADER_NAME copy
precision highp float;
in vec2 p; out vec2 uv; void main() { uv = .5 * p + .5; gl_Position = vec4(p, 0, 1); }