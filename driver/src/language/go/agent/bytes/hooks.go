// The hook in bytes. The overlay has a Buffer call it before anything looks at its content.

package bytes

import "unsafe"

// HttpmutBeforeRead is set by the agent. It takes an address, since a pointer would move every Buffer to the heap.
var HttpmutBeforeRead func(address uintptr)

func (b *Buffer) HttpmutAddress() uintptr { return uintptr(unsafe.Pointer(b)) }

func (b *Buffer) httpmutBeforeRead() {
	if HttpmutBeforeRead != nil {
		HttpmutBeforeRead(b.HttpmutAddress())
	}
}
