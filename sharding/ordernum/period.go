package ordernum

import (
	"fmt"
	"strings"
	"time"
)

var offsetLayouts = []string{"Z07:00", "Z0700", " Z07:00", " Z0700"}

// ParsePeriod returns the start and the exclusive end of the day, minute, second or millisecond that text names.
// A date, and a time without an offset, are read in zone.
func ParsePeriod(text string, zone *time.Location) (start, end time.Time, err error) {
	if date, err := ParseDate(text); err == nil {
		return date.Start(zone), date.AddDays(1).Start(zone), nil
	}
	return parseTime(text, zone, append([]string{""}, offsetLayouts...))
}

// ParseOffsetTime is ParsePeriod for a time that must have a UTC offset.
func ParseOffsetTime(text string) (start, end time.Time, err error) {
	return parseTime(text, time.UTC, offsetLayouts)
}

func parseTime(text string, zone *time.Location, allowedOffsetLayouts []string) (start, end time.Time, err error) {
	normalized := strings.Replace(strings.Join(strings.Fields(strings.ToUpper(text)), " "), " ", "T", 1)
	for _, clockLayout := range []string{"15:04:05", "15:04"} {
		for _, offsetLayout := range allowedOffsetLayouts {
			start, err = time.ParseInLocation("2006-01-02T"+clockLayout+offsetLayout, normalized, zone)
			if err != nil {
				continue
			}
			length := time.Second
			if clockLayout == "15:04" {
				length = time.Minute
			} else if strings.ContainsAny(normalized, ".,") {
				length = time.Millisecond
			}
			return start, start.Truncate(time.Millisecond).Add(length), nil
		}
	}
	return start, end, fmt.Errorf(
		`%.40q is not a time like 2027-01-04, "2027-01-04 12:30" or 2027-01-04T12:30:00+09:00`, text)
}
