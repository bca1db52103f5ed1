package faults

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
)

// link is a TCP proxy between a process and a server.
type link struct {
	address              string
	proxy                *toxiproxy.Proxy
	upstream, downstream *filterToxic
}

// newLink starts a proxy from listen to server. listen must be a reserved address, because it is unbound while the link
// is disconnected.
func newLink(t testing.TB, listen, server string) *link {
	t.Helper()
	proxyServer := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	l := &link{address: listen, proxy: toxiproxy.NewProxy(proxyServer, server, listen, server)}
	addFilter := func(stream string) *filterToxic {
		definition := fmt.Sprintf(`{"type":"filter","stream":%q}`, stream)
		toxic, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(definition))
		require.NoError(t, err)
		return toxic.Toxic.(*filterToxic)
	}
	l.upstream, l.downstream = addFilter("upstream"), addFilter("downstream")
	require.NoError(t, l.proxy.Start())
	t.Cleanup(l.proxy.Stop)
	return l
}

// Each of the following methods impairs the link, and returns the function that restores it.

// disconnect closes every connection and rejects new ones.
func (l *link) disconnect() (restore func() error) {
	l.proxy.Stop()
	return l.proxy.Start
}

// stallTraffic blocks all data until restore is called, so a request can take effect after its client timed out.
func (l *link) stallTraffic() (restore func() error) {
	released := make(chan struct{})
	return l.setFilter(func([]byte) bool { <-released; return true }, func() { close(released) })
}

// addLatency delays each chunk by 20 to 120 ms.
func (l *link) addLatency() (restore func() error) {
	return l.setFilter(func([]byte) bool {
		time.Sleep(20*time.Millisecond + rand.N(100*time.Millisecond))
		return true
	}, func() {})
}

// dropMatching closes the connection instead of delivering a chunk for which matches returns true.
func (f *filterToxic) dropMatching(matches func(data []byte) bool) (restore func() error) {
	f.filter.Store(new(func(data []byte) bool { return !matches(data) }))
	return func() error {
		f.filter.Store(nil)
		return nil
	}
}

func (l *link) setFilter(filter func([]byte) bool, release func()) (restore func() error) {
	l.upstream.filter.Store(&filter)
	l.downstream.filter.Store(&filter)
	return func() error {
		l.upstream.filter.Store(nil)
		l.downstream.filter.Store(nil)
		release()
		return nil
	}
}

func isCommitRequest(request []byte) bool { return bytes.HasSuffix(request, []byte("COMMIT")) }

// isCommitResponse reports whether response ends with MySQL's result for the COMMIT of a statement batch that wrote
// rows: an OK packet with a sequence number above 3, no affected rows, and no open transaction.
func isCommitResponse(response []byte) bool {
	const okPacketSize = 11 // A 3-byte length, a sequence number, and a 7-byte payload.
	if len(response) < okPacketSize {
		return false
	}
	last := response[len(response)-okPacketSize:]
	return bytes.HasPrefix(last, []byte{7, 0, 0}) && last[3] > 3 && bytes.HasSuffix(last, []byte{0, 0, 0, 2, 0, 0, 0})
}

// filterToxic is a permanently installed toxic with a replaceable filter. Toxiproxy's built-in toxics cannot inspect
// data, and adding them to or removing them from live connections triggers the race detector.
type filterToxic struct {
	// filter, unless nil, is called for each chunk. It may block, or return false to close the connection.
	filter atomic.Pointer[func([]byte) bool]
}

func init() { toxics.Register("filter", new(filterToxic)) }

// Pipe implements toxics.Toxic.
func (f *filterToxic) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	for chunk := range stub.Input {
		if filter := f.filter.Load(); filter != nil && !(*filter)(chunk.Data) {
			stub.Close()
		}
		if !stub.Closed() {
			stub.Output <- chunk
		}
	}
}
