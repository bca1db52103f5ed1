package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/queue"
	"github.com/jumun/jumun/sharding"
)

type parkedListCommand struct {
	parkedFilterFlags
	limitFlag
	jsonFlag
}

// parkedList is the output of `orderctl parked list`. The counts include the entries beyond --limit.
type parkedList struct {
	EventCount      int                `json:"parked_events"`
	Events          []parkedEvent      `json:"events"`
	DeadLetterCount int                `json:"dead_letter_count"`
	DeadLetters     []queue.DeadLetter `json:"dead_letters"`
	// IsIncomplete is true if a shard or the queue could not be read.
	IsIncomplete bool `json:"incomplete,omitzero"`
}

type parkedEvent struct {
	order.EventRef
	Handler      outbox.Handler `json:"handler"`
	AgeSeconds   int            `json:"age_seconds"`
	AttemptCount int            `json:"attempts"`
	LastError    string         `json:"why"`
}

// Run prints the entries that it could read, even if it returns an error.
func (c parkedListCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	var list parkedList
	err := c.loadEvents(ctx, environ, &list)
	if c.isUnfiltered() {
		err = errors.Join(err, c.loadDeadLetters(ctx, environ, &list))
	}
	list.IsIncomplete = err != nil
	if c.JSON {
		return errors.Join(err, out.PrintJSON(list))
	}
	return errors.Join(err, c.printList(list, out))
}

// loadEvents sets list.Events and list.EventCount. If a shard fails, it still loads the events of the others.
func (c parkedListCommand) loadEvents(ctx context.Context, environ Environ, list *parkedList) error {
	stores, err := openStorage(ctx, environ)
	if err != nil {
		return err
	}
	defer stores.Close()
	var mutex sync.Mutex
	err = stores.Cluster.ForEachShard(func(shard *sharding.Shard) error {
		entries, totalCount, err := stores.Outbox.ListParked(ctx, shard, c.toFilter(), int(c.Limit))
		mutex.Lock()
		defer mutex.Unlock()
		list.EventCount += totalCount
		for _, entry := range entries {
			list.Events = append(list.Events, parkedEvent{
				EventRef: entry.EventRef, Handler: entry.Handler, AgeSeconds: int(entry.Age.Seconds()),
				AttemptCount: entry.AttemptCount, LastError: entry.LastError,
			})
		}
		return err
	})
	slices.SortStableFunc(list.Events, func(a, b parkedEvent) int { return cmp.Compare(a.Number, b.Number) })
	list.Events = list.Events[:min(len(list.Events), int(c.Limit))]
	return err
}

// loadDeadLetters sets list.DeadLetters and list.DeadLetterCount.
func (c parkedListCommand) loadDeadLetters(ctx context.Context, environ Environ, list *parkedList) error {
	deadLetters, err := openDeadLetters(ctx, environ)
	if err != nil {
		return err
	}
	list.DeadLetterCount = deadLetters.Count
	list.DeadLetters, err = deadLetters.List(ctx, int(c.Limit))
	return err
}

func (c parkedListCommand) printList(list parkedList, out Printer) error {
	var eventRows, deadLetterRows [][]string
	for _, event := range list.Events {
		age := time.Duration(event.AgeSeconds) * time.Second
		eventRows = append(eventRows, []string{
			event.Number.String(), strconv.Itoa(event.Version), string(event.Type), string(event.Handler),
			age.String(), event.LastError,
		})
	}
	for _, deadLetter := range list.DeadLetters {
		deadLetterRows = append(deadLetterRows, []string{
			deadLetter.ID, deadLetter.SentAt.Format(time.RFC3339), strconv.Itoa(deadLetter.SizeBytes), deadLetter.Cause,
		})
	}
	eventsErr := out.PrintSection([]string{"ORDER", "VERSION", "EVENT", "HANDLER", "AGE", "WHY"}, eventRows)
	deadLettersErr := out.PrintSection([]string{"DEAD LETTER", "SENT", "BYTES", "WHY"}, deadLetterRows)

	summary := formatCount(list.EventCount, "parked event")
	if c.isUnfiltered() {
		summary += " and " + formatCount(list.DeadLetterCount, "dead letter")
	}
	switch {
	case list.IsIncomplete:
		out.PrintLinef("The list is incomplete: %s on the servers that responded.", summary)
	case max(list.EventCount, list.DeadLetterCount) > int(c.Limit):
		out.PrintLinef("%s. --limit lists more.", summary)
	default:
		out.PrintLinef("%s.", summary)
	}
	return errors.Join(eventsErr, deadLettersErr)
}
