// Package ordernum defines order numbers and business dates. It does no I/O.
package ordernum

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// MaxSequence is the last sequence of a day.
const MaxSequence = 999_999_999

// ErrMalformed is the error for text that is not an order number.
var ErrMalformed = errors.New("an order number looks like 20270104-000012345")

// Date is a business date, held as the digits YYYYMMDD so that dates compare as integers.
type Date int32

// GetDate returns the calendar date of t in zone.
func GetDate(t time.Time, zone *time.Location) Date {
	year, month, day := t.In(zone).Date()
	return Date(year*10000 + int(month)*100 + day)
}

// ParseDate parses a date of the form 2027-01-04 or 20270104.
func ParseDate(text string) (Date, error) {
	for _, layout := range []string{time.DateOnly, "20060102"} {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return GetDate(t, time.UTC), nil
		}
	}
	return 0, errors.New("a date looks like 2027-01-04")
}

// Start returns the first instant of d in zone.
func (d Date) Start(zone *time.Location) time.Time {
	return time.Date(int(d/10000), time.Month(d/100%100), int(d%100), 0, 0, 0, 0, zone)
}

// AddDays returns the date that is days calendar days after d.
func (d Date) AddDays(days int) Date { return GetDate(d.Start(time.UTC).AddDate(0, 0, days), time.UTC) }

func (d Date) String() string { return d.Start(time.UTC).Format(time.DateOnly) }

// MarshalText writes 2027-01-04.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText is ParseDate.
func (d *Date) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDate(string(text))
	return err
}

// Number is a business date and that day's sequence, held as their 17 digits.
type Number int64

// New returns the number of date and sequence, which is from 0 to MaxSequence.
func New(date Date, sequence int64) Number { return Number(int64(date)*(MaxSequence+1) + sequence) }

// Parse parses 20270104-000012345, with or without its hyphen and surrounding space, or returns ErrMalformed.
func Parse(text string) (Number, error) {
	digits := strings.TrimSpace(text)
	if len(digits) == 18 && digits[8] == '-' {
		digits = digits[:8] + digits[9:]
	}
	value, err := strconv.ParseUint(digits, 10, 63)
	if err != nil || len(digits) != 17 || digits[0] == '0' {
		return 0, ErrMalformed
	}
	number := Number(value)
	if date := number.Date(); date.AddDays(0) != date {
		return 0, ErrMalformed
	}
	return number, nil
}

// Date returns the business date on which n was allocated.
func (n Number) Date() Date { return Date(n / (MaxSequence + 1)) }

// Sequence returns the last nine digits of n. Sequences have gaps and are not in time order.
func (n Number) Sequence() int64 { return int64(n % (MaxSequence + 1)) }

func (n Number) String() string {
	padded := strconv.FormatInt(n.Sequence()+MaxSequence+1, 10)
	return strconv.Itoa(int(n.Date())) + "-" + padded[1:]
}

// MarshalText writes the form that Parse reads.
func (n Number) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// UnmarshalText is Parse.
func (n *Number) UnmarshalText(text []byte) (err error) {
	*n, err = Parse(string(text))
	return err
}
