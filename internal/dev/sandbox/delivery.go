package sandbox

import (
	"net/http"
	"slices"
	"time"

	"github.com/jumun/jumun/internal/provider/delivery"
)

// deliveryStages maps notification templates to delivery statuses. It is ordered from the last stage to the first, and
// the first match wins, because notifications can arrive in any order.
var deliveryStages = []struct {
	template, status string
	// remaining is the estimated time from the notification until delivery. It is zero for a final stage.
	remaining time.Duration
}{
	{"order.cancelled", "cancelled", 0},
	{"order.failed", "cancelled", 0},
	{"order.completed", "delivered", 0},
	{"order.dispatched", "on_the_way", 15 * time.Minute},
	{"order.accepted", "assigned", 35 * time.Minute},
	{"order.placed", "waiting", 45 * time.Minute},
}

// trackDelivery serves GET /v1/deliveries/{number}. It derives the status from the order's notifications.
func trackDelivery(tx *transaction, r request) response {
	notifications, _ := storedNotifications.get(tx, r.PathValue("number"))
	for _, stage := range deliveryStages {
		i := slices.IndexFunc(notifications, func(n storedNotification) bool { return n.Template == stage.template })
		if i < 0 {
			continue
		}
		status := delivery.Status{Status: stage.status}
		if stage.remaining > 0 {
			estimate := time.Unix(notifications[i].FirstReceivedAt, 0).Add(stage.remaining)
			minETA := time.Now().Add(time.Minute)
			status.ETA = time.Unix(max(estimate.Unix(), minETA.Unix()), 0).UTC()
		}
		return respondOK(status)
	}
	return respondError(http.StatusNotFound, delivery.CodeUnknownOrder, "No notification was received for this order.")
}
