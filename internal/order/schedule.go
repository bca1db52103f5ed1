package order

import (
	"fmt"
	"time"
)

const (
	// MaxScheduleHorizon is how far after its creation an order may be scheduled.
	MaxScheduleHorizon = 7 * 24 * time.Hour
	// defaultReleaseLead is how long before Fulfillment.ScheduledFor an order is released by default.
	defaultReleaseLead = time.Hour
)

var (
	scheduledForPath = fieldPath{field: "/fulfillment/scheduled_for"}
	releaseAtPath    = fieldPath{field: "/fulfillment/release_at"}
)

// normalizeSchedule sets the default of ReleaseAt, and converts both times to UTC at the stored precision.
func (f *Fulfillment) normalizeSchedule(v *validator) {
	if f.ScheduledFor.IsZero() {
		v.addErrorUnless(f.ReleaseAt.IsZero(), releaseAtPath, "needs scheduled_for")
		return
	}
	if f.ReleaseAt.IsZero() {
		f.ReleaseAt = f.ScheduledFor.Add(-defaultReleaseLead)
	}
	f.ScheduledFor = f.ScheduledFor.UTC().Truncate(time.Millisecond)
	f.ReleaseAt = f.ReleaseAt.UTC().Truncate(time.Millisecond)
	if f.ReleaseAt.After(f.ScheduledFor) {
		v.addError(releaseAtPath,
			fmt.Sprintf("is %s, which is after scheduled_for, %s", formatTime(f.ReleaseAt), formatTime(f.ScheduledFor)))
	}
}

// ValidateSchedule returns a CodeInvalid error if normalized details cannot be ordered at now, because a time is in
// the past or beyond MaxScheduleHorizon. The default release time may be in the past: the order is then placed at once.
func (d *Details) ValidateSchedule(now time.Time) error {
	var v validator
	addError := func(path fieldPath, value time.Time, relation string) {
		v.addError(path,
			fmt.Sprintf("is %s, which is %s the current time, %s", formatTime(value), relation, formatTime(now)))
	}
	switch f := d.Fulfillment; {
	case f.ScheduledFor.IsZero():
	case f.ScheduledFor.Before(now):
		addError(scheduledForPath, f.ScheduledFor, "before")
	case f.ScheduledFor.After(now.Add(MaxScheduleHorizon)):
		addError(scheduledForPath, f.ScheduledFor, "more than 7 days after")
	case f.ReleaseAt.Before(now) && f.ScheduledFor.Sub(f.ReleaseAt) != defaultReleaseLead:
		addError(releaseAtPath, f.ReleaseAt, "before")
	}
	return v.getError()
}

// recordConfirmation records that the order needs no further payment: it is placed, or scheduled until its release.
func (o *Order) recordConfirmation(command CommandContext) {
	if command.At.Before(o.Fulfillment.ReleaseAt) {
		o.recordEvent(command, EventScheduled, nil)
	} else {
		o.recordEvent(command, EventPlaced, nil)
	}
}

// wasConfirmed reports whether the order was ever placed or scheduled.
func (o *Order) wasConfirmed() bool { return o.HasEvent(EventPlaced) || o.HasEvent(EventScheduled) }

func formatTime(t time.Time) string { return t.Format(time.RFC3339) }

func selectLaterTime(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
