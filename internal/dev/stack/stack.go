// Package stack runs the whole system on one machine without containers, for orderctl and the tests.
// A stack is identified by its directory. Its processes outlive the program that started them, and a later program
// finds them through the PID files there.
package stack

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxShards is the maximum shard count of a local stack.
const MaxShards = 16

// Options are the settings that a stack stores between starts.
type Options struct {
	ShardCount int `json:"shards"`
	// PortBase is the first of the 100 ports that the stack may use.
	PortBase int `json:"port_base"`
	// ClockOffsetMillis is how far the business clock is ahead of the real one.
	ClockOffsetMillis int64 `json:"clock_offset_ms"`
	NoTopic           bool  `json:"no_topic"`
	// ServersOnly omits the services, the sandbox and the migrations.
	ServersOnly bool `json:"servers_only"`
	// HasGateway adds the gateway to the services.
	HasGateway bool `json:"gateway"`
}

// RunsGateway reports whether Up starts the gateway.
func (o *Options) RunsGateway() bool { return o.HasGateway && !o.ServersOnly }

// SetClock sets ClockOffsetMillis so that the current business time is businessTime.
func (o *Options) SetClock(businessTime time.Time) {
	o.ClockOffsetMillis = time.Until(businessTime).Milliseconds()
}

// Validate returns an error if ShardCount or PortBase is out of range.
func (o *Options) Validate() error {
	if o.ShardCount < 1 || o.ShardCount > MaxShards {
		return fmt.Errorf("a local stack has from 1 to %d shards, not %d", MaxShards, o.ShardCount)
	}
	if o.PortBase < 1024 || o.PortBase > 65536-portCount {
		return fmt.Errorf("the port base must be from 1024 to %d, not %d", 65536-portCount, o.PortBase)
	}
	return nil
}

// Stack is one local stack. Set its fields before calling Up.
type Stack struct {
	Options
	// Dir holds the stack's data, logs and secrets.
	Dir string
	// BinDir holds orderctl and the three services.
	BinDir string
	// InheritedEnviron is the caller's environment. Each service gets those of its ORDER_ variables
	// that it reads and the stack does not set itself, and the Go runtime's.
	InheritedEnviron []string
	// Overrides are NAME=value pairs that take precedence over the stack's own settings.
	Overrides []string
	// ProviderOverrides are NAME=value pairs, from FindProviderOverrides, that replace the sandbox's addresses
	// and keys in the services' environment. They are not stored, and ListSettings does not include them.
	ProviderOverrides []string
	// Progress receives a line for each step.
	Progress io.Writer

	secrets secrets
	isSaved bool
}

type stateFile struct {
	Options Options `json:"options"`
	Secrets secrets `json:"secrets"`
}

// Open loads the stack in directory. If there is none, it returns an unsaved stack with default options and new
// secrets, which Up creates.
func Open(directory string) (*Stack, error) {
	directory, err := filepath.Abs(directory)
	if err != nil {
		return nil, err
	}
	s := &Stack{Dir: directory, Progress: io.Discard}
	state, err := s.readState()
	if errors.Is(err, fs.ErrNotExist) {
		s.Options, s.secrets = Options{ShardCount: 2, PortBase: 8080}, generateSecretValues()
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	s.Options, s.secrets, s.isSaved = state.Options, state.Secrets, true
	return s, nil
}

// Exists reports whether the stack was ever started.
func (s *Stack) Exists() bool { return s.isSaved }

// GetLogPath returns the path of the named process's log file.
func (s *Stack) GetLogPath(name string) string { return s.joinPath("logs", name+".log") }

func (s *Stack) joinPath(parts ...string) string {
	return filepath.Join(s.Dir, filepath.Join(parts...))
}

func (s *Stack) readState() (stateFile, error) {
	var state stateFile
	content, err := os.ReadFile(s.joinPath("stack.json"))
	if err != nil {
		return state, err
	}
	if err := json.Unmarshal(content, &state); err != nil {
		return state, fmt.Errorf("%s is corrupt: %w", s.joinPath("stack.json"), err)
	}
	return state, nil
}

// createStack creates the stack's directories and saves its state. If another process saved a state first, it loads
// that state's secrets instead.
func (s *Stack) createStack() error {
	for _, directory := range []string{"data", "logs", "run"} {
		if err := os.MkdirAll(s.joinPath(directory), 0o700); err != nil {
			return err
		}
	}
	state, err := s.readState()
	if errors.Is(err, fs.ErrNotExist) {
		return s.saveState()
	}
	if err != nil {
		return err
	}
	s.secrets, s.isSaved = state.Secrets, true
	return nil
}

// saveState replaces stack.json atomically.
func (s *Stack) saveState() error {
	content, err := json.Marshal(stateFile{s.Options, s.secrets}, jsontext.Multiline(true))
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.joinPath("stack.json.new"), content, 0o600); err != nil {
		return err
	}
	s.isSaved = true
	return os.Rename(s.joinPath("stack.json.new"), s.joinPath("stack.json"))
}

func (s *Stack) printProgressf(format string, args ...any) {
	_, _ = fmt.Fprintf(s.Progress, format+"\n", args...)
}
