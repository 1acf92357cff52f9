package wide

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func reserve(bytes int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(bytes), windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), bytes), nil
}

func commit(words []uint32) error {
	_, err := windows.VirtualAlloc(uintptr(unsafe.Pointer(&words[0])), uintptr(len(words))*4, windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

func unreserve(mapping []byte) error {
	return windows.VirtualFree(uintptr(unsafe.Pointer(&mapping[0])), 0, windows.MEM_RELEASE)
}
