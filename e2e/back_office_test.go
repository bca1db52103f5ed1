package e2e

import (
	"encoding/csv"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/reconcile"
)

// exportedRow maps the column names of a CSV export to one order's cells.
type exportedRow map[string]string

func parseExportedRows(t *testing.T, output string) []exportedRow {
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(output, "\ufeff"))).ReadAll()
	require.NoError(t, err)
	return lo.Map(records[1:], func(record []string, _ int) exportedRow {
		row := exportedRow{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		return row
	})
}

func sumColumn(t *testing.T, rows []exportedRow, name string) int64 {
	return lo.SumBy(rows, func(row exportedRow) int64 {
		amount, err := strconv.ParseInt(row[name], 10, 64)
		require.NoError(t, err, name)
		return amount
	})
}

// sumShopSales returns the shop's sales between the dates from and to, by the names of the export's columns.
func (f fixture) sumShopSales(shopID, from, to string) map[string]int64 {
	response := f.withAPI(f.InternalAPI).requireStatus(http.StatusOK, apiRequest{
		actor: readerActor, method: http.MethodGet, path: "/v1/shops/" + shopID + "/sales?from=" + from + "&to=" + to,
	})
	var sales internalapi.Sales
	require.NoError(f.t, json.Unmarshal([]byte(response.body), &sales))
	totals := map[string]int64{}
	for _, day := range sales.Days {
		totals["sales"] += day.Sales
		totals["refunds"] += day.Refunds
		totals["net"] += day.Net
		totals["shop_funded_discounts"] += day.ShopFundedDiscounts
		totals["platform_funded_discounts"] += day.PlatformFundedDiscounts
		for method, amount := range day.ByMethod {
			totals["net_"+method] += amount
		}
	}
	return totals
}

func TestBackOffice_SalesExportAndGatewayAgree(t *testing.T) {
	const orderCount = 60
	f := newFixture(t, harness.Options{})
	f.StartAll(t)
	f.MustRunOrderctl(t, "load", "--scenario=lifecycle", "--orders="+strconv.Itoa(orderCount), "--shops=3", "--wait=3m")
	f.WaitUntilProcessed(t)
	from, to := time.Now().AddDate(0, 0, -2).Format(time.DateOnly), time.Now().AddDate(0, 0, 2).Format(time.DateOnly)
	exportArgs := []string{"export", "--from", from, "--to", to}
	rows := parseExportedRows(t, f.MustRunOrderctl(t, exportArgs...))
	require.Len(t, rows, orderCount)
	require.Positive(t, sumColumn(t, rows, "refunds"))

	var gatewayNet int64
	for shopID, shopRows := range lo.GroupBy(rows, func(row exportedRow) string { return row["shop_id"] }) {
		totals := f.sumShopSales(shopID, from, to)
		require.Equal(t, sumColumn(t, shopRows, "net"), totals["net"])
		for name, amount := range totals {
			require.Equal(t, sumColumn(t, shopRows, name), amount, "%s of shop %s", name, shopID)
		}
		gatewayNet += totals["net_card"] + totals["net_bank_transfer"]
	}
	require.True(t, lo.EveryBy(rows, func(row exportedRow) bool { return order.Status(row["status"]).HasEnded() }))
	ledger, err := f.Providers.GetStats(t.Context())
	require.NoError(t, err)
	require.Positive(t, gatewayNet)
	require.Equal(t, ledger.Charged-ledger.Refunded, gatewayNet)
	require.Equal(t, ledger.Charged, sumColumn(t, rows, "gateway_charged"))
	require.Equal(t, ledger.Refunded, sumColumn(t, rows, "gateway_refunded"))

	runReconcile := func(expectedCode int) (report reconcile.Report) {
		result := f.RunOrderctl(t, "reconcile", "--json", "--rate=1000", "--from", from, "--to", to)
		require.Equal(t, expectedCode, result.ExitCode, result)
		require.NoError(t, json.Unmarshal([]byte(result.Stdout), &report))
		return report
	}
	report := runReconcile(0)
	require.Equal(t, report.OrderCount, report.MatchedCount)
	require.EqualValues(t, ledger.Charged, report.Gateway.Charged)

	paidRow := rows[slices.IndexFunc(rows, func(row exportedRow) bool { return row["net_card"] != "0" })]
	require.NoError(t, f.Providers.CancelOnDashboard(t.Context(), paidRow["payment_key"], 1))
	findings := runReconcile(3).Findings
	require.Len(t, findings, 1)
	require.Equal(t, paidRow["number"], findings[0].Number.String())
	require.Equal(t, reconcile.RefundsDiffer, findings[0].Kind)

	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	defer writer.Close()
	var stderr strings.Builder
	command := f.OrderctlCommand(t, exportArgs...)
	command.Stdout, command.Stderr = writer, &stderr
	require.EqualError(t, command.Run(), "exit status 1")
	require.Contains(t, stderr.String(), "the export is incomplete")
}
