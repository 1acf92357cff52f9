//go:build !windows

// Package native opens the system's shared libraries without cgo.
package native

import "github.com/ebitengine/purego"

// Library is a loaded shared library. It stays loaded.
type Library uintptr

// Open loads a library by path, or by name from the system's search path.
func Open(name string) (Library, error) {
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	return Library(handle), err
}

// Symbol returns the address of a function.
func (l Library) Symbol(name string) (uintptr, error) { return purego.Dlsym(uintptr(l), name) }

// The names of the libraries that rtbench uses.
const (
	Vulkan = "libvulkan.so.1"
	NVML   = "libnvidia-ml.so.1"
)
