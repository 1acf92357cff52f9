// Package native opens the system's shared libraries without cgo.
package native

import "golang.org/x/sys/windows"

// Library is a loaded shared library. It stays loaded.
type Library uintptr

// Open loads a library by path, or by name from beside the program or from the
// system's folders, but never from the working directory.
func Open(name string) (Library, error) {
	handle, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	return Library(handle), err
}

// Symbol returns the address of a function.
func (l Library) Symbol(name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(l), name)
}

// The names of the libraries that rtbench uses.
const (
	Vulkan = "vulkan-1.dll"
	NVML   = "nvml.dll"
)
