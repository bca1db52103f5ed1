package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/sharding/ordernum"
)

// jsonFlag is embedded by every command that prints a table.
type jsonFlag struct {
	JSON bool `name:"json" help:"Print JSON."`
}

// limitFlag is embedded by every command that prints a list of unbounded length.
type limitFlag struct {
	Limit config.PositiveInt `default:"100" help:"Maximum number of entries to list. The totals include all."`
}

// handlerName is an outbox.Handler that is parsed from a flag.
type handlerName outbox.Handler

// UnmarshalText accepts the name of a handler. It ignores case, separators and a trailing "s".
func (h *handlerName) UnmarshalText(text []byte) error {
	name := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(string(text)))
	for _, handler := range outbox.Handlers {
		if strings.TrimSuffix(name, "s") == strings.TrimSuffix(string(handler), "s") {
			*h = handlerName(handler)
			return nil
		}
	}
	return fmt.Errorf("unknown handler %q: expected one of %v", text, outbox.Handlers)
}

// formatHandlerNames returns the names of all handlers, for the variable ${handlers} in help texts.
func formatHandlerNames() string {
	var names []string
	for _, handler := range outbox.Handlers {
		names = append(names, string(handler))
	}
	return strings.Join(names, ", ")
}

func toHandlers(names []handlerName) (handlers []outbox.Handler) {
	for _, name := range names {
		handlers = append(handlers, outbox.Handler(name))
	}
	return handlers
}

// parseIDFlag returns the id that the flag called name holds, "" if value is nil, or a usage error without the id.
func parseIDFlag(name string, value *string) (string, error) {
	if value == nil {
		return "", nil
	}
	if err := order.ValidateID(name, *value); err != nil {
		return "", usageErrorf("%w", err)
	}
	return *value, nil
}

// periodFlags select a time range.
type periodFlags struct {
	From string `placeholder:"TIME" help:"Start: 2027-01-04 or \"2027-01-04 12:30\" in the business zone, or RFC 3339."`
	To   string `placeholder:"TIME" help:"Inclusive end: it covers the whole day, minute or second given."`
}

func (p periodFlags) hasPeriod() bool { return p != periodFlags{} }

// parseBounds returns the half-open interval [from, until), or a usage error. An omitted flag leaves its side
// effectively unbounded.
func (p periodFlags) parseBounds(zone *time.Location) (from, until time.Time, err error) {
	from, _, err = parsePeriod(cmp.Or(p.From, "1970-01-01"), zone)
	if err != nil {
		return from, until, usageErrorf("--from: %w", err)
	}
	_, until, err = parsePeriod(cmp.Or(p.To, "9000-01-01"), zone)
	if err != nil {
		return from, until, usageErrorf("--to: %w", err)
	}
	if !from.Before(until) {
		return from, until, usageErrorf("--from is after --to")
	}
	return from, until, nil
}

// requireBounds returns a usage error unless both flags are set.
func (p periodFlags) requireBounds() error {
	if p.From == "" || p.To == "" {
		return usageErrorf("--from and --to are required (see --help)")
	}
	return nil
}

// parsePeriod calls ordernum.ParsePeriod, and rejects the years that order numbers or MySQL cannot represent.
func parsePeriod(text string, zone *time.Location) (start, end time.Time, err error) {
	start, end, err = ordernum.ParsePeriod(text, zone)
	if err == nil && (start.Year() < 1970 || start.Year() >= 9999) {
		err = fmt.Errorf("the year of %q must be from 1970 to 9998", text)
	}
	return start, end, err
}
