// Package e2e tests the real programs on real servers through their public interfaces.
package e2e

import (
	"testing"

	"github.com/jumun/jumun/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
