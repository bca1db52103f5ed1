package main

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
	"github.com/jumun/jumun/sharding/ordernum"
)

// withWidePeriod returns args with a period that contains every order of a test.
func withWidePeriod(args ...string) []string {
	return append(args, "--from=2020-01-01", "--to=8000-01-01")
}

// exportColumn runs a CSV export with args, and returns the cells of the column called name.
func (f fixture) exportColumn(name string, args ...string) []string {
	f.t.Helper()
	output := f.runCommand(exitSuccess, append([]string{"export"}, args...)...)
	output, hasByteOrderMark := strings.CutPrefix(output, "\ufeff")
	require.True(f.t, hasByteOrderMark)
	records, err := csv.NewReader(strings.NewReader(output)).ReadAll()
	require.NoError(f.t, err)
	index := slices.Index(records[0], name)
	return lo.Map(records[1:], func(record []string, _ int) string { return record[index] })
}

func (f fixture) updateOrder(number order.Number, apply orderstore.UpdateFunc) *order.Order {
	f.t.Helper()
	updated, err := f.Orders.Update(f.t.Context(), number, apply)
	require.NoError(f.t, err)
	return updated
}

func newSupportCommand(at time.Time) order.CommandContext {
	return order.CommandContext{Actor: readmodeltest.Support, At: at}
}

func TestExport_SelectsOrdersInSequence(t *testing.T) {
	f := newFixture(t)
	require.Empty(t, f.exportColumn("number", withWidePeriod()...))
	orders := f.Place(2*orderstore.PageSize + 100)
	other, err := f.Create(readmodeltest.WithOwners("c-2", "007"))
	require.NoError(t, err)
	numbers := lo.Map(append(orders, other), func(o *order.Order, _ int) string { return o.Number.String() })
	slices.Sort(numbers)
	require.Equal(t, numbers, f.exportColumn("number", withWidePeriod()...))
	require.Equal(t, []string{"'007"}, f.exportColumn("shop_id", withWidePeriod("--shop=007")...))
	require.Equal(t, []string{other.Number.String()}, f.exportColumn("number", withWidePeriod("--customer=c-2")...))
	require.Len(t, f.exportColumn("number", withWidePeriod("--customer=c-1")...), len(orders))
	require.Empty(t, f.exportColumn("number", withWidePeriod("--customer=c-2", "--shop=s-1")...))

	formatTime := func(offset time.Duration) string { return other.GetCreatedAt().Add(offset).Format(time.RFC3339) }
	require.Len(t, f.exportColumn("number", "--shop=007", "--from", formatTime(0), "--to", formatTime(0)), 1)
	require.Empty(t, f.exportColumn("number", "--shop=007", "--from", formatTime(time.Second), "--to=8000-01-01"))
	require.Empty(t, f.exportColumn("number", "--shop=007", "--from=2020-01-01", "--to", formatTime(-time.Second)))

	for _, flag := range []string{"--shop=", "--customer=", "--format=xlsx", "--by=update"} {
		f.runCommand(exitUsage, withWidePeriod("export", flag)...)
	}
	f.runCommand(exitUsage, "export", "--from=2027-01-04")
}

func TestExport_ByBookingSplitsSaleAndLaterRefund(t *testing.T) {
	f := newFixture(t)
	o := f.Place(2)[0]
	saleTime, refundTime := o.GetCreatedAt().AddDate(0, 0, 2), o.GetCreatedAt().AddDate(0, 0, 4)
	f.updateOrder(o.Number, func(o *order.Order, now time.Time) error {
		refund := order.RefundRequest{Amount: 1000, Reason: order.Other}
		require.NoError(t, o.Accept(newSupportCommand(now), 0))
		require.NoError(t, o.Refund(newSupportCommand(now), "earlier", refund, f.Policy))
		require.NoError(t, o.Complete(newSupportCommand(saleTime), f.Policy))
		return o.Refund(newSupportCommand(refundTime), "later", refund, f.Policy)
	})
	exportDay := func(column string, at time.Time) []string {
		date := ordernum.GetDate(at, f.Clock.Zone).String()
		return f.exportColumn(column, "--by=booking", "--from", date, "--to", date)
	}
	require.ElementsMatch(t, []string{"26000", "0"}, f.exportColumn("net", withWidePeriod()...))
	require.Equal(t, []string{"27000"}, exportDay("net", saleTime))
	require.Equal(t, []string{"-1000"}, exportDay("net_cash_on_delivery", refundTime))
	require.Empty(t, exportDay("net", o.GetCreatedAt()))
}

func TestExport_IncludesPersonalDataOnlyOnRequest(t *testing.T) {
	f := newFixture(t)
	created, err := f.Create(func(details *order.Details, _ *time.Time) {
		details.Customer.ID, details.Lines[0].Note = "private-customer", "private-line-note"
		details.Metadata = []order.MetadataEntry{{Key: "private-key", Value: "private-value"}}
		details.Fulfillment.Location = &order.Location{Latitude: 37.55612, Longitude: 126.90421}
	})
	require.NoError(t, err)
	f.updateOrder(created.Number, func(o *order.Order, now time.Time) error {
		command := order.CommandContext{Actor: order.Actor{Role: order.RoleShop, ID: "s-1"}, At: now}
		require.NoError(t, o.Accept(command, 0))
		refund := order.RefundRequest{Amount: 1000, Reason: order.Other, Note: "private-refund-note"}
		require.NoError(t, o.Refund(command, "refund", refund, f.Policy))
		return o.Cancel(command, order.CancelRequest{Reason: order.Other, Note: "private-cancellation-note"}, f.Policy)
	})
	f.createCancelledOrders("private-actor", 1)
	for _, format := range []string{"--format=csv", "--format=jsonl"} {
		anonymous := f.runCommand(exitSuccess, withWidePeriod("export", format)...)
		personal := f.runCommand(exitSuccess, withWidePeriod("export", format, "--include-personal-data")...)
		require.Contains(t, anonymous, "골목분식 망원점")
		require.NotRegexp(t, `private|\*\*\*`, anonymous)
		for _, text := range []string{
			"private-customer", "010-2345-6789", "포은로", "도착하면", "37.55612", "private-value", "***6789",
			"private-cancellation-note",
		} {
			require.NotContains(t, anonymous, text)
			require.Contains(t, personal, text)
		}
	}
}

func TestExport_FailsWhenIncomplete(t *testing.T) {
	f := newFixture(t)
	f.Exec(f.Place(20)[0].Number, "DELETE FROM order_events WHERE number = ?")
	output := f.runCommand(exitCheckFailure, withWidePeriod("export", "--format=jsonl")...)
	require.Equal(t, 19, strings.Count(output, "\n"))
	require.Contains(t, output, "it omits 1 corrupt order")
	f.runCommand(exitCheckFailure, withWidePeriod("export", "--by=booking")...)

	f.disconnectLastShard()
	require.Regexp(t, "^the export is incomplete.*shard 1", f.runCommand(exitFailure, withWidePeriod("export")...))
}
