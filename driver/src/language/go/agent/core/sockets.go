//go:build linux && (amd64 || arm64)

// Makes the connections that the driver need not hear of. The tests may build programs for other systems, where
// this file is left out.

package sysinfo

import (
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"unsafe"
)

func init() { connectToDriver, WatchSockets = connectToUnix, watchSockets }

// connectUnstopped makes a call that httpmut's seccomp filter lets pass.
func connectUnstopped(socket int, address unsafe.Pointer, length uintptr) error {
	_, _, number := syscall.Syscall(syscall.SYS_CONNECT, uintptr(settings.Pass<<32)|uintptr(socket), uintptr(address), length)
	if number != 0 {
		return number
	}
	return nil
}

func connectToUnix(path string) (io.ReadWriteCloser, error) {
	socket, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	address := syscall.RawSockaddrUnix{Family: syscall.AF_UNIX}
	for position := range min(len(path), len(address.Path)-1) {
		address.Path[position] = int8(path[position])
	}
	for err = syscall.EINTR; err == syscall.EINTR; {
		err = connectUnstopped(socket, unsafe.Pointer(&address), syscall.SizeofSockaddrUnix)
	}
	if err != nil {
		_ = syscall.Close(socket)
		return nil, err
	}
	return os.NewFile(uintptr(socket), path), nil
}

var loopback = [4]byte{127, 0, 0, 1}

// loopbackPort is zero unless the socket is bound to a port of 127.0.0.1.
func loopbackPort(socket int) int {
	name, _ := syscall.Getsockname(socket)
	if address, ok := name.(*syscall.SockaddrInet4); ok && address.Addr == loopback {
		return address.Port
	}
	return 0
}

// watchSockets keeps a Transport's connections to the servers of this very process from the socket tap, which is
// several times slower than the tap in the Transport.
func watchSockets(netListen *func(int, int) error, netConnect *func(int, syscall.Sockaddr) error) {
	listen, connect := *netListen, *netConnect
	if !IsActive || !TakesTurns() {
		return
	}
	// The descriptor of the latest listener on each port.
	var listeners sync.Map
	*netListen = func(socket, backlog int) error {
		listeners.Store(loopbackPort(socket), socket)
		return listen(socket, backlog)
	}
	*netConnect = func(socket int, given syscall.Sockaddr) error {
		address, ok := given.(*syscall.SockaddrInet4)
		if !ok || address.Addr != loopback || address.Port == 0 {
			return connect(socket, given)
		}
		listener, isKnown := listeners.Load(address.Port)
		if !isKnown || loopbackPort(listener.(int)) != address.Port || !isInTransport() {
			return connect(socket, given)
		}
		appendToLog([]byte("C\n"))
		raw := syscall.RawSockaddrInet4{Family: syscall.AF_INET, Port: uint16(address.Port>>8 | address.Port<<8), Addr: loopback}
		return connectUnstopped(socket, unsafe.Pointer(&raw), syscall.SizeofSockaddrInet4)
	}
}

func isInTransport() bool {
	var counters [32]uintptr
	for _, counter := range counters[:runtime.Callers(2, counters[:])] {
		if strings.HasPrefix(runtime.FuncForPC(counter).Name(), "net/http.(*Transport).dialConn") {
			return true
		}
	}
	return false
}
