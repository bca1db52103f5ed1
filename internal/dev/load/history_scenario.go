package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/client"
)

const (
	pageSize = 20
	// The number of generated shop and customer ids whose first page is read to find existing orders.
	maxScannedShops     = defaultShopCount
	maxScannedCustomers = 500
	scanConcurrency     = 8
)

// readTargets holds the shops or customers whose histories a run reads, and their orders.
type readTargets struct {
	ownerIDs []string
	// numbers are the orders on the owners' first pages.
	numbers []string
}

// pageReader is client.Session.ListShopOrders or ListCustomerOrders.
type pageReader func(ctx context.Context, ownerID string, filter client.Filter) (client.Page, error)

// runHistoryScenario reads the orders of earlier runs with the operations in r.Reads, and reports reads per second. It
// returns an error if it finds no orders.
func (r *runner) runHistoryScenario(ctx context.Context) error {
	r.printProgressf("Scanning for orders from earlier runs")
	shopCount := min(cmp.Or(r.ShopCount, defaultShopCount), maxScannedShops)
	shops, err := findReadTargets(ctx, r.reader.ListShopOrders, formatShopID, shopCount)
	if err != nil {
		return err
	}
	var customers readTargets
	if slices.Contains(r.Reads, CustomerPage) {
		customers, err = findReadTargets(ctx, r.reader.ListCustomerOrders, formatCustomerID, maxScannedCustomers)
		if err != nil {
			return err
		}
		r.addNotef("Customer pages: %s.", customers)
	}
	if slices.Contains(r.Reads, ShopPage) {
		r.addNotef("Shop pages: %s.", shops)
	}

	reader := r.reader.HeadersOnly()
	sendRead := func(operation Operation) (err error) {
		switch operation {
		case ShopPage:
			_, err = reader.ListShopOrders(ctx, pickRandomID(shops.ownerIDs), client.Filter{})
		case CustomerPage:
			_, err = reader.ListCustomerOrders(ctx, pickRandomID(customers.ownerIDs), client.Filter{})
		case ReadOne:
			_, err = reader.ReadDocument(ctx, pickRandomID(shops.numbers), 0)
		default:
			size := min(pageSize, len(shops.numbers))
			_, err = reader.ReadBatch(ctx, shops.numbers[rand.IntN(len(shops.numbers)-size+1):][:size])
		}
		return err
	}
	runTask := func(t task) {
		operation := r.Reads[t.index%int64(len(r.Reads))]
		err := sendRead(operation)
		r.recorder.recordRequest(operation, t.dueAt, err)
		r.backOffAfterError(ctx, err)
	}
	r.measureLoad(ctx, r.ConnectionCount, func() func(task) { return runTask }, func() {})
	r.report.PerSecond, r.report.Unit = float64(r.report.SuccessCount)/r.report.Seconds, "reads a second"
	return nil
}

// findReadTargets reads the first page of the owners formatID(0) to formatID(ownerCount-1). It returns those with a
// full page or, if there are none, those with at least one order. It returns an error if no owner has an order.
func findReadTargets(
	ctx context.Context, readPage pageReader, formatID func(int) string, ownerCount int,
) (readTargets, error) {
	pages := make([][]string, ownerCount)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(scanConcurrency)
	for i := range pages {
		group.Go(func() error {
			page, err := readPage(ctx, formatID(i), client.Filter{})
			for _, o := range page.Orders {
				pages[i] = append(pages[i], o.Number)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return readTargets{}, fmt.Errorf("list orders on order-internal-api: %w", err)
	}
	for _, minOrderCount := range []int{pageSize, 1} {
		var found readTargets
		for i, page := range pages {
			if len(page) >= minOrderCount {
				found.ownerIDs = append(found.ownerIDs, formatID(i))
				found.numbers = append(found.numbers, page...)
			}
		}
		if len(found.ownerIDs) > 0 {
			return found, nil
		}
	}
	return readTargets{}, errors.New("there are no orders to read: run `orderctl load --scenario create` first")
}

func (s readTargets) String() string {
	averageSize := float64(len(s.numbers)) / float64(len(s.ownerIDs))
	return fmt.Sprintf("%s distinct, with %.1f orders on average", formatInteger(len(s.ownerIDs)), averageSize)
}

func pickRandomID(ids []string) string { return ids[rand.IntN(len(ids))] }
