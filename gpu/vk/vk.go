// Package vk binds the part of Vulkan that rtbench uses, without cgo.
//
// generated.go comes from Khronos's vk.xml and holds every vk.Name that the
// module mentions. Names lose their Vk prefix. Pointer members are typed, so
// what they point to lives on the heap and stays put during a call. Commands go
// through the loader, and belong to the process's one instance.
package vk

import (
	"cmp"
	"fmt"
	"os"
	"unsafe"

	"github.com/ebitengine/purego"

	"example.com/rtbench/gpu/native"
)

//go:generate go run ./internal/vkgen -registry $VULKAN_REGISTRY -module ../..

// LoaderVariable names the environment variable that can give the path of a
// Vulkan loader to use in place of the system's.
const LoaderVariable = "RTBENCH_VULKAN_LOADER"

// Interpose may replace the address of each command, if it is set before Load.
// Tests stand in for faulty drivers with it.
var Interpose func(name string, address uintptr) uintptr

var getInstanceProcAddr uintptr

// Load opens the Vulkan loader and finds the commands that need no instance.
func Load() error {
	library, err := native.Open(cmp.Or(os.Getenv(LoaderVariable), native.Vulkan))
	if err == nil {
		getInstanceProcAddr, err = library.Symbol("vkGetInstanceProcAddr")
	}
	if err != nil {
		return fmt.Errorf("no Vulkan loader (%w)", err)
	}
	Bind(0)
	return nil
}

// Bind finds the commands of an instance.
func Bind(instance Instance) {
	for i, name := range commandNames {
		commands[i], _, _ = purego.SyscallN(getInstanceProcAddr, uintptr(instance), uintptr(unsafe.Pointer(CString(name))))
		if Interpose != nil && commands[i] != 0 {
			commands[i] = Interpose(name, commands[i])
		}
	}
}

// Error is a failed command.
type Error struct {
	Command string
	Result  int32
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s: %s", e.Command, cmp.Or(resultNames[e.Result], fmt.Sprint("VkResult ", e.Result)))
}

func check(command int, result uintptr) error {
	if int32(result) < 0 {
		return &Error{commandNames[command], int32(result)}
	}
	return nil
}

// CString returns a copy of s that ends in NUL.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }

// CStrings returns an array of C strings, or nil if there are none.
func CStrings(strings []string) **byte {
	var array []*byte
	for _, s := range strings {
		array = append(array, CString(s))
	}
	return unsafe.SliceData(array)
}

// GoString copies a C string.
func GoString(s *byte) string {
	n := 0
	for s != nil && *(*byte)(unsafe.Add(unsafe.Pointer(s), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(s, n))
}

// List calls a command that returns an array twice: for the count, then for the items.
func List[T PhysicalDevice | ExtensionProperties | LayerProperties | QueueFamilyProperties](call func(*uint32, *T) error) ([]T, error) {
	var n uint32
	if err := call(&n, nil); err != nil || n == 0 {
		return nil, err
	}
	items := make([]T, n)
	err := call(&n, &items[0])
	return items[:n], err
}
