#version 300 es
#define SHADER_NAME sloped
precision highp float;
in vec2 uv; void main() {}