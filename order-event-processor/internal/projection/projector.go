// Package projection writes orders to the read model.
package projection

import (
	"context"
	"errors"
	"slices"

	"github.com/jumun/jumun/internal/audit"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/readmodel"
)

// Projector is the read model handler.
type Projector struct{ Deployment audit.Deployment }

// Handle writes the current version of each job's order, and returns one error for each job. A document that
// MongoDB rejects is a permanent error. Nothing is written if MongoDB belongs to another deployment.
func (p Projector) Handle(ctx context.Context, jobs []orderstore.Job) []error {
	if err := p.Deployment.VerifyOwner(ctx); err != nil {
		return slices.Repeat([]error{err}, len(jobs))
	}
	orders := make([]*order.Order, len(jobs))
	for i, job := range jobs {
		orders[i] = job.Order
	}
	errs := p.Deployment.Documents.Write(ctx, orders)
	for i, err := range errs {
		if errors.Is(err, readmodel.ErrRejected) {
			errs[i] = outbox.Permanent(err)
		}
	}
	return errs
}
