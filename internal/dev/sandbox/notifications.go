package sandbox

import (
	"fmt"
	"slices"
	"time"

	"github.com/jumun/jumun/api/providerapi"
	"github.com/jumun/jumun/internal/provider/webhook"
)

// storedNotification is the journal record of a notification. It omits the text and the phone number.
type storedNotification struct {
	Notification
	// FirstReceivedAt is in Unix seconds.
	FirstReceivedAt int64 `json:"at"`
}

// storedNotifications is keyed by order number. Each list is in order of first arrival.
const storedNotifications table[[]storedNotification] = "notices"

// receiveNotifications serves POST /v1/notifications. A repeated id only increments its delivery count.
func receiveNotifications(tx *transaction, r request) response {
	var batch providerapi.NotificationBatch
	if r.decodeStrict(&batch) != nil || batch.Type != webhook.BatchType || len(batch.Data) == 0 {
		return respondInvalid("Send a NotificationBatch, as api/providers.yaml describes it.")
	}
	if i := slices.IndexFunc(batch.Data, isIncomplete); i >= 0 {
		return respondInvalid(fmt.Sprintf(
			"Notification %d lacks an id, template, to, recipient, order_number or text.", i))
	}
	now, newCount := time.Now().Unix(), int64(0)
	for _, n := range batch.Data {
		storedNotifications.update(tx, n.OrderNumber, func(stored *[]storedNotification) {
			i := slices.IndexFunc(*stored, func(earlier storedNotification) bool { return earlier.ID == n.ID })
			if i >= 0 {
				(*stored)[i].Deliveries++
				return
			}
			notification := Notification{ID: n.ID, Template: n.Template, To: n.To, Deliveries: 1}
			*stored = append(*stored, storedNotification{notification, now})
			newCount++
		})
	}
	updateStats(tx, func(stats *Stats) {
		stats.Notifications += newCount
		stats.Deliveries += int64(len(batch.Data))
		stats.Batches++
	})
	return respondOK(struct{}{})
}

func isIncomplete(n webhook.Notification) bool {
	return n.ID == "" || n.Template == "" || n.Recipient == "" || n.Text == "" || !isOrderNumber(n.OrderNumber) ||
		(n.To != webhook.ToCustomer && n.To != webhook.ToShop)
}
