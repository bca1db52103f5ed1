package ordernum_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/jumun/jumun/sharding/ordernum"
)

var (
	dateGenerator     = rapid.Map(rapid.IntRange(0, 2_900_000), ordernum.Date(20000101).AddDays)
	sequenceGenerator = rapid.Int64Range(0, ordernum.MaxSequence)
)

func TestNumber_RoundTripsThroughText(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		date, sequence := dateGenerator.Draw(t, "date"), sequenceGenerator.Draw(t, "sequence")
		number := ordernum.New(date, sequence)
		require.Equal(t, date, number.Date())
		require.Equal(t, sequence, number.Sequence())
		text := fmt.Sprintf("%08d-%09d", int(date), sequence)
		require.Equal(t, text, number.String())

		for _, input := range []string{text, " " + text + "\n", strings.Replace(text, "-", "", 1)} {
			var parsed ordernum.Number
			require.NoError(t, parsed.UnmarshalText([]byte(input)))
			require.Equal(t, number, parsed)
		}
	})
}

func TestNumber_NumericOrderMatchesTextOrder(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		a := ordernum.New(dateGenerator.Draw(t, "date a"), sequenceGenerator.Draw(t, "sequence a"))
		b := ordernum.New(dateGenerator.Draw(t, "date b"), sequenceGenerator.Draw(t, "sequence b"))
		require.Equal(t, a < b, a.String() < b.String())
	})
}

func TestDate_AddDaysFollowsCalendar(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		date, days := dateGenerator.Draw(t, "date"), rapid.IntRange(1, 400).Draw(t, "days")
		later := date.AddDays(days)
		require.Greater(t, later, date)
		require.Equal(t, time.Duration(days)*24*time.Hour, later.Start(time.UTC).Sub(date.Start(time.UTC)))
		require.Equal(t, date, later.AddDays(-days))

		var parsed ordernum.Date
		require.NoError(t, parsed.UnmarshalText([]byte(date.String())))
		require.Equal(t, date, parsed)
	})
}

func TestGetDate_ChangesAtMidnightInZone(t *testing.T) {
	t.Parallel()
	seoul, err := time.LoadLocation("Asia/Seoul")
	require.NoError(t, err)
	midnight := time.Date(2026, 12, 31, 15, 0, 0, 0, time.UTC)
	require.Equal(t, ordernum.Date(20261231), ordernum.GetDate(midnight.Add(-time.Nanosecond), seoul))
	require.Equal(t, ordernum.Date(20270101), ordernum.GetDate(midnight, seoul))
	require.True(t, midnight.Equal(ordernum.Date(20270101).Start(seoul)))
}

var malformedNumbers = []string{
	"", "20270104", "20270104-", "20270104-12345", "20270104-0000123456", "2027010-4000012345", "20270104_000012345",
	"20270230-000000001", "20271301-000000001", "20270100-000000001", "00000000-000000000",
	"+2027010-000012345", "20270104--00012345", "20270104-00001234x", "２0270104-0000123",
}

func TestParse_RejectsMalformedNumbers(t *testing.T) {
	t.Parallel()
	for _, text := range malformedNumbers {
		_, err := ordernum.Parse(text)
		require.ErrorIs(t, err, ordernum.ErrMalformed, text)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range append(malformedNumbers, "20270104-000012345", " 20280229999999999 ") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		number, err := ordernum.Parse(text)
		if err != nil {
			require.ErrorIs(t, err, ordernum.ErrMalformed)
			return
		}
		digits := strings.Replace(strings.TrimSpace(text), "-", "", 1)
		require.Equal(t, digits[:8]+"-"+digits[8:], number.String())
		_, err = time.Parse("20060102", digits[:8])
		require.NoError(t, err)
	})
}
