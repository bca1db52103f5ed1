package upgrade

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	// datePattern matches a date with an optional time of day, in RFC 3339 or in MySQL's format.
	datePattern = regexp.MustCompile(`\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d)?`)
	gatewayZone = time.FixedZone("KST", 9*60*60)
)

// shiftWallClock adds newTime - oldTime to every timestamp in text that is within a day of oldTime: outbox due
// times, open_calls, and the sandbox's idempotency keys. It also replaces the gateway's date, which is part of
// the sandbox's receipt keys. The fixture's business times are much earlier, and stay unchanged.
func shiftWallClock(text string, oldTime, newTime time.Time) string {
	shift := newTime.Sub(oldTime).Truncate(time.Second)
	return datePattern.ReplaceAllStringFunc(text, func(match string) string {
		if match == oldTime.In(gatewayZone).Format(time.DateOnly) {
			return newTime.In(gatewayZone).Format(time.DateOnly)
		}
		layout := time.DateTime
		if strings.Contains(match, "T") {
			layout = "2006-01-02T15:04:05"
		}
		timestamp, err := time.Parse(layout, match)
		if err != nil || timestamp.Sub(oldTime).Abs() > 24*time.Hour {
			return match
		}
		return timestamp.Add(shift).Format(layout)
	})
}

func TestShiftWallClock_ShiftsOnlyWallClockTimes(t *testing.T) {
	oldTime := time.Date(2027, time.January, 4, 16, 0, 0, 0, time.UTC)
	newTime := time.Date(2040, time.June, 1, 2, 30, 0, 0, time.UTC)
	for _, testCase := range []struct{ name, text, expected string }{
		{"MySQL", "'2027-01-04 16:00:10.250'", "'2040-06-01 02:30:10.250'"},
		{"RFC3339", "2027-01-05T00:59:00.5+09:00", "2040-06-01T11:29:00.5+09:00"},
		{"ReceiptKey", "receipt/2027-01-05-3", "receipt/2040-06-01-3"},
		{"BusinessTime", "2025-03-14T03:00:00Z from=2025-03-14", "2025-03-14T03:00:00Z from=2025-03-14"},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			require.Equal(t, testCase.expected, shiftWallClock(testCase.text, oldTime, newTime))
		})
	}
}
