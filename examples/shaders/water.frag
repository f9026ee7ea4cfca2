#version 300 es
// Rippling water, written in highp throughout.
precision highp float;
uniform float u_time;        // seconds
uniform vec3 u_sun;
uniform vec3 u_deep;
in vec2 v_uv;
in vec3 v_to_eye;            // metres
out vec4 o_color;

float ripple(float phase) { return 0.1 * cos(phase); }

void main() {
    vec2 phases = v_uv * 40.0 + u_time;
    vec3 normal = normalize(vec3(ripple(phases.x), 1.0, ripple(phases.y)));
    vec3 view = normalize(v_to_eye);
    float light = max(dot(normal, normalize(u_sun)), 0.0);
    float fresnel = 0.02 + 0.5 * pow(max(1.0 - dot(normal, view), 0.0), 5.0);
    vec3 color = mix(u_deep * light, vec3(0.6, 0.8, 1.0), fresnel);
    o_color = vec4(color, 1.0);
}
