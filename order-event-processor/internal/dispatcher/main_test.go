package dispatcher

import (
	"testing"

	"go.uber.org/goleak"
)

// TestMain ignores the idle HTTP connections of the AWS SDK, whose clients cannot be closed.
func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}
