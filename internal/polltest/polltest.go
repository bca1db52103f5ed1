// Package polltest lets tests wait for a condition.
package polltest

import (
	"testing"
	"time"
)

// WaitTimeout is the timeout of every wait. It allows for a loaded machine, and is not a latency target.
const WaitTimeout = 90 * time.Second

// WaitUntil polls condition on the caller's goroutine until it returns true. After WaitTimeout it fails the test with
// description.
func WaitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	if !PollUntil(condition) {
		t.Fatalf("waited %v for %s", WaitTimeout, description)
	}
}

// PollUntil calls condition with exponential backoff, and reports whether it returned true within WaitTimeout.
func PollUntil(condition func() bool) bool {
	deadline := time.Now().Add(WaitTimeout)
	for interval := 10 * time.Millisecond; !condition(); interval = min(2*interval, 150*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(interval)
	}
	return true
}
