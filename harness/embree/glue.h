// The loops over a batch of rays, in C so that Embree pays nothing for cgo.
#include <embree4/rtcore.h>
#include <stdint.h>

typedef struct { float origin[3], tmin, direction[3], tmax; } Ray; // scenes.Ray
typedef struct { float t, u, v; uint32_t instance, geometry, primitive; } Hit; // scenes.Hit

typedef struct {
	RTCScene scene;
	const Ray *rays;
	const uint32_t *controls;
	Hit *hits;
	size_t count, controlStride;
	int occlusion, coherent, width;
	// If not NULL, bit instanceFlags << 2 | nonOpaque << 1 | front of accepted[rayFlags]
	// says whether a triangle counts. width must then be 1.
	const uint64_t *accepted;
	const uint8_t *instanceFlags;
} Batch;

void traceBatch(Batch batch);
void markNonOpaque(RTCGeometry geometry);
