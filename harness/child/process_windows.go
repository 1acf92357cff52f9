package child

import (
	"cmp"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// takeStdout returns standard output, and points libraries that are loaded
// later at standard error.
func takeStdout() (*os.File, error) {
	stderr, err := windows.GetStdHandle(windows.STD_ERROR_HANDLE)
	return os.Stdout, cmp.Or(err, windows.SetStdHandle(windows.STD_OUTPUT_HANDLE, stderr))
}

// attributes keep Ctrl-C, which Windows cannot ignore by signal, from reaching the child.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
}
