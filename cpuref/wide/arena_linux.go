package wide

import "golang.org/x/sys/unix"

func reserve(bytes int) ([]byte, error) {
	mapping, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err == nil {
		_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // only advice: kernels without huge pages refuse it
	}
	return mapping, err
}

func commit([]uint32) error { return nil }

func unreserve(mapping []byte) error { return unix.Munmap(mapping) }
