//go:build embree

#include "glue.h"
#include <math.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

static const Hit miss = {INFINITY, 0, 0, UINT32_MAX, UINT32_MAX, UINT32_MAX};

typedef struct {
	struct RTCRayQueryContext embree;
	uint64_t accepted;
	const uint8_t *instanceFlags;
} Context;

static char nonOpaque;

void markNonOpaque(RTCGeometry geometry) { rtcSetGeometryUserData(geometry, &nonOpaque); }

// A filter sees the ray in object space, where Vulkan decides facing.
static void cull(const struct RTCFilterFunctionNArguments *a) {
	const Context *c = (const Context *)a->context;
	const struct RTCRay *r = (const struct RTCRay *)a->ray;
	const struct RTCHit *h = (const struct RTCHit *)a->hit;
	int front = r->dir_x * h->Ng_x + r->dir_y * h->Ng_y + r->dir_z * h->Ng_z < 0;
	if (!(c->accepted >> (c->instanceFlags[h->instID[0]] << 2 | (a->geometryUserPtr != NULL) << 1 | front) & 1)) {
		a->valid[0] = 0;
	}
}

// Embree's single rays and packets have the same field names; at is empty for
// the former and a lane's index for the latter.
#define LOAD(q, at, i) do { \
	const Ray *r = &b->rays[i]; \
	q.ray.org_x at = r->origin[0], q.ray.org_y at = r->origin[1], q.ray.org_z at = r->origin[2], q.ray.tnear at = r->tmin; \
	q.ray.dir_x at = r->direction[0], q.ray.dir_y at = r->direction[1], q.ray.dir_z at = r->direction[2], q.ray.time at = 0; \
	q.ray.tfar at = r->tmax, q.ray.mask at = b->controls[(i) * b->controlStride] & 0xff, q.ray.flags at = 0; \
	q.hit.geomID at = RTC_INVALID_GEOMETRY_ID; \
} while (0)

#define STORE(q, at, i) do { \
	if (b->occlusion) b->hits[i].t = q.ray.tfar at < 0 ? 0 : INFINITY; \
	else if (q.hit.geomID at == RTC_INVALID_GEOMETRY_ID) b->hits[i] = miss; \
	else b->hits[i] = (Hit){q.ray.tfar at, q.hit.u at, q.hit.v at, q.hit.instID[0] at, q.hit.geomID at, q.hit.primID at}; \
} while (0)

#define PACKETS(N) \
	for (size_t first = 0; first < b->count; first += N) { \
		struct RTCRayHit##N q; \
		_Alignas(64) int valid[N]; \
		size_t n = b->count - first < N ? b->count - first : N; \
		for (size_t i = 0; i < N; i++) { \
			LOAD(q, [i], first + (i < n ? i : 0)); \
			valid[i] = -(i < n); \
		} \
		if (b->occlusion) rtcOccluded##N(valid, b->scene, &q.ray, &occluded); \
		else rtcIntersect##N(valid, b->scene, &q, &intersect); \
		for (size_t i = 0; i < n; i++) STORE(q, [i], first + i); \
	}

void traceBatch(Batch batch) {
	const Batch *b = &batch;
#if defined(__x86_64__)
	unsigned saved = _mm_getcsr();
	_mm_setcsr(saved | 0x8040); // flush denormals to zero, as Embree's manual asks
#endif
	Context context = {.instanceFlags = b->instanceFlags};
	struct RTCIntersectArguments intersect;
	struct RTCOccludedArguments occluded;
	rtcInitRayQueryContext(&context.embree);
	rtcInitIntersectArguments(&intersect);
	rtcInitOccludedArguments(&occluded);
	intersect.context = occluded.context = &context.embree;
	intersect.flags = occluded.flags = (b->coherent ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT) |
		(b->accepted ? RTC_RAY_QUERY_FLAG_INVOKE_ARGUMENT_FILTER : 0);
	intersect.filter = occluded.filter = b->accepted ? cull : NULL;

	switch (b->width) {
	case 4: PACKETS(4) break;
	case 8: PACKETS(8) break;
	case 16: PACKETS(16) break;
	default:
		for (size_t i = 0; i < b->count; i++) {
			struct RTCRayHit q;
			LOAD(q, , i);
			if (b->accepted) context.accepted = b->accepted[b->controls[i * b->controlStride] >> 8 & 0xff];
			if (b->occlusion) rtcOccluded1(b->scene, &q.ray, &occluded);
			else rtcIntersect1(b->scene, &q, &intersect);
			STORE(q, , i);
		}
	}
#if defined(__x86_64__)
	_mm_setcsr(saved);
#endif
}
