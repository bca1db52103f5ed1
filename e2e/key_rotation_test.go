package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/polltest"
)

// listRotationSettings returns ORDER_IDENTITY_KEY as NAME=value pairs for the keys "old", "new,old" and "new".
func (f fixture) listRotationSettings() (oldKey, bothKeys, newKey string) {
	oldValue := f.GetSetting("ORDER_IDENTITY_KEY")
	return "ORDER_IDENTITY_KEY=" + oldValue, otherIdentityKey + " , " + oldValue, otherIdentityKey
}

// restartWithKeys restarts each of processes in turn with the NAME=value pair keys.
func (f fixture) restartWithKeys(keys string, processes ...*harness.Process) {
	f.t.Helper()
	for _, process := range processes {
		process.Set(keys)
		process.Restart(f.t)
	}
}

func newReceiptRequest() apiRequest {
	return newPlaceRequest(withReceipt(testMobileNumber, newCashCart()))
}

func (f fixture) requireReceiptIssued(o api.Order) {
	f.t.Helper()
	f.requireOutcome(o, api.StatusCompleted, ledgerTotals{receipts: []int64{20_000}})
}

func TestKeyRotation_ServesOrdersRetriesAndReceiptsInEveryState(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 2, APIs: 2})
	f.startAllExceptInternalAPI()
	oldKey, bothKeys, newKey := f.listRotationSettings()
	var requests []apiRequest
	var orders []api.Order
	// placeAndRetry places an order on each API, and then repeats every request so far on each API.
	placeAndRetry := func() {
		for _, process := range f.APIs {
			request := newReceiptRequest()
			requests = append(requests, request)
			orders = append(orders, f.withAPI(process).requireStatus(http.StatusCreated, request).order)
		}
		for _, process := range f.APIs {
			for index, request := range requests {
				response := f.withAPI(process).requireStatus(http.StatusCreated, request)
				require.True(t, response.isReplayed())
				require.Equal(t, orders[index].Number, response.order.Number)
			}
		}
	}
	placeAndRetry()

	t.Log("Rolling restart from old to new,old.")
	f.restartWithKeys(bothKeys, f.APIs[0])
	placeAndRetry()
	orderWithNewKey := f.placeOrder(withReceipt(testMobileNumber, newCashCart()))
	f.applyTransitions(orderWithNewKey, "accept", "complete")
	polltest.WaitUntil(t, "the processor without the new key to schedule a retry", func() bool {
		return f.CountRows(t, "SELECT COUNT(*) FROM outbox WHERE last_error LIKE '%lacks the key%' "+
			"AND due_at IS NOT NULL") == 1
	})
	f.restartWithKeys(bothKeys, f.Processor, f.APIs[1])
	f.requireReceiptIssued(orderWithNewKey)
	f.requireSettingRejected(newKey, stack.API)
	f.requireSettingRejected(newKey, "orderctl", "keys", "rotate")

	t.Log("Re-encryption, with concurrent orders.")
	f.Set(bothKeys)
	f.MustRunOrderctl(t, "migrate")
	traffic := startTraffic(t, f.Deployment)
	traffic.waitForOrders(t, 10)
	require.Contains(t, f.MustRunOrderctl(t, "keys", "rotate"), "re-encrypted 3 identity numbers")
	traffic.stopAndListOrders(t)
	require.Contains(t, f.MustRunOrderctl(t, "keys", "rotate"), "re-encrypted 0 identity numbers")
	f.requireSettingRejected(oldKey, stack.API)
	f.requireSettingRejected(oldKey+","+strings.TrimPrefix(newKey, "ORDER_IDENTITY_KEY="), stack.API)
	f.requireSettingRejected(oldKey, "orderctl", "migrate", "--correct-identity-key")

	t.Log("Rolling restart from new,old to new.")
	f.restartWithKeys(newKey, f.APIs[0])
	placeAndRetry()
	f.restartWithKeys(newKey, f.Processor, f.APIs[1])
	f.Set(newKey)
	f.MustRunOrderctl(t, "migrate")
	placeAndRetry()
	for _, o := range orders {
		f.requireReceiptIssued(f.applyTransitions(o, "accept", "complete"))
	}
	changedRequest := requests[0]
	changedRequest.body = strings.Replace(changedRequest.body, testMobileNumber, "010-2345-0001", 1)
	f.requireStatus(http.StatusUnprocessableEntity, changedRequest)
}

func TestKeyRotation_RejectsKeysThatDifferFromServicesUnlessForced(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	oldKey, bothKeys, newKey := f.listRotationSettings()
	swappedKeys := oldKey + "," + strings.TrimPrefix(newKey, "ORDER_IDENTITY_KEY=")
	mistypedKeys := strings.Replace(bothKeys, "=a2tr", "=b2tr", 1)
	f.API.Set(bothKeys)
	f.startProcesses(f.API)
	o := f.placeOrder(withReceipt(testMobileNumber, newCashCart()))

	for _, keys := range []string{swappedKeys, mistypedKeys, oldKey} {
		f.requireSettingRejected(keys, "orderctl", "keys", "rotate")
	}
	f.requireStatus(http.StatusCreated, newReceiptRequest())

	t.Log("Abandoning the rotation.")
	f.Set(swappedKeys)
	f.restartWithKeys(swappedKeys, f.API)
	require.Contains(t, f.MustRunOrderctl(t, "keys", "rotate", "--force"), "re-encrypted 2 identity numbers")
	f.Set(oldKey)
	f.startProcesses(f.Sandbox, f.Processor)
	f.requireReceiptIssued(f.applyTransitions(o, "accept", "complete"))
}

func TestKeyRotation_RejectsWriteInProgressWithRetiredKey(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	f.startProcesses(f.API)
	_, bothKeys, _ := f.listRotationSettings()
	f.placeOrder(newCashCart())

	// The lock blocks the order's transaction after the API has checked the shard's health.
	blocker, err := f.Shards[0].Conn(t.Context())
	require.NoError(t, err)
	defer blocker.Close()
	_, err = blocker.ExecContext(t.Context(), "LOCK TABLES idempotency_keys WRITE")
	require.NoError(t, err)
	responses := make(chan apiResponse, 1)
	go func() { responses <- f.sendRequestOnce(newReceiptRequest()) }()
	polltest.WaitUntil(t, "the insert to wait for the lock", func() bool {
		return f.CountRows(t, "SELECT COUNT(*) FROM information_schema.processlist "+
			"WHERE db = DATABASE() AND state = 'Waiting for table metadata lock'") > 0
	})
	f.Set(bothKeys)
	f.MustRunOrderctl(t, "keys", "rotate")
	_, err = blocker.ExecContext(t.Context(), "UNLOCK TABLES")
	require.NoError(t, err)

	require.Equal(t, http.StatusServiceUnavailable, (<-responses).status)
	require.Equal(t, 1, f.CountRows(t, "SELECT COUNT(*) FROM orders"))
}

func TestKeyRotation_ResumesAfterInterruptAndReportsUnreadableIdentity(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	_, bothKeys, newKey := f.listRotationSettings()
	f.startProcesses(f.API)
	valid := f.placeOrder(withReceipt(testMobileNumber, newCashCart()))
	corrupt := f.placeOrder(withReceipt(testMobileNumber, newCashCart()))
	f.Exec(t, "UPDATE orders SET identity_sealed = 'corrupt' WHERE number = ?", harness.ParseNumber(t, corrupt.Number))
	f.Set(bothKeys)
	f.API.Restart(t)

	blocker, err := f.Shards[0].BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = blocker.ExecContext(t.Context(), "UPDATE orders SET total = total")
	require.NoError(t, err)
	rotation := f.OrderctlCommand(t, "keys", "rotate")
	require.NoError(t, rotation.Start())
	polltest.WaitUntil(t, "the old key to be retired", func() bool {
		return f.CountRows(t, "SELECT COUNT(*) FROM shard_settings WHERE value LIKE '%retired%'") == 1
	})
	require.NoError(t, rotation.Process.Signal(syscall.SIGINT))
	require.EqualError(t, rotation.Wait(), "exit status 130")
	require.NoError(t, blocker.Rollback())
	f.requireSettingRejected(newKey, stack.Processor)

	result := f.RunOrderctl(t, "keys", "rotate")
	require.Equal(t, 3, result.ExitCode, result.Stderr)
	require.Contains(t, result.Stdout, corrupt.Number)
	require.NotContains(t, result.Stdout, valid.Number)
	f.Set(newKey)
	f.startAllExceptInternalAPI()
	f.requireReceiptIssued(f.applyTransitions(valid, "accept", "complete"))
	f.waitUntilParked(f.applyTransitions(corrupt, "accept", "complete"), outbox.Receipts)
}
