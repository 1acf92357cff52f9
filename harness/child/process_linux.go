package child

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// takeStdout returns standard output, and points its descriptor at standard error.
func takeStdout() (*os.File, error) {
	private, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	for _, pipe := range []uintptr{0, 1} {
		_, _ = unix.FcntlInt(pipe, unix.F_SETPIPE_SZ, 1<<20) // only faster; the system may refuse
	}
	return os.NewFile(uintptr(private), "stdout"), unix.Dup2(2, 1)
}

// attributes keep a hung child from outliving a parent that is killed.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
