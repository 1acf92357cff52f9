// What every kernel shares: how rays come in and how hits go out.
// shaders.go declares the same constants for Go.

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#include "hit.glsl"

// Constant 0 is the workgroup size.
layout(constant_id = 1) const bool OCCLUSION = false;
layout(constant_id = 2) const uint CONTROL = 0xff; // flags << 8 | mask
layout(constant_id = 3) const bool FLOOR = false;  // skip traversal
layout(constant_id = 4) const uint STACK = 32;     // entries that the tree can need

const uint PER_RAY = 0xffffffff;

struct Ray {
	vec3 origin;
	float tmin;
	vec3 direction;
	float tmax;
};

layout(buffer_reference, std430, buffer_reference_align = 16) readonly buffer Rays { Ray at[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, std430, buffer_reference_align = 8) writeonly buffer Pairs { uvec2 at[]; };

layout(push_constant) uniform Push {
	Rays rays;
	Words controls;
	uvec2 hits;
	uvec2 scene;
	uint count;
} push;

uint controlOf(uint i) { return CONTROL == PER_RAY ? push.controls.at[i] : CONTROL; }

// An occlusion ray's answer is one word: a t of zero or infinity.
void answer(uint i, Hit hit) {
	if (OCCLUSION) {
		Words(push.hits).at[i] = hit.t >= INFINITE ? hit.t : 0;
		return;
	}
	Pairs hits = Pairs(push.hits);
	hits.at[3 * i] = uvec2(hit.t, floatBitsToUint(hit.u));
	hits.at[3 * i + 1] = uvec2(floatBitsToUint(hit.v), hit.instance);
	hits.at[3 * i + 2] = uvec2(hit.geometry, hit.primitive);
}

// Each kernel defines this.
Hit trace(Ray ray, uint flags, uint mask);

void run(uint i) {
	Ray ray = push.rays.at[i];
	uint control = controlOf(i);
	Hit hit = MISS;
	if (!FLOOR) {
		hit = trace(ray, control >> 8, control & 0xff);
	} else if (dot(ray.origin, ray.direction) == ray.tmin - ray.tmax) {
		hit.t = 0; // only so that the loads cannot be optimised away
	}
	answer(i, hit);
}
