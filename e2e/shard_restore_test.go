package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
)

// copyTables replaces the tables of targetDSN with those of sourceDSN, which is on the same server.
// Like the load of a dump, it drops, creates and fills one table after the other.
func copyTables(t *testing.T, sourceDSN, targetDSN string) {
	t.Helper()
	source, target := openShard(t, sourceDSN), openShard(t, targetDSN)
	sourceName := queryValue[string](t, source, "SELECT DATABASE()")
	tableNames := queryValue[string](t, source,
		"SELECT GROUP_CONCAT(table_name) FROM information_schema.tables WHERE table_schema = DATABASE()")
	for tableName := range strings.SplitSeq(tableNames, ",") {
		const copySQL = `DROP TABLE IF EXISTS %[1]s; CREATE TABLE %[1]s LIKE %[2]s.%[1]s;
			INSERT INTO %[1]s SELECT * FROM %[2]s.%[1]s`
		execSQL(t, target, fmt.Sprintf(copySQL, tableName, sourceName))
	}
}

func TestShard_RestoreRepeatsNoNumber(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1, APIs: 3})
	issuedNumbers := map[string]bool{}
	placeOrders := func(api *harness.Process) {
		for range 5 {
			number := f.withAPI(api).placeOrder(newCashCart()).Number
			require.False(t, issuedNumbers[number], "%s was issued twice", number)
			issuedNumbers[number] = true
		}
	}
	f.startProcesses(f.APIs...)
	placeOrders(f.APIs[0])
	backupDSN := stacktest.CreateShards(t, 1)[0]
	copyTables(t, f.DSNs[0], backupDSN)

	// The backup has neither the lease of APIs[1], which keeps its block, nor that of APIs[2], which restarts.
	placeOrders(f.APIs[1])
	placeOrders(f.APIs[2])
	time.Sleep(time.Second) // A restore must outlast the counter's lead, which is at most 0.6 s for three leases.
	copyTables(t, backupDSN, f.DSNs[0])
	require.Equal(t, 5, f.CountRows(t, "SELECT COUNT(*) FROM orders"))

	for range 2 {
		f.APIs[2].Restart(t)
		for _, api := range f.APIs {
			placeOrders(api)
		}
	}
}
