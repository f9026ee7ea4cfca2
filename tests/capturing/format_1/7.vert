#version 300 es
#define SHADER_NAME instanced
precision highp float;
layout(std140) uniform Look { float unused; mat3 turn; vec2 steps[2]; } look;
    in vec2 p; layout(location = 1) in vec4 tint; layout(location = 2) in float blue; out vec2 uv; out vec4 c;
    void main() {
      c = vec4(tint.rg, blue, 1);
      gl_Position = vec4((look.turn * vec3(p, 1)).xy + look.steps[gl_InstanceID], 0, 1);
    }