package config

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Secret is a string that prints as a placeholder. Convert it to a string to use it.
type Secret string

func (Secret) String() string { return "[secret]" }

// MarshalText keeps the secret out of JSON and structured logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Key is 32 secret bytes, given in base64.
type Key [32]byte

func (Key) String() string { return "[secret]" }

// MarshalText keeps the key out of JSON and structured logs.
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText decodes base64. It returns an error unless the result has 32 bytes.
func (k *Key) UnmarshalText(text []byte) error {
	decoded, err := base64.StdEncoding.DecodeString(string(text))
	if err != nil || len(decoded) != len(k) {
		return errors.New("must be 32 bytes in base64, as `openssl rand -base64 32` prints them")
	}
	*k = Key(decoded)
	return nil
}

// Keys is a comma-separated list of distinct keys.
type Keys []Key

// UnmarshalText parses the list, and ignores spaces around its commas. The error for an empty, malformed or
// repeated key gives its position, starting at 1, and never a value.
func (k *Keys) UnmarshalText(text []byte) error {
	fields := strings.Split(string(text), ",")
	keys := make(Keys, len(fields))
	for index, field := range fields {
		field = strings.TrimSpace(field)
		if field == "" {
			return fmt.Errorf("key %d is empty", index+1)
		}
		if err := keys[index].UnmarshalText([]byte(field)); err != nil {
			return fmt.Errorf("key %d %w", index+1, err)
		}
		if firstIndex := slices.Index(keys, keys[index]); firstIndex < index {
			return fmt.Errorf("key %d repeats key %d", index+1, firstIndex+1)
		}
	}
	*k = keys
	return nil
}

// URL is an HTTP or HTTPS address, exactly as it was given.
type URL string

// UnmarshalText returns an error unless text is an absolute http or https URL.
func (u *URL) UnmarshalText(text []byte) error {
	parsed, err := url.Parse(string(text))
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return errors.New("must be a URL that begins with http:// or https://")
	}
	*u = URL(text)
	return nil
}

// Join appends path, which is empty or starts with a slash. An empty path leaves the address unchanged.
func (u URL) Join(path string) string {
	if path == "" {
		return string(u)
	}
	return strings.TrimRight(string(u), "/") + path
}

// QueueURL is the address of a standard SQS queue, without a trailing slash.
type QueueURL string

// UnmarshalText returns an error for an invalid URL or a FIFO queue.
func (q *QueueURL) UnmarshalText(text []byte) error {
	*q = QueueURL(strings.TrimRight(string(text), "/"))
	return cmp.Or(new(URL).UnmarshalText(text), rejectFIFO(string(*q), "queue"))
}

// TopicARN identifies a standard SNS topic.
type TopicARN string

// UnmarshalText returns an error for a FIFO topic.
func (a *TopicARN) UnmarshalText(text []byte) error {
	*a = TopicARN(text)
	return rejectFIFO(string(text), "topic")
}

func rejectFIFO(name, resource string) error {
	if strings.HasSuffix(name, ".fifo") {
		return fmt.Errorf("must name a standard %[1]s: a .fifo %[1]s needs a group id, which no message has", resource)
	}
	return nil
}

// PositiveDuration is a duration greater than zero.
type PositiveDuration struct{ time.Duration }

// UnmarshalText parses the syntax of time.ParseDuration.
func (p *PositiveDuration) UnmarshalText(text []byte) (err error) {
	p.Duration, err = time.ParseDuration(string(text))
	if err != nil || p.Duration <= 0 {
		return errors.New("must be a positive duration, such as 90s, 10m or 720h")
	}
	return nil
}

// PositiveInt is an integer greater than zero.
type PositiveInt int

// UnmarshalText parses a decimal integer.
func (p *PositiveInt) UnmarshalText(text []byte) error {
	value, err := strconv.Atoi(string(text))
	if err != nil || value <= 0 {
		return errors.New("must be a positive integer")
	}
	*p = PositiveInt(value)
	return nil
}
