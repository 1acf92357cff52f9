package host

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32  = windows.NewLazySystemDLL("kernel32.dll")
	counter   = kernel32.NewProc("QueryPerformanceCounter")
	frequency = kernel32.NewProc("QueryPerformanceFrequency")
)

func query(p *windows.LazyProc) float64 {
	var n int64
	_, _, _ = p.Call(uintptr(unsafe.Pointer(&n))) // documented never to fail since Windows XP
	return float64(n)
}

// Time returns how long work takes. Go's own clock ticks only with the system
// timer on Windows, which is too coarse.
func Time(work func()) time.Duration {
	start := query(counter)
	work()
	return time.Duration((query(counter) - start) / query(frequency) * float64(time.Second))
}
