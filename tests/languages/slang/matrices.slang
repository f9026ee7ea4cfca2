// Slang 2026.12: slangc matrices.slang -target spirv -O0 -fvk-use-entrypoint-name -o matrices.spv
cbuffer C { row_major float3x4 rows; column_major float3x4 columns; float3x4 several[2]; };
struct V { float4 position : SV_Position; float3 a : A; float3 b : B; float3 c : C; };

[shader("vertex")]
V vs(float4 p : POSITION) { return { p, mul(rows, p), mul(columns, p), mul(several[1], p) }; }

[shader("fragment")]
float3 ps(V v) : SV_Target { return v.a * rows[0][3]; }
