// Package embree is Intel's Embree as a back end: the peer that the CPU
// reference is measured against. It needs cgo, Embree 4.4.1 and the build tag
// embree, so it lives in the optional program rtbench-embree.
package embree
