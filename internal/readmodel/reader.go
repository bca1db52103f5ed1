package readmodel

import (
	"bytes"
	"context"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel/document"
)

// The maximum ages of the marker read that precedes a query, and of the one that follows a non-empty result.
// Reusing a marker read for this long keeps its share of MongoDB's load small.
const (
	maxAgeBeforeQuery = 100 * time.Millisecond
	maxAgeAfterQuery  = 20 * time.Millisecond
)

// Reader runs the queries of a Model, and returns ErrIncomplete instead of a result that could be incomplete.
// It needs no server but MongoDB.
type Reader struct {
	*Completeness
}

// NewReader returns a Reader for model. It does no I/O.
func NewReader(model *Model) *Reader { return &Reader{NewCompleteness(model)} }

// CheckReady returns nil if MongoDB responds and the documents are complete.
func (r *Reader) CheckReady(ctx context.Context) error {
	_, err := r.requireComplete(ctx, 0)
	return err
}

// Get is Model.Get.
func (r *Reader) Get(
	ctx context.Context, viewer order.Actor, numbers ...order.Number,
) (orders []document.Order, err error) {
	err = r.runQuery(ctx, func() (bool, error) {
		orders, err = r.model.Get(ctx, viewer, numbers...)
		return len(orders) < len(numbers), err
	})
	return orders, err
}

// List is Model.List.
func (r *Reader) List(ctx context.Context, q Query, out *bytes.Buffer) (page Page, err error) {
	err = r.runQuery(ctx, func() (bool, error) {
		page, err = r.model.List(ctx, q, out)
		return len(page.Numbers) == 0, err
	})
	return page, err
}

// ListLatest is Model.ListLatest.
func (r *Reader) ListLatest(ctx context.Context, limit int, out *bytes.Buffer) (page Page, err error) {
	err = r.runQuery(ctx, func() (bool, error) {
		page, err = r.model.ListLatest(ctx, limit, out)
		return true, err
	})
	return page, err
}

// Search is Model.Search.
func (r *Reader) Search(
	ctx context.Context, viewer order.Actor, field SearchField, value string,
) (orders []document.Order, err error) {
	err = r.runQuery(ctx, func() (bool, error) {
		orders, err = r.model.Search(ctx, viewer, field, value)
		return true, err
	})
	return orders, err
}

// SumSales is Model.SumSales.
func (r *Reader) SumSales(ctx context.Context, q SalesQuery) (days []DailySales, err error) {
	err = r.runQuery(ctx, func() (bool, error) {
		days, err = r.model.SumSales(ctx, q)
		return true, err
	})
	return days, err
}

// Count is Model.Count.
func (r *Reader) Count(ctx context.Context) (count int64, err error) {
	err = r.runQuery(ctx, func() (bool, error) {
		count, err = r.model.Count(ctx)
		return true, err
	})
	return count, err
}

// runQuery checks the marker before and after query. If query sets needsFreshMarker, the second check reads the marker
// again: an empty result needs that, because it is also what an emptied collection returns.
func (r *Reader) runQuery(ctx context.Context, query func() (needsFreshMarker bool, err error)) error {
	before, err := r.requireComplete(ctx, maxAgeBeforeQuery)
	if err != nil {
		return err
	}
	needsFreshMarker, err := query()
	if err != nil {
		return err
	}
	maxAge := maxAgeAfterQuery
	if needsFreshMarker {
		maxAge = 0
	}
	after, err := r.requireComplete(ctx, maxAge)
	if err == nil && after.Epoch != before.Epoch {
		return ErrIncomplete // A loss and its whole repair lie between the checks.
	}
	return err
}

// requireComplete returns a marker that is at most maxAge old, or ErrIncomplete if a fresh one is not complete.
func (r *Reader) requireComplete(ctx context.Context, maxAge time.Duration) (*Marker, error) {
	current, err := r.getObservation(ctx, maxAge)
	if err == nil && !current.isComplete && maxAge > 0 {
		current, err = r.getObservation(ctx, 0)
	}
	if err != nil {
		return nil, err
	}
	if !current.isComplete {
		return nil, ErrIncomplete
	}
	return current.marker, nil
}
