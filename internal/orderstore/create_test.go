package orderstore

import (
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/sharding"
)

func TestCreate_RoundTripsEveryField(t *testing.T) {
	t.Parallel()
	s, request := openStore(t, createMigratedShards(t, 1)), newCashRequest("k")
	specialText := `'); DROP TABLE orders; -- ? \' "한글" 🍗` + "\r\n\t "
	f := &request.Details
	f.Customer.Language, f.Shop.Name = order.English, specialText
	f.Fulfillment = order.Fulfillment{
		Type: order.Delivery, Address: specialText, Note: strings.Repeat("🍗", 500), Fee: 1000,
		Location:     &order.Location{Latitude: -37.556123456789, Longitude: 1e-9},
		ScheduledFor: s.config.Now().Add(3 * time.Hour), ReleaseAt: s.config.Now().Add(time.Hour),
	}
	f.ExternalID, f.Shop.IssuesReceipts = "web-1", true
	f.Metadata = []order.MetadataEntry{{Key: "$a.b", Value: specialText}}
	f.Fees = []order.Fee{{Name: specialText, Amount: 300, IsTaxFree: true}}
	lineScope := order.DiscountScope{FundedBy: order.FundedByShop, Target: order.TargetLine, LineIndex: new(0)}
	f.Discounts = []order.Discount{
		{Name: specialText, Amount: 200, DiscountScope: lineScope},
		{Name: "n", Amount: 100, DiscountScope: order.DiscountScope{FundedBy: "platform", Target: "order"}},
	}
	f.Lines = append(f.Lines, order.Line{
		MenuID: "m-2", Name: specialText, Quantity: 999, IsTaxFree: true, Note: specialText,
		Options: []order.Option{{ID: "o", Name: specialText}, {ID: "p", Name: "p", Group: specialText, Quantity: 2}},
	})
	f.Coupon = &order.Coupon{Code: "?", Amount: 500, DiscountScope: lineScope}
	f.Payments = append(f.Payments,
		order.Payment{Method: order.Card, Amount: 500, Key: "pay", GatewayOrderID: "cart-17"})
	f.CashReceipt = &order.ReceiptRequest{
		Purpose: order.BusinessExpense, Identity: order.Identity{
			Kind: order.CardIdentity, Number: "***1234", Ciphertext: []byte{0, 0xff, '\'', '\\'},
		},
	}

	created, _, err := s.Create(t.Context(), request)
	require.NoError(t, err)
	stored, err := s.Get(t.Context(), created.Number)
	require.NoError(t, err)
	require.Equal(t, created, stored)

	revised, err := s.Update(t.Context(), created.Number, func(o *order.Order, now time.Time) error {
		command := order.CommandContext{Actor: order.Actor{Role: order.RoleSupport, ID: "agent"}, At: now}
		return o.Revise(command, order.RevisionRequest{Address: new("other"), Note: &specialText})
	})
	require.NoError(t, err)
	page, err := s.ReadNumbers(t.Context(), s.cluster.ListShards()[0], []order.Number{created.Number})
	require.NoError(t, err)
	require.Equal(t, []*order.Order{revised}, page.Orders, "ReadNumbers also compares the tables with the snapshot")
}

func TestCreate_DeduplicatesKeyAcrossProcesses(t *testing.T) {
	t.Parallel()
	cfg := createMigratedShards(t, 2)
	stores := []*fixture{openStore(t, cfg), openStore(t, cfg)}
	const keys, attemptsPerKey = 10, 20
	var createdCount atomic.Int32
	numbers := make([]order.Number, keys*attemptsPerKey)
	runConcurrently(t, len(numbers), func(i int) error {
		o, isReplay, err := stores[i%2].Create(t.Context(), newCashRequest(strconv.Itoa(i/attemptsPerKey)))
		if err == nil && !isReplay {
			createdCount.Add(1)
		}
		numbers[i] = lo.FromPtr(o).Number
		return err
	})
	for i, number := range numbers {
		require.Equal(t, numbers[i/attemptsPerKey*attemptsPerKey], number)
	}
	require.EqualValues(t, keys, createdCount.Load())
	require.Equal(t, keys, countRows(t, stores[0], "orders"))

	other := newCashRequest("0")
	other.Fingerprint[0]++
	_, _, err := stores[0].Create(t.Context(), other)
	require.ErrorIs(t, err, order.ErrKeyReused)
}

func TestCreate_IsolatesFailureWithinBatch(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	var failures atomic.Int32
	runConcurrently(t, 60, func(i int) error {
		request := newCashRequest(strconv.Itoa(i))
		if i%20 == 7 {
			request.Details.Fulfillment.Address = strings.Repeat("a", 201)
		}
		if _, _, err := s.Create(t.Context(), request); err != nil {
			failures.Add(1)
		}
		return nil
	})
	require.EqualValues(t, 3, failures.Load())
	for _, table := range []string{"idempotency_keys", "orders", "order_lines", "order_events"} {
		require.Equal(t, 57, countRows(t, s, table), table)
	}
}

func TestCreate_DeduplicatesKeyAcrossLayoutChange(t *testing.T) {
	t.Parallel()
	cfg := createMigratedShards(t, 2)
	today := openStore(t, cfg).getBusinessDate()
	cfg.Shards = append(cfg.Shards, stacktest.CreateShards(t, 1)...)
	_, err := sharding.Grow(t.Context(), cfg.Shards, cfg.Zone, today.AddDays(2), today)
	require.NoError(t, err)
	openStoreOnDay := func(days int) *fixture {
		cfg.Clock = config.Clock{Zone: cfg.Zone, Offset: time.Until(today.AddDays(days).Start(cfg.Zone).Add(time.Hour))}
		return openStore(t, cfg)
	}
	before, first, second, third := openStoreOnDay(1), openStoreOnDay(2), openStoreOnDay(3), openStoreOnDay(4)

	const count = 30
	for i, c := range []struct{ attempt, retry *fixture }{
		{before, first}, {first, before}, {first, second}, {second, third}, {third, third},
	} {
		created := createOrders(t, c.attempt, strconv.Itoa(i)+"-", count)
		retried := createOrders(t, c.retry, strconv.Itoa(i)+"-", count)
		require.Equal(t, created, retried, "case %d", i)
	}
	require.Equal(t, 5*count, countRows(t, first, "orders"))

	// Simulate a crash between the claim and the insert: the new shard has no rows.
	claimed := createOrders(t, first, "claim-", count)
	for _, table := range []string{
		"orders", "order_lines", "order_payments", "order_deliveries", "order_events", "outbox", "idempotency_keys",
	} {
		_, err := first.cluster.ListShards()[2].DB.ExecContext(t.Context(), "DELETE FROM "+table)
		require.NoError(t, err)
	}
	remaining := countRows(t, first, "orders")
	for i, o := range createOrders(t, before, "claim-", count) {
		require.Equal(t, claimed[i].Number, o.Number)
	}
	require.Greater(t, countRows(t, first, "orders"), remaining)
}

func TestPurgeKeys_KeepsRecentKeysAndAllOrders(t *testing.T) {
	t.Parallel()
	cfg := createMigratedShards(t, 1)
	s := openStore(t, cfg)
	cfg.Offset = -48 * time.Hour
	past := openStore(t, cfg)
	createOrders(t, past, "old-", 150)
	kept := createOrder(t, s, "new")

	steps := 0
	for cursor := []byte{}; cursor != nil; steps++ {
		var err error
		cursor, err = s.PurgeKeys(t.Context(), s.cluster.ListShards()[0], s.getBusinessDate().AddDays(-1), cursor)
		require.NoError(t, err)
	}
	require.Equal(t, 2, steps)
	require.Equal(t, 1, countRows(t, s, "idempotency_keys"))
	require.Equal(t, 151, countRows(t, s, "orders"))
	require.Equal(t, kept.Number, createOrder(t, s, "new").Number)
}
