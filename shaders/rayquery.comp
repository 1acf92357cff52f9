// The driver's traversal, through a ray query.
#version 460
#extension GL_EXT_ray_query : require
#extension GL_GOOGLE_include_directive : require
#include "rays.glsl"

layout(local_size_x_id = 0) in;

Hit trace(Ray ray, uint flags, uint mask) {
	rayQueryEXT query;
	rayQueryInitializeEXT(query, accelerationStructureEXT(push.scene), flags, mask, ray.origin, ray.tmin, ray.direction, ray.tmax);
	while (rayQueryProceedEXT(query)) {
		rayQueryConfirmIntersectionEXT(query); // every candidate is a triangle, and none has a cut-out
	}
	if (rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT) {
		return MISS;
	}
	if (OCCLUSION) {
		return Hit(0, 0, 0, NONE, NONE, NONE);
	}
	vec2 weights = rayQueryGetIntersectionBarycentricsEXT(query, true);
	return Hit(floatBitsToUint(rayQueryGetIntersectionTEXT(query, true)), weights.x, weights.y,
		rayQueryGetIntersectionInstanceCustomIndexEXT(query, true), // gpu/accel puts the index there
		rayQueryGetIntersectionGeometryIndexEXT(query, true),
		rayQueryGetIntersectionPrimitiveIndexEXT(query, true));
}

void main() {
	if (gl_GlobalInvocationID.x < push.count) {
		run(gl_GlobalInvocationID.x);
	}
}
