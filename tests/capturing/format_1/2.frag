#version 300 es
#define SHADER_NAME cube
precision highp float;
in vec2 uv; uniform samplerCube image; out vec4 color;
void main() { color = texture(image, vec3(5. * uv - 2.53, .97)); }