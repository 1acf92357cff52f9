// A hit, laid out as scenes.Hit is.

const uint NONE = 0xffffffff;
const uint INFINITE = 0x7f800000; // kept as bits: a driver may assume that floats are finite

struct Hit {
	uint t;
	float u, v;
	uint instance, geometry, primitive;
};

const Hit MISS = Hit(INFINITE, 0, 0, NONE, NONE, NONE);
