package load

import (
	"context"
	"runtime"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/jumun/jumun/internal/version"
)

// Machine describes the host that sent the load. Fields that the operating system does not report are zero.
type Machine struct {
	CPU       string  `json:"cpu"`
	CoreCount int     `json:"cores"`
	MemoryGiB float64 `json:"memory_gib"`
	System    string  `json:"system"`
	Version   string  `json:"orderctl_version"`
	// ToolMicroseconds is the load tool's own CPU time per request.
	ToolMicroseconds float64 `json:"tool_cpu_us_per_request"`
}

func describeMachine(ctx context.Context) Machine {
	machine := Machine{
		CoreCount: runtime.NumCPU(), System: runtime.GOOS + "/" + runtime.GOARCH, Version: version.Version,
	}
	if processors, _ := cpu.InfoWithContext(ctx); len(processors) > 0 {
		machine.CPU = processors[0].ModelName
	}
	if memory, err := mem.VirtualMemoryWithContext(ctx); err == nil {
		machine.MemoryGiB = float64(memory.Total) / (1 << 30)
	}
	return machine
}

func getProcessCPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // Fails only for an unknown first argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
