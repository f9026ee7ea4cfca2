#version 300 es
// Facing the eye, the dot product of two unit vectors can round to just over 1.
precision mediump float;
in vec3 v_normal;
in vec3 v_to_eye;
out vec4 o_color;
void main() {
    float facing = dot(normalize(v_normal), normalize(v_to_eye));
    o_color = vec4(vec3(pow(1.0 - facing, 5.0)), 1.0);
}
// Cure: clamp the base of pow.
