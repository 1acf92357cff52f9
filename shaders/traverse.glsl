// What our own traversal kernels share: the ray's set-up in a space, the test of
// quantized boxes, instances and triangles. gpu/quantized writes the records.

#include "rays.glsl"

layout(local_size_x_id = 0) in;

// A tree is an array of rows. A float in a row's xyz is stored as its bits.
layout(buffer_reference, std430, buffer_reference_align = 16) readonly buffer Tree { uvec4 at[]; };

const float PADDING = 1.0 / (1 << 19); // bvh.Padding, which also covers division's 2.5 ULP
const float CLAMP = 1.0 / (1 << 24) / (1 << 24);
const float FAR = 3e38;
const uint UNFINISHED = 0x7fc00000; // a NaN, for a driver that cuts long loops short

const uint OPAQUE = 1, NO_OPAQUE = 2, FIRST_HIT = 4, CULL_BACK = 16, CULL_FRONT = 32, CULL_OPAQUE = 64, CULL_NO_OPAQUE = 128;
const uint CULL_DISABLE = 1, FLIP_FACING = 2, FORCE_OPAQUE = 4, FORCE_NO_OPAQUE = 8;

// The ray, with its direction scaled by 2^-exponent to about unit length.
Ray world;
int exponent;
uint rayFlags, rayMask;
Hit best;

// The ray in the current space, and that space's tree.
Tree tree;
vec3 origin, rcp, pads;

// In object space: the instance, and the triangle test's axes and shear.
uint instance, instanceFlags;
bool mainX, mainY;
vec3 shear;

float largest(vec3 v) { return max(max(v.x, v.y), v.z); }
float smallest(vec3 v) { return min(min(v.x, v.y), v.z); }

void aim(vec3 from, vec3 direction) {
	vec3 signs = mix(vec3(1), vec3(-1), lessThan(direction, vec3(0)));
	origin = from;
	rcp = signs / max(abs(direction), largest(abs(direction)) * CLAMP);
	pads = signs * (largest(abs(from)) * PADDING);
}

void enterWorld() {
	tree = Tree(push.scene);
	aim(world.origin, world.direction);
}

void begin(Ray ray, uint flags, uint mask) {
	frexp(largest(abs(ray.direction)), exponent);
	float scale = ldexp(1.0, exponent - 1) * 2;
	world = Ray(ray.origin, min(ray.tmin * scale, FAR), ldexp(ray.direction, ivec3(-exponent)), min(min(ray.tmax, FAR) * scale, FAR));
	rayFlags = flags;
	rayMask = mask;
	best = MISS;
	enterWorld();
}

Hit finish(bool finished) {
	if (best.instance != NONE) {
		best.t = floatBitsToUint(ldexp(world.tmax, -exponent));
	}
	if (!finished) {
		best.t = UNFINISHED;
	}
	return best;
}

bool satisfied() { return (rayFlags & FIRST_HIT) != 0 && best.instance != NONE; }

// A node's planes are corner + byte * step. These give t = byte * slope + near or far.
vec3 slope, near, far;

void enterNode(uvec4 head) {
	vec3 corner = uintBitsToFloat(head.xyz) - origin;
	slope = uintBitsToFloat(uvec3(head.w << 23, head.w << 15, head.w << 7) & 0x7f800000) * rcp;
	near = (corner - pads) * rcp;
	far = (corner + pads) * rcp;
}

// hitBox tests byte i of the near and far planes, and gives where the ray enters.
bool hitBox(uvec3 nearBytes, uvec3 farBytes, int i, out float enter) {
	enter = max(largest(vec3(nearBytes >> 8 * i & 0xff) * slope + near), world.tmin);
	return enter <= min(smallest(vec3(farBytes >> 8 * i & 0xff) * slope + far), world.tmax);
}

vec3 permute(vec3 v) { return mainX ? v.yzx : mainY ? v.zxy : v; }

// enterInstance moves the ray to object space, unless the masks keep it out.
// Its rows are three columns of the inverse transform and the translation; their
// last words are the BLAS's address, the index, and the mask and flags.
bool enterInstance(uint row) {
	uvec4 x = tree.at[row], y = tree.at[row + 1], z = tree.at[row + 2], t = tree.at[row + 3];
	if ((t.w & rayMask) == 0) {
		return false;
	}
	mat3 inverse = mat3(uintBitsToFloat(x.xyz), uintBitsToFloat(y.xyz), uintBitsToFloat(z.xyz));
	precise vec3 offset = world.origin - uintBitsToFloat(t.xyz);
	vec3 direction = inverse * world.direction, size = abs(direction);
	aim(inverse * offset, direction);
	mainX = size.x >= size.y && size.x >= size.z;
	mainY = size.y >= size.z;
	shear = vec3(permute(direction).xy, 1) * permute(rcp).z;
	tree = Tree(uvec2(x.w, y.w));
	instance = z.w;
	instanceFlags = t.w >> 8;
	return true;
}

bool culled(bool nonOpaque, bool front) {
	bool opaque = (rayFlags & OPAQUE) != 0 ||
		(rayFlags & NO_OPAQUE) == 0 && (instanceFlags & FORCE_NO_OPAQUE) == 0 && (!nonOpaque || (instanceFlags & FORCE_OPAQUE) != 0);
	uint facing = (instanceFlags & CULL_DISABLE) != 0 ? 0 : front == ((instanceFlags & FLIP_FACING) == 0) ? CULL_FRONT : CULL_BACK;
	return (rayFlags & (facing | (opaque ? CULL_OPAQUE : CULL_NO_OPAQUE))) != 0;
}

// project moves a vertex to the space where the ray is the z axis. `precise`
// forbids fusing, which would let two triangles see one vertex differently.
vec3 project(uvec3 vertex) {
	precise vec3 p = permute(uintBitsToFloat(vertex) - origin);
	precise vec3 sheared = vec3(p.xy - shear.xy * p.z, p.z);
	return sheared;
}

// hitTriangle is the test of Woop, Benthin and Wald, "Watertight Ray/Triangle
// Intersection", 2013. It keeps a nearer hit, but for its geometry and primitive.
bool hitTriangle(vec3 a, vec3 b, vec3 c, bool nonOpaque) {
	precise vec3 edges = vec3(c.x * b.y - c.y * b.x, a.x * c.y - a.y * c.x, b.x * a.y - b.y * a.x);
	if (smallest(edges) < 0 && largest(edges) > 0) {
		return false;
	}
	// Rounding can turn an edge function to zero, but not flip its sign. A ray
	// in the triangle's plane may get zeros although it passes by, outside the bounds.
	vec2 lo = min(min(a.xy, b.xy), c.xy), hi = max(max(a.xy, b.xy), c.xy);
	float det = edges.x + edges.y + edges.z;
	if (det == 0 || max(lo.x, lo.y) > 0 || min(hi.x, hi.y) < 0) {
		return false;
	}
	float t = dot(edges, vec3(a.z, b.z, c.z)) / det * shear.z;
	if (!(t > world.tmin && t < world.tmax) || rayFlags >= CULL_BACK && culled(nonOpaque, det > 0 == shear.z > 0)) {
		return false;
	}
	world.tmax = t;
	best.u = edges.y / det;
	best.v = edges.z / det;
	best.instance = instance;
	return true;
}

const uint NON_OPAQUE = 1u << 31; // in a geometry's word

void main() {
	if (gl_GlobalInvocationID.x < push.count) {
		run(gl_GlobalInvocationID.x);
	}
}
