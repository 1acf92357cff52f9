// Our traversal for software devices: quantized 4-wide nodes over pairs of
// triangles. Such a device loads every word of every lane separately, so this
// layout needs the fewest words. gpu/quantized/wide4.go describes it.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "traverse.glsl"

// A reference is a row, shifted left, and whether it is a leaf.
const uint DONE = NONE;

void order(inout uint a, inout uint b) {
	uint first = min(a, b);
	b = max(a, b);
	a = first;
}

Hit trace(Ray ray, uint flags, uint mask) {
	begin(ray, flags, mask);
	uint stack[STACK];
	uint depth = 0, objectDepth = NONE, ref = 0;
	while (ref != DONE) {
		bool pop = true;
		if ((ref & 1) == 0) {
			uint row = ref >> 1;
			uvec4 head = tree.at[row], lo = tree.at[row + 1], hi = tree.at[row + 2];
			enterNode(head);
			bvec3 negative = lessThan(rcp, vec3(0));
			uvec3 nearBytes = mix(lo.xyz, hi.xyz, negative), farBytes = mix(hi.xyz, lo.xyz, negative);
			// A key is where the ray enters a child, with the child's offset in its low byte.
			uint keys[4];
			for (int i = 0; i < 4; i++) {
				float enter;
				uint offset = hi.w >> 8 * i & 0xff;
				keys[i] = hitBox(nearBytes, farBytes, i, enter) && offset != 0xff ? floatBitsToUint(enter) & 0x7fffff00 | offset : NONE;
			}
			order(keys[0], keys[1]);
			order(keys[2], keys[3]);
			order(keys[0], keys[2]);
			order(keys[1], keys[3]);
			order(keys[1], keys[2]);
			for (int i = 3; i > 0; i--) {
				if (keys[i] != NONE) {
					stack[depth++] = lo.w + (keys[i] & 0xff);
				}
			}
			pop = keys[0] == NONE;
			ref = pop ? 0 : lo.w + (keys[0] & 0xff);
		}
		if ((ref & 1) != 0) {
			uint row = ref >> 1;
			pop = true;
			if (objectDepth != NONE) {
				uvec4 r0 = tree.at[row], r1 = tree.at[row + 1], r2 = tree.at[row + 2];
				vec3 a = project(r0.xyz), b = project(r1.xyz), c = project(r2.xyz), d = project(uvec3(r0.w, r1.w, r2.w));
				bool nonOpaque = rayFlags >= CULL_BACK && tree.at[row + 3].z >= NON_OPAQUE;
				bool first = hitTriangle(a, b, c, nonOpaque), second = hitTriangle(a, c, d, nonOpaque);
				if ((first || second) && !OCCLUSION) {
					uvec4 ids = tree.at[row + 3];
					uint turns = second ? ids.w >> 2 : ids.w & 3;
					vec3 weights = vec3(1 - best.u - best.v, best.u, best.v);
					weights = turns == 0 ? weights : turns == 1 ? weights.zxy : weights.yzx;
					best = Hit(0, weights.y, weights.z, instance, ids.z & ~NON_OPAQUE, second ? ids.y : ids.x);
				}
				if (satisfied()) {
					depth = 0;
				}
			} else if (enterInstance(row)) {
				objectDepth = depth;
				ref = 0;
				pop = false;
			}
		}
		if (pop) {
			if (depth == objectDepth) {
				objectDepth = NONE;
				enterWorld();
			}
			ref = depth == 0 ? DONE : stack[--depth];
		}
	}
	return finish(ref == DONE);
}
