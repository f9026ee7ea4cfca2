#version 300 es
#define SHADER_NAME layered
precision highp float;
in vec2 uv; uniform highp sampler2DArray image; out vec4 color;
void main() { color = texture(image, vec3(uv, 1)); }