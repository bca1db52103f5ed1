package main

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

// createCancelledOrders stores orderCount orders that customerID has cancelled, with their documents.
func (f fixture) createCancelledOrders(customerID string, orderCount int) []*order.Order {
	orders := make([]*order.Order, orderCount)
	var creations errgroup.Group
	creations.SetLimit(256)
	for i := range orders {
		creations.Go(func() error {
			created, err := f.Create(readmodeltest.WithOwners(customerID, "s-1"))
			if err != nil {
				return err
			}
			orders[i], err = f.Orders.Update(f.t.Context(), created.Number, func(o *order.Order, now time.Time) error {
				command := order.CommandContext{Actor: order.Actor{Role: order.RoleCustomer, ID: customerID}, At: now}
				return o.Cancel(command, order.CancelRequest{Reason: order.Other, Note: "note"}, f.Policy)
			})
			return err
		})
	}
	require.NoError(f.t, creations.Wait())
	f.CompleteEntries(orders...)
	return orders
}

func (f fixture) countCustomerDocuments(customerID string) int {
	documentCount, err := f.Collection.CountDocuments(f.t.Context(), bson.M{"customer.id": customerID})
	require.NoError(f.t, err)
	return int(documentCount)
}

func TestErase_RejectsInvalidSelections(t *testing.T) {
	f := newFixture(t)
	for _, args := range [][]string{
		{}, {"--dry-run"}, {"--customer", ""}, {"--customer", "", "--before", "2027-01-04"}, {"--before", ""},
		{"--before", "soon"}, {"--before", "2027-01-04 12:30"}, {"20270104-000000001", "--customer", "c-1"},
		{"--customer", "c-1", "--active-percent", "0"},
	} {
		f.runCommand(exitUsage, append([]string{"erase"}, args...)...)
	}
	output := f.runCommand(exitUsage, "erase", "--customer", "c-1 ")
	require.Contains(t, output, "--customer must not begin or end with a space")
	require.NotContains(t, output, "c-1")
}

func TestErase_RejectsDateAfterTomorrow(t *testing.T) {
	f := newFixture(t)
	f.createCancelledOrders("c-1", 1)
	require.Contains(t, f.runCommand(exitUsage, "erase", "--before", "2202-01-01"), "--before must not be later than")
	require.Equal(t, 1, f.countCustomerDocuments("c-1"))
}

func TestErase_SelectsByCustomerDateAndNumber(t *testing.T) {
	f := newFixture(t)
	const largeCount = 2*orderstore.PageSize + 1 // At least one shard has a second page.
	f.createCancelledOrders("c-1", largeCount)
	others := f.createCancelledOrders("c-10", 3)
	openNumber := f.Place(1)[0].Number
	require.NoError(t, f.Migrate(t.Context()))

	output := f.runCommand(exitCheckFailure, "erase", "--customer", "c-1", "--dry-run", "--active-percent", "100")
	require.Contains(t, output, "Would erase 1001 orders.")
	require.Equal(t, largeCount+1, f.countCustomerDocuments("c-1"))

	output = f.runCommand(exitCheckFailure, "erase", "--customer", "c-1", "--active-percent", "100")
	require.Contains(t, output, openNumber.String()+"  the order cannot be erased yet: its status is placed")
	require.Contains(t, output, "Erased 1001 orders.")
	require.Equal(t, 1, f.countCustomerDocuments("c-1"))
	require.Equal(t, 3, f.countCustomerDocuments("c-10"))
	require.Empty(t, f.ListOutboxRecords())

	number := others[0].Number
	require.Contains(t, f.runCommand(exitSuccess, "erase", number.String(), number.String()), "Erased 1 order.")
	require.Contains(t, f.runCommand(exitSuccess, "erase", number.String()), "Erased 0 orders.")
	require.Contains(t, f.runCommand(exitCheckFailure, "erase", (number+500_000).String()), "no such order")

	date := number.Date()
	require.Contains(t, f.runCommand(exitSuccess, "erase", "--before", date.String()), "Erased 0 orders.")
	output = f.runCommand(exitCheckFailure, "erase", "--before", openNumber.Date().AddDays(1).String())
	require.Contains(t, output, "Erased 2 orders.")
	f.runCommand(exitSuccess, "audit")
}

func TestErase_WritesDocumentsOfInterruptedRun(t *testing.T) {
	f := newFixture(t)
	number := f.createCancelledOrders("c-1", 1)[0].Number
	_, err := f.Orders.Update(t.Context(), number, func(o *order.Order, now time.Time) error {
		return o.Erase(order.CommandContext{Actor: operatorActor, At: now}, f.Policy)
	})
	require.NoError(t, err)
	require.Equal(t, 1, f.countCustomerDocuments("c-1"))

	require.Contains(t, f.runCommand(exitSuccess, "erase", "--customer", "c-1"), "Erased 0 orders.")
	require.Zero(t, f.countCustomerDocuments("c-1"))
}

func TestErase_IsNotUndoneByStaleWrites(t *testing.T) {
	f := newFixture(t)
	stale := f.createCancelledOrders("c-1", 4)
	// The release 2d678cb stored the customer's id with the event.
	f.Exec(stale[0].Number, "UPDATE order_events SET actor_id = 'c-1' WHERE number = ? AND actor_role = 'customer'")
	// This document is newer than its order, as after a restore of the shard.
	readmodeltest.Write(t, f.Documents, readmodeltest.AppendEvent(stale[1], order.EventReady, order.EventDispatched))
	f.runCommand(exitSuccess, "erase", "--customer", "c-1")

	require.NoError(t, errors.Join(f.Documents.Write(t.Context(), stale)...))
	require.NoError(t, errors.Join(f.Documents.Repair(t.Context(), stale)...))
	require.Zero(t, f.countCustomerDocuments("c-1"))
	var eventCount int
	row := f.Shard(stale[0].Number).DB.QueryRowContext(t.Context(),
		"SELECT COUNT(*) FROM order_events WHERE actor_id = 'c-1'")
	require.NoError(t, row.Scan(&eventCount))
	require.Zero(t, eventCount)
	f.runCommand(exitSuccess, "audit")
}

func TestErase_FailsWhenServerIsDown(t *testing.T) {
	f := newFixture(t)
	f.createCancelledOrders("c-1", 20)
	mongoURI := os.Getenv("ORDER_MONGO_URI")
	t.Setenv("ORDER_MONGO_URI", "mongodb://"+f.startClosingServer()+"/jumun?serverSelectionTimeoutMS=100")
	require.Contains(t, f.runCommand(exitFailure, "erase", "--customer", "c-1"), "ORDER_MONGO_URI")

	t.Setenv("ORDER_MONGO_URI", mongoURI)
	f.disconnectLastShard()
	require.Contains(t, f.runCommand(exitFailure, "erase", "--customer", "c-1"), "shard 1")
	require.Less(t, f.countCustomerDocuments("c-1"), 20, "the other shard's orders are erased")
	require.Contains(t, f.runCommand(exitFailure, "erase", "--customer", "c-unknown", "--dry-run"), "shard 1")
}
