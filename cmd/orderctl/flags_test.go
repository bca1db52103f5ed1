package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestParsePeriod_AcceptsCommonFormats(t *testing.T) {
	seoul, err := time.LoadLocation("Asia/Seoul")
	require.NoError(t, err)
	noon := time.Date(2027, 1, 4, 12, 0, 0, 0, seoul)
	for text, expectedLength := range map[string]time.Duration{
		"2027-01-04 12:00": time.Minute, " 2027-01-04   12:00:00 ": time.Second, "2027-01-04T12:00": time.Minute,
		"2027-01-04 3:00Z": time.Minute, "2027-01-04t03:00:00z": time.Second, "2027-01-04T12:00:00+09:00": time.Second,
		"2027-01-04 12:00:00 +0900": time.Second, "2027-01-04T03:00:00.000Z": time.Millisecond,
	} {
		start, end, err := parsePeriod(text, seoul)
		require.NoError(t, err)
		require.True(t, start.Equal(noon), text)
		require.Equal(t, expectedLength, end.Sub(start), text)
	}
	start, end, err := parsePeriod("20270104", seoul)
	require.NoError(t, err)
	require.Equal(t, []time.Time{noon.Add(-12 * time.Hour), noon.Add(12 * time.Hour)}, []time.Time{start, end})

	for _, text := range []string{"", "12:00", "04/01/2027", "2027-01-04 25:00", "0027-01-04", "9999-12-31"} {
		_, _, err := parsePeriod(text, seoul)
		require.Error(t, err, text)
	}
}
