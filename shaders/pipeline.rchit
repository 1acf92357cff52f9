#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_GOOGLE_include_directive : require
#include "hit.glsl"

layout(location = 0) rayPayloadInEXT Hit payload;
hitAttributeEXT vec2 weights;

// gpu/accel puts the instance's index in its custom index.
void main() { payload = Hit(floatBitsToUint(gl_HitTEXT), weights.x, weights.y, gl_InstanceCustomIndexEXT, gl_GeometryIndexEXT, gl_PrimitiveID); }
