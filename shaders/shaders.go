// Package shaders holds the GLSL kernels and their SPIR-V, which is committed
// so that building needs no shader compiler. `./build.sh generate` remakes it.
package shaders

import (
	"embed"
	"fmt"

	"github.com/zeebo/xxh3"

	"example.com/rtbench/scenes"
)

//go:embed spirv/*.spv
var compiled embed.FS

// Load returns the SPIR-V of source files, and a hash that identifies it.
func Load(names ...string) (modules [][]uint32, hash string, err error) {
	var all []byte
	for _, name := range names {
		data, err := compiled.ReadFile("spirv/" + name + ".spv")
		if err != nil {
			return nil, "", err
		}
		words := make([]uint32, len(data)/4)
		copy(scenes.Bytes(words), data)
		modules, all = append(modules, words), append(all, data...)
	}
	return modules, fmt.Sprintf("xxh3:%x", xxh3.Hash128(all).Bytes()), nil
}

// Push is the push constants of rays.glsl.
type Push struct {
	Rays, Controls, Hits uint64 // addresses of the launch's first records
	Scene                uint64
	Count                uint32
	_                    uint32
}

// The specialization constants of rays.glsl, by id.
const (
	Workgroup = iota
	Occlusion
	Control
	Floor
	Stack
	Constants
)

// PerRay is the value of Control when each ray has its own.
const PerRay = 1<<32 - 1
