package stack

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
)

// The offset of each port from Options.PortBase.
const (
	apiPortOffset = iota
	internalAPIPortOffset
	processorPortOffset
	sandboxPortOffset
	localStackPortOffset
	mongoPortOffset
	profilerPortOffset // The first of three, one for each service.

	gatewayPortOffset = 9
	mysqlPortOffset   = 10
	sparePortOffset   = 50
	portCount         = 100
)

// GetSparePort returns the port at index, from 0 to 48, of those reserved for additional processes and proxies.
func (s *Stack) GetSparePort(index int) int { return s.PortBase + sparePortOffset + index }

// ReservePorts returns the base of a range of 100 free ports. It listens on the last port of the range until release is
// called, so that no other caller receives the same base.
func ReservePorts(ctx context.Context) (base int, release func(), err error) {
	// The range ends below the kernel's ephemeral ports.
	const minPort, maxPort = 10_000, 32_000
	for _, blockIndex := range rand.Perm((maxPort - minPort) / portCount) {
		base = minPort + blockIndex*portCount
		reservation, err := listenOnPort(ctx, base+portCount-1)
		if err != nil {
			continue
		}
		if arePortsFree(ctx, base, portCount-1) {
			return base, func() { _ = reservation.Close() }, nil
		}
		_ = reservation.Close()
	}
	return 0, nil, errors.New("no range of 100 consecutive ports is free")
}

func arePortsFree(ctx context.Context, firstPort, count int) bool {
	for i := range count {
		if checkPortFree(ctx, firstPort+i) != nil {
			return false
		}
	}
	return true
}

func checkPortFree(ctx context.Context, port int) error {
	listener, err := listenOnPort(ctx, port)
	if err != nil {
		return err
	}
	return listener.Close()
}

func listenOnPort(ctx context.Context, port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", formatAddress(port))
}

func formatAddress(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func formatURL(port int) string { return "http://" + formatAddress(port) }
