package process

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// maxHeapGrowthBytes is the garbage that may accumulate between two collections of a large heap.
	maxHeapGrowthBytes = 24 << 20
	// minGCPercent bounds the collector's work for each allocated byte, which a memory limit would not.
	minGCPercent = 20
)

// LimitHeapGrowth lowers the GC percentage as the live heap grows, until ctx ends. It is for a service whose idle
// connections hold most of its memory, which gcPercent would triple. It does nothing if GOGC is set.
func LimitHeapGrowth(ctx context.Context) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	currentPercent := gcPercent
	for os.Getenv("GOGC") == "" && Sleep(ctx, 200*time.Millisecond) {
		metrics.Read(samples)
		percent := computeGCPercent(samples[0].Value.Uint64() + samples[1].Value.Uint64())
		if percent != currentPercent {
			debug.SetGCPercent(percent) // It stops the world.
			currentPercent = percent
		}
	}
}

func computeGCPercent(liveBytes uint64) int {
	return int(min(max(100*maxHeapGrowthBytes/max(liveBytes, 1), minGCPercent), gcPercent))
}
