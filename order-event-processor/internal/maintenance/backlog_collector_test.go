package maintenance

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

// scrapeBacklogs returns the collector's values by metric name, followed by the handler label if there is one.
func scrapeBacklogs(t *testing.T, f *audittest.Fixture) map[string]int {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(NewBacklogCollector(BacklogCollectorConfig{
		Store: f.Orders, Outbox: f.Outbox, Cluster: f.Cluster, Timeout: time.Minute,
	}))
	families, err := registry.Gather()
	require.NoError(t, err)
	values := map[string]int{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			name := family.GetName()
			for _, label := range metric.GetLabel() {
				name += " " + label.GetValue()
			}
			values[name] = int(metric.GetGauge().GetValue() + metric.GetCounter().GetValue())
		}
	}
	return values
}

func TestBacklogCollector_SumsAllShards(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	f.Park(f.Place(1)[0].Number, outbox.Receipts)
	for range 10 {
		_, err := f.Create()
		require.NoError(t, err)
	}
	_, err := f.Create(readmodeltest.WithCardPayment("pay-1"))
	require.NoError(t, err)

	require.Subset(t, scrapeBacklogs(t, f), map[string]int{
		"jumun_owed_events " + string(outbox.ReadModel):  11,
		"jumun_owed_events " + string(outbox.Receipts):   0,
		"jumun_parked_events " + string(outbox.Receipts): 1,
		"jumun_pending_sagas":                            1,
		"jumun_backlog_scrape_errors_total":              0,
	})
}

func TestBacklogCollector_OmitsPartialSums(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	shard := f.Shard(f.Place(1)[0].Number)
	_, err := shard.MaintenanceDB.ExecContext(t.Context(), "RENAME TABLE outbox TO renamed_outbox")
	require.NoError(t, err)

	expected := map[string]int{"jumun_pending_sagas": 0, "jumun_backlog_scrape_errors_total": 1}
	require.Equal(t, expected, scrapeBacklogs(t, f))
}
