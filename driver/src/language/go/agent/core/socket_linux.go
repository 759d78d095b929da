// Connects to the driver. The tests may build programs for other systems, where this file is left out.

package sysinfo

import (
	"io"
	"os"
	"syscall"
)

func init() {
	connect = func(path string) (io.ReadWriteCloser, error) {
		socket, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		if err != nil {
			return nil, err
		}
		for err = syscall.EINTR; err == syscall.EINTR; {
			err = syscall.Connect(socket, &syscall.SockaddrUnix{Name: path})
		}
		if err != nil {
			_ = syscall.Close(socket)
			return nil, err
		}
		return os.NewFile(uintptr(socket), path), nil
	}
}
