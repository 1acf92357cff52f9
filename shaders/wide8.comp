// Our traversal for GPUs: compressed 8-wide nodes, after Ylitie, Karras and
// Laine, "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide
// BVHs", 2017, on two levels. gpu/quantized/wide8.go describes the nodes.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "traverse.glsl"

// A group is the children of one node that are still to be visited: the row of
// the first, and a bit for each. Inner nodes have the top 8 bits, nearest
// highest, above a mask of the slots that hold one. Leaves have the low 24.
const uint LEAF_BITS = 0x00ffffff;

// The bottom of the stack is in shared memory; deeper entries are rare.
const uint SHORT = 8;
shared uvec2 shortStack[SHORT * gl_WorkGroupSize.x];
uvec2 deepStack[STACK];
uint depth;

void pushGroup(uvec2 group) {
	if (depth < SHORT) {
		shortStack[depth * gl_WorkGroupSize.x + gl_LocalInvocationIndex] = group;
	} else {
		deepStack[depth - SHORT] = group;
	}
	depth++;
}

uvec2 popGroup() {
	depth--;
	return depth < SHORT ? shortStack[depth * gl_WorkGroupSize.x + gl_LocalInvocationIndex] : deepStack[depth - SHORT];
}

// flip maps a slot to its place in the order of visits.
uint flip() { return (rcp.x < 0 ? 0 : 1) | (rcp.y < 0 ? 0 : 2) | (rcp.z < 0 ? 0 : 4); }

// hitFour returns the group bits of those among four children that the ray hits.
uint hitFour(uint meta, uvec3 lo, uvec3 hi) {
	bvec3 negative = lessThan(rcp, vec3(0));
	uvec3 nearBytes = mix(lo, hi, negative), farBytes = mix(hi, lo, negative);
	uint inner = (meta & meta << 1 & 0x10101010) >> 4;
	uint places = (meta ^ inner * flip()) & 0x1f1f1f1f, bits = meta >> 5 & 0x07070707, hit = 0;
	for (int i = 0; i < 4; i++) {
		float enter;
		if (hitBox(nearBytes, farBytes, i, enter)) {
			hit |= (bits >> 8 * i & 0xff) << (places >> 8 * i & 0xff);
		}
	}
	return hit;
}

Hit trace(Ray ray, uint flags, uint mask) {
	begin(ray, flags, mask);
	uvec2 nodes = uvec2(0, 1u << 31), leaves = uvec2(0);
	uint objectDepth = NONE; // of the stack when the instance was entered
	bool finished = false;
	depth = 0;
	// One flat loop: each turn is a node, then one leaf item, then a pop.
	while (!finished) {
		if (leaves.y == 0) {
			uint place = findMSB(nodes.y), slot = place - 24 ^ flip();
			uint row = nodes.x + 5 * bitCount(nodes.y & (1u << slot) - 1);
			nodes.y ^= 1u << place;
			if (nodes.y > LEAF_BITS) {
				pushGroup(nodes);
			}
			uvec4 head = tree.at[row], links = tree.at[row + 1], x = tree.at[row + 2], y = tree.at[row + 3], z = tree.at[row + 4];
			enterNode(head);
			uint hit = hitFour(links.z, uvec3(x.x, y.x, z.x), uvec3(x.z, y.z, z.z)) | hitFour(links.w, uvec3(x.y, y.y, z.y), uvec3(x.w, y.w, z.w));
			nodes = uvec2(links.x, hit & ~LEAF_BITS | head.w >> 24);
			leaves = uvec2(links.y, hit & LEAF_BITS);
		}

		if (leaves.y != 0) {
			uint item = findLSB(leaves.y);
			leaves.y &= leaves.y - 1;
			if (objectDepth != NONE) {
				uint row = leaves.x + 3 * item;
				uvec4 a = tree.at[row], b = tree.at[row + 1], c = tree.at[row + 2];
				if (hitTriangle(project(a.xyz), project(b.xyz), project(c.xyz), b.w >= NON_OPAQUE)) {
					best.primitive = a.w;
					best.geometry = b.w & ~NON_OPAQUE;
					finished = satisfied();
				}
			} else if (enterInstance(leaves.x + 4 * item)) {
				if (nodes.y > LEAF_BITS) {
					pushGroup(nodes);
				}
				if (leaves.y != 0) {
					pushGroup(leaves);
				}
				objectDepth = depth;
				nodes = uvec2(0, 1u << 31);
				leaves.y = 0;
			}
		}

		if (leaves.y == 0 && nodes.y <= LEAF_BITS) {
			if (depth == 0) {
				finished = true;
			} else {
				if (depth == objectDepth) {
					objectDepth = NONE;
					enterWorld();
				}
				nodes = popGroup();
				if (nodes.y <= LEAF_BITS) {
					leaves = nodes;
				}
			}
		}
	}
	return finish(finished);
}
