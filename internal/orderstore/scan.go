package orderstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

// Selection selects the orders of a Scan.
type Selection struct {
	// From and Until bound the creation time, as a half-open interval.
	From, Until time.Time
	// ShopID and CustomerID apply unless they are empty.
	ShopID, CustomerID string
	// UpdatedSince, unless it is zero, excludes the orders whose last event is earlier.
	UpdatedSince time.Time
}

// containsCreationTime reports whether o was created in [From, Until). It clamps the creation time to the date of the
// order's number, so that adjacent periods select an order exactly once even if it was created at midnight.
func (s Selection) containsCreationTime(o *order.Order, zone *time.Location) bool {
	createdAt, date := o.GetCreatedAt(), o.Number.Date()
	if ordernum.GetDate(createdAt, zone) < date {
		createdAt = date.Start(zone)
	} else if ordernum.GetDate(createdAt, zone) > date {
		createdAt = date.AddDays(1).Start(zone).Add(-time.Nanosecond)
	}
	return !createdAt.Before(s.From) && createdAt.Before(s.Until)
}

// ScannedOrder is one result of a Scan. Order is nil if LoadErr is set, which then wraps order.ErrCorrupt.
type ScannedOrder struct {
	Number  order.Number
	Order   *order.Order
	LoadErr error
}

// Scan calls visit for each selected order of all shards, by ascending number. It holds two pages of each shard in
// memory, and no connection while visit runs. It returns the first error of a shard or of visit, and calls visit
// only after every shard has responded. An order with an unsupported schema is an error of its shard.
func (s *Store) Scan(ctx context.Context, selection Selection, visit func(ScannedOrder) error) error {
	if err := s.cluster.CheckReady(); err != nil {
		return err
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var cursors []*shardCursor
	for _, shard := range s.cluster.ListShardsInUse() {
		cursor := &shardCursor{shardIndex: shard.Index, pages: make(chan []ScannedOrder)}
		cursors = append(cursors, cursor)
		readers.Go(func() {
			defer close(cursor.pages)
			cursor.err = process.CatchPanic(func() error { return s.scanShard(ctx, shard, selection, cursor.pages) })
		})
	}
	for {
		cursor, err := findLowestCursor(cursors)
		if err != nil || cursor == nil {
			return err
		}
		if err := visit(cursor.remaining[0]); err != nil {
			return err
		}
		cursor.remaining = cursor.remaining[1:]
	}
}

// shardCursor is the position of a Scan on one shard.
type shardCursor struct {
	shardIndex int
	// pages receives no empty page. err is valid after it is closed.
	pages     chan []ScannedOrder
	err       error
	remaining []ScannedOrder
}

// findLowestCursor returns the cursor whose next order has the lowest number, or nil if all are exhausted.
func findLowestCursor(cursors []*shardCursor) (lowest *shardCursor, err error) {
	for _, cursor := range cursors {
		if len(cursor.remaining) == 0 {
			cursor.remaining = <-cursor.pages
		}
		if len(cursor.remaining) == 0 {
			if cursor.err != nil {
				return nil, fmt.Errorf("scan shard %d: %w", cursor.shardIndex, cursor.err)
			}
		} else if lowest == nil || cursor.remaining[0].Number < lowest.remaining[0].Number {
			lowest = cursor
		}
	}
	return lowest, nil
}

// scanShard sends the selected orders of shard to pages.
func (s *Store) scanShard(
	ctx context.Context, shard *sharding.Shard, selection Selection, pages chan<- []ScannedOrder,
) error {
	firstDate := ordernum.GetDate(selection.From, s.config.Zone)
	lastDate := ordernum.GetDate(selection.Until.Add(-time.Nanosecond), s.config.Zone)
	for pageRange, err := range splitRange(ctx, shard, NewDateRange(firstDate, lastDate), selection.CustomerID) {
		if err != nil {
			return err
		}
		page, err := s.readSelectedOrders(ctx, shard, selection, pageRange)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			continue
		}
		select {
		case pages <- page:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// readSelectedOrders returns the selected orders in pageRange, by ascending number.
func (s *Store) readSelectedOrders(
	ctx context.Context, shard *sharding.Shard, selection Selection, pageRange NumberRange,
) ([]ScannedOrder, error) {
	where, err := buildPageCondition(ctx, shard, selection, pageRange)
	if err != nil || where == "" {
		return nil, err
	}
	var reads shardsql.StatementBatch
	loader := orderLoader{where: where}
	loader.addQueries(&reads)
	if err := loader.loadFromShard(ctx, shard, &reads); err != nil {
		return nil, fmt.Errorf("read a page of orders: %w", err)
	}
	page := make([]ScannedOrder, 0, len(loader.orders))
	for _, number := range slices.Sorted(maps.Keys(loader.orders)) {
		o, err := loader.orders.getOrder(number)
		if err != nil && !errors.Is(err, order.ErrCorrupt) {
			return nil, fmt.Errorf("load order %s: %w", number, err)
		}
		if err != nil || selection.containsCreationTime(o, s.config.Zone) {
			page = append(page, ScannedOrder{Number: number, Order: o, LoadErr: err})
		}
	}
	return page, nil
}

// buildPageCondition returns a condition on the column number that matches the orders in pageRange with the ShopID,
// CustomerID and UpdatedSince of selection, or "" if there are none.
func buildPageCondition(
	ctx context.Context, shard *sharding.Shard, selection Selection, pageRange NumberRange,
) (string, error) {
	clauses, args := buildRangeClauses(pageRange, selection.CustomerID)
	if selection.ShopID != "" {
		clauses += " AND shop_id = ?"
		args = append(args, selection.ShopID)
	}
	if !selection.UpdatedSince.IsZero() {
		// An order whose last event is missing matches, so that it is reported as corrupt.
		clauses += " AND NOT EXISTS (SELECT 1 FROM order_events e " +
			"WHERE e.number = orders.number AND e.version = orders.version AND e.at < ?)"
		args = append(args, selection.UpdatedSince.UTC())
	}
	if len(args) == 0 {
		return pageRange.buildCondition(), nil
	}
	numbers, err := shardsql.SelectNumbers(ctx, shard, "SELECT number"+clauses, args...)
	if err != nil {
		return "", fmt.Errorf("filter a page of orders: %w", err)
	}
	if len(numbers) == 0 {
		return "", nil
	}
	return shardsql.MatchNumbers(numbers), nil
}
