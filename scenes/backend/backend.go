// Package backend is the one interface that every tracer implements. Timing,
// verification and reporting are written once, above it.
package backend

import (
	"errors"
	"time"

	"example.com/rtbench/scenes"
)

// Backend traces rays. Calls come in the order listed, from one goroutine;
// Build and Upload may be repeated.
type Backend interface {
	// Load takes a valid scene and moves it to where builds read it.
	Load(tlas *scenes.TLAS) error
	// Build makes the acceleration structures, replacing any earlier ones.
	Build(options BuildOptions) (BuildStats, error)
	// Upload takes rays that have been through RaySet.Defined.
	Upload(rays *scenes.RaySet) (Setup, error)
	// Trace poisons the hits, then runs and times a pass.
	Trace(pass Pass) (Sample, error)
	// Hits returns what the last Trace wrote. It is valid until the next call.
	Hits() ([]scenes.Hit, error)
	// Close frees everything.
	Close() error
}

// ErrTooBig is wrapped by the error for a scene or ray set that passes one of a
// device's limits. That is a fault of the input, not of the device.
var ErrTooBig = errors.New("too big for the device")

// BuildOptions choose between build time, trace time and size.
type BuildOptions struct {
	FastBuild bool `json:"fast_build"` // prefer a fast build to fast tracing
	Compact   bool `json:"compact"`
}

// BuildStats describe one build. Times are in nanoseconds in JSON.
type BuildStats struct {
	Method  string        `json:"method"` // builder and flags, in words
	Time    time.Duration `json:"time_ns"`
	Bytes   int64         `json:"bytes"` // the finished structures
	Scratch int64         `json:"scratch_bytes,omitempty"`
	// Varies says that building again may give a different tree, so that
	// samples are only independent if each has its own build.
	Varies bool `json:"varies,omitempty"`
}

// Setup describes how the uploaded rays will be traced.
type Setup struct {
	Kernel     string        `json:"kernel"`
	ShaderHash string        `json:"shader_hash,omitempty"`
	Workgroup  int           `json:"workgroup_size,omitempty"`
	Threads    int           `json:"threads,omitempty"`
	Compile    time.Duration `json:"compile_ns,omitempty"`
	RayBytes   int64         `json:"ray_and_hit_bytes"`
	Warnings   []string      `json:"warnings,omitempty"`
}

// Sample is the outcome of a pass.
type Sample struct {
	Time       time.Duration `json:"time_ns"`
	Conditions Conditions    `json:"conditions"`
}

// Pass says what Trace runs.
type Pass struct {
	Rays   int `json:"rays"`   // how many, from the start of the set
	Repeat int `json:"repeat"` // how many times; the result is the total time
	// Floor reads rays and writes misses without traversing. No tracer can be faster.
	Floor bool `json:"floor,omitempty"`
}
