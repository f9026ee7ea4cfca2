#version 300 es
#define SHADER_NAME minified
precision highp float;
in vec2 uv; uniform sampler2D image; out vec4 color;
void main() { color = texture(image, 8. * uv + 1. / 32.); }