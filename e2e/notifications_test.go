package e2e

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/polltest"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/sandbox"
)

const (
	pendingNotifications = "handler = 'notifications' AND due_at IS NOT NULL"
	parkedNotifications  = "handler = 'notifications' AND due_at IS NULL"
)

// notificationFault may respond to a batch in place of the sandbox, and reports whether it did.
// numbers holds the order number of each notification of the batch.
type notificationFault func(w http.ResponseWriter, r *http.Request, numbers []string) bool

// interceptNotifications puts fault between the processors that start later and the sandbox's receiver.
func (f fixture) interceptNotifications(fault notificationFault) {
	intercept := func(w http.ResponseWriter, r *http.Request, body []byte, receiver http.Handler) {
		var batch struct {
			Data []struct {
				OrderNumber string `json:"order_number"`
			} `json:"data"`
		}
		assert.NoError(f.t, json.Unmarshal(body, &batch))
		numbers := make([]string, len(batch.Data))
		for i, notification := range batch.Data {
			numbers[i] = notification.OrderNumber
		}
		if !fault(w, r, numbers) {
			receiver.ServeHTTP(w, r)
		}
	}
	f.Set("ORDER_NOTIFICATIONS_URL=" + harness.Intercept(f.t, f.Sandbox.URL, intercept) + sandbox.NotificationsPath)
}

func (f fixture) countOutboxRows(condition string) int {
	return f.CountRows(f.t, "SELECT COUNT(*) FROM outbox WHERE "+condition)
}

// placeBacklog places count orders, of which every interval-th is returned in badNumbers.
func (f fixture) placeBacklog(count, interval int) (goodOrders []api.Order, badNumbers map[string]bool) {
	badNumbers = map[string]bool{}
	for range count / interval {
		orders := f.placeOrders(interval, newCashCart)
		badNumbers[orders[0].Number] = true
		goodOrders = append(goodOrders, orders[1:]...)
	}
	return goodOrders, badNumbers
}

func (f fixture) requireShopsNotified(orders []api.Order) {
	f.t.Helper()
	for _, o := range orders {
		require.Equal(f.t, []string{"placed shop"}, f.getNotifications(o), o.Number)
	}
}

func TestNotifications_DropsStaleNotificationsAfterOutage(t *testing.T) {
	f := newFixture(t, harness.Options{})
	f.startProcesses(f.API, f.Sandbox)
	f.SetFaults(t, sandbox.Faults{Notifications: sandbox.Down})
	f.startProcesses(f.Processor)
	o := f.applyTransitions(f.placeOrder(newCashCart()), "accept", "dispatch", "complete")
	f.WaitUntilOutboxEmpty(t, pendingNotifications+" AND attempts = 0")

	f.SetFaults(t, sandbox.NewHealthyFaults())
	require.ElementsMatch(t, []string{"completed customer", "completed shop"},
		f.getNotifications(f.waitUntilProcessed(o)))
}

func TestNotifications_RefreshesOrderBeforeResending(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1, Settings: []string{"ORDER_PROVIDER_TIMEOUT=2m"}})
	f.startProcesses(f.API, f.Sandbox)
	orders := f.placeOrders(20, newCashCart)
	heldNumbers, released := make(chan []string, 1), make(chan struct{})
	var isHeld atomic.Bool
	f.interceptNotifications(func(w http.ResponseWriter, r *http.Request, numbers []string) bool {
		if len(numbers) == 1 || isHeld.Swap(true) {
			return false
		}
		heldNumbers <- numbers
		select {
		case <-released:
		case <-r.Context().Done():
		}
		w.WriteHeader(http.StatusRequestEntityTooLarge)
		return true
	})
	f.startProcesses(f.Processor)
	polltest.WaitUntil(t, "a batch to arrive", func() bool { return len(heldNumbers) > 0 })
	number := (<-heldNumbers)[0]
	index := slices.IndexFunc(orders, func(o api.Order) bool { return o.Number == number })
	o := f.applyTransitions(orders[index], "cancel")
	time.Sleep(500 * time.Millisecond) // The notifier caches an order for 250 ms.

	close(released)
	require.ElementsMatch(t, []string{"cancelled customer", "cancelled shop"},
		f.getNotifications(f.waitUntilProcessed(o)))
}

func TestNotifications_TreatsRejectionOfAllAsOutage(t *testing.T) {
	f := newFixture(t, harness.Options{})
	var isFixed atomic.Bool
	f.interceptNotifications(func(w http.ResponseWriter, _ *http.Request, _ []string) bool {
		if isFixed.Load() {
			return false
		}
		w.WriteHeader(http.StatusBadRequest)
		return true
	})
	f.startProcesses(f.API, f.Sandbox)
	orders := f.placeOrders(100, newCashCart)
	f.startProcesses(f.Processor)
	f.WaitUntilOutboxEmpty(t, pendingNotifications+" AND attempts < 2")
	require.Zero(t, f.countOutboxRows(parkedNotifications))

	isFixed.Store(true)
	f.WaitUntilProcessed(t)
	f.requireShopsNotified(orders)
}

func TestNotifications_ParksOnlyRejectedNotifications(t *testing.T) {
	f := newFixture(t, harness.Options{})
	f.startProcesses(f.API, f.Sandbox)
	goodOrders, badNumbers := f.placeBacklog(1000, 50)
	f.interceptNotifications(func(w http.ResponseWriter, _ *http.Request, numbers []string) bool {
		if !slices.ContainsFunc(numbers, func(number string) bool { return badNumbers[number] }) {
			return false
		}
		w.WriteHeader(http.StatusGone)
		return true
	})
	f.startProcesses(f.Processor)
	// A rejected entry is parked only after a later success, so new orders keep arriving.
	polltest.WaitUntil(t, "the rejected notifications to be parked", func() bool {
		goodOrders = append(goodOrders, f.placeOrder(newCashCart()))
		return f.countOutboxRows(parkedNotifications) >= len(badNumbers)
	})
	f.WaitUntilOutboxEmpty(t, pendingNotifications)
	require.Equal(t, len(badNumbers), f.countOutboxRows(parkedNotifications))
	f.requireShopsNotified(goodOrders)
}

func TestNotifications_IsolatesTimedOutNotifications(t *testing.T) {
	f := newFixture(t, harness.Options{})
	f.startProcesses(f.API, f.Sandbox)
	goodOrders, badNumbers := f.placeBacklog(1000, 100)
	var sentAlone sync.Map
	var sharedBatchCount atomic.Int64
	f.interceptNotifications(func(_ http.ResponseWriter, r *http.Request, numbers []string) bool {
		if !slices.ContainsFunc(numbers, func(number string) bool { return badNumbers[number] }) {
			return false
		}
		if len(numbers) > 1 {
			sharedBatchCount.Add(1)
		} else {
			sentAlone.Store(numbers[0], true)
		}
		<-r.Context().Done()
		return true
	})
	f.startProcesses(f.Processor)
	polltest.WaitUntil(t, "only the bad notifications to be pending, each after a request of its own", func() bool {
		for number := range badNumbers {
			if _, isSentAlone := sentAlone.Load(number); !isSentAlone {
				return false
			}
		}
		return f.countOutboxRows(pendingNotifications) == len(badNumbers)
	})

	sharedBatchCount.Store(0)
	polltest.WaitUntil(t, "the bad notifications to be retried among new ones", func() bool {
		goodOrders = append(goodOrders, f.placeOrder(newCashCart()))
		return f.countOutboxRows(pendingNotifications+" AND attempts >= 2") >= len(badNumbers)
	})
	polltest.WaitUntil(t, "the new notifications", func() bool {
		return f.countOutboxRows(pendingNotifications) == len(badNumbers)
	})
	require.Zero(t, sharedBatchCount.Load())
	_, metrics := f.Processor.Get(t, "/metrics")
	require.NotContains(t, metrics, `outcome="skipped",provider="notifications"`, "the circuit breaker opened")
	require.Zero(t, f.countOutboxRows(parkedNotifications))
	f.requireShopsNotified(goodOrders)
}

func TestNotifications_HonoursRetryAfter(t *testing.T) {
	f := newFixture(t, harness.Options{})
	var retryAt atomic.Pointer[time.Time]
	f.interceptNotifications(func(w http.ResponseWriter, _ *http.Request, _ []string) bool {
		if !retryAt.CompareAndSwap(nil, new(time.Now().Add(4*time.Second))) {
			assert.False(t, time.Now().Before(*retryAt.Load()), "a request arrived during the Retry-After delay")
			return false
		}
		w.Header().Set("Retry-After", "4")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	f.startAllExceptInternalAPI()
	first := f.placeOrder(newCashCart())
	f.WaitUntilOutboxEmpty(t, pendingNotifications+" AND attempts = 0")
	second := f.placeOrder(newCashCart())
	f.WaitUntilProcessed(t)
	f.requireShopsNotified([]api.Order{first, second})
}

func TestNotifications_CancelsAsShopNotNotified(t *testing.T) {
	f := newFixture(t, harness.Options{})
	f.startProcesses(f.API, f.Sandbox)
	f.SetFaults(t, sandbox.Faults{Notifications: sandbox.Down})
	o := f.placeOrder(newCashCart())
	f.Processor.Set("ORDER_CLOCK_OFFSET=11m")
	f.startProcesses(f.Processor)
	f.waitForStatus(o, api.StatusCancelled)
	require.EqualValues(t, "shop_not_notified", f.getOrder(o).Cancellation.Reason)

	f.SetFaults(t, sandbox.NewHealthyFaults())
	require.NotContains(t, f.getNotifications(f.waitUntilProcessed(o)), "placed shop")
}

// The timer races the notification when a processor starts after the acceptance period. Either may win.
func TestNotifications_DoesNotCountProcessorDowntimeAsNotAccepted(t *testing.T) {
	f := newFixture(t, harness.Options{})
	f.startProcesses(f.API, f.Sandbox)
	orders := f.placeOrders(20, newCashCart)
	f.Processor.Set("ORDER_CLOCK_OFFSET=11m")
	f.startProcesses(f.Processor)
	f.WaitUntilProcessed(t)
	for _, o := range orders {
		if current := f.getOrder(o); current.Status == api.StatusCancelled {
			require.EqualValues(t, "shop_not_notified", current.Cancellation.Reason)
		} else {
			require.Greater(t, current.Version, o.Version, "the late delivery is recorded as an event")
		}
	}
}

func TestNotifications_LateDeliveryRestartsAcceptancePeriod(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1, Processors: 3, Settings: []string{fastRepublishSetting}})
	f.Processors[0].Set("ORDER_CLOCK_OFFSET=6m")
	f.Processors[1].Set("ORDER_CLOCK_OFFSET=12m")
	f.Processors[2].Set("ORDER_CLOCK_OFFSET=18m")
	f.startProcesses(f.API, f.Sandbox)
	late := f.placeOrder(newCashCart())
	f.startProcesses(f.Processors[0])
	f.requireShopsNotified([]api.Order{f.waitUntilProcessed(late)})
	f.Processors[0].Stop(t)

	// Two control orders that expire one after the other show that a whole round of the timer has finished.
	f.SetFaults(t, sandbox.Faults{Notifications: sandbox.Down})
	f.startProcesses(f.Processors[1])
	for range 2 {
		f.waitForStatus(f.placeOrder(newCashCart()), api.StatusCancelled)
	}
	require.Equal(t, api.StatusPlaced, f.getOrder(late).Status)

	f.startProcesses(f.Processors[2])
	f.waitForStatus(late, api.StatusCancelled)
	require.Equal(t, "not_accepted", f.getOrder(late).Cancellation.Reason)
}

func TestNotifications_NotifiesShopOfRefundBySupport(t *testing.T) {
	f := newSharedFixture(t)
	o := f.waitUntilProcessed(f.placeOrder(newCart(newCardPayment("", 10_000))))
	f.requireStatus(http.StatusOK, newTransitionRequest(getShopActor(o), o, "accept"))
	f.refundOrder(f.waitUntilProcessed(o), newLineRefund(1))
	expected := []string{"placed shop", "accepted customer", "refunded shop", "refunded customer"}
	require.ElementsMatch(t, expected, f.getNotifications(f.waitUntilProcessed(o)))
}

func TestNotifications_NotifiesCustomerOfRefundOnceSettled(t *testing.T) {
	f := newFixture(t, harness.Options{})
	f.startAllExceptInternalAPI()
	rejected := f.applyTransitions(
		f.waitUntilProcessed(f.placeOrder(newCart(newCardPayment(sandbox.PrefixNoRefund, 10_000)))), "accept")
	delayed := f.applyTransitions(f.waitUntilProcessed(f.placeOrder(newCart(newCardPayment("", 10_000)))), "accept")
	f.refundOrder(rejected, newAmountRefund(3000))
	f.waitUntilParked(rejected, outbox.Payments)
	require.NotContains(t, f.getNotifications(rejected), "refunded customer")

	f.SetFaults(t, sandbox.Faults{Payments: sandbox.Down})
	f.refundOrder(delayed, newAmountRefund(3000))
	f.WaitUntilOutboxEmpty(t, pendingNotifications)
	require.NotContains(t, f.getNotifications(delayed), "refunded customer")
	f.SetFaults(t, sandbox.NewHealthyFaults())
	require.Contains(t, f.getNotifications(f.waitUntilProcessed(delayed)), "refunded customer")
}
