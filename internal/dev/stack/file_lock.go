package stack

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const pollInterval = 50 * time.Millisecond

// acquireFileLock blocks until it holds an exclusive lock on the file at path, or until ctx is cancelled.
func acquireFileLock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file := flock.New(path)
	if _, err := file.TryLockContext(ctx, pollInterval); err != nil {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}
