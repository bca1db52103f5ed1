package maintenance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/audit/audittest"
	"github.com/jumun/jumun/internal/polltest"
)

func TestKeyCleaner_KeepsCursorAcrossDates(t *testing.T) {
	t.Parallel()
	f := audittest.New(t)
	shard := f.Cluster.ListShards()[0]
	polltest.WaitUntil(t, "the shard to be up", func() bool { return shard.Err() == nil })
	_, err := shard.DB.ExecContext(t.Context(),
		"INSERT INTO idempotency_keys VALUES ('a', '', 20200101000000001), ('z', '', 20200101000000002)")
	require.NoError(t, err)

	cleaner := NewKeyCleaner(KeyCleanerConfig{Store: f.Orders, Cluster: f.Cluster, Clock: f.Clock})
	cleanAndListKeys := func() (remainingKeys string) {
		_, err := cleaner.runOnce(t.Context(), shard)
		require.NoError(t, err)
		const query = "SELECT COALESCE(GROUP_CONCAT(LEFT(digest, 1)), '') FROM idempotency_keys"
		require.NoError(t, shard.DB.QueryRowContext(t.Context(), query).Scan(&remainingKeys))
		return remainingKeys
	}
	scan := &cleaner.scans[shard.Index]
	scan.cursor = []byte("m") // An unfinished scan of an earlier date.
	require.Equal(t, "a", cleanAndListKeys())
	require.Equal(t, "a", cleanAndListKeys(), "there is one scan for each date")
	scan.date = scan.date.AddDays(-1)
	require.Empty(t, cleanAndListKeys(), "the next date's scan starts at the first key")
}
