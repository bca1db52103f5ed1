package httpserver

import (
	"bytes"
	"sync"
)

// maxPooledBytes holds a page of 100 ordinary orders. A larger buffer is left to the garbage collector.
const maxPooledBytes = 128 << 10

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// AcquireBuffer returns an empty buffer, which the caller passes to ReleaseBuffer after its last use.
func AcquireBuffer() *bytes.Buffer {
	buffer, _ := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	return buffer
}

// ReleaseBuffer returns buffer to the pool, unless its capacity exceeds maxPooledBytes.
func ReleaseBuffer(buffer *bytes.Buffer) {
	if buffer.Cap() <= maxPooledBytes {
		buffers.Put(buffer)
	}
}
