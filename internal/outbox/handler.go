// Package outbox records which handlers have yet to process which events, and decides when they are retried.
package outbox

import (
	"slices"

	"github.com/jumun/jumun/internal/order"
)

// Handler identifies a kind of work that follows from events.
type Handler string

// The handlers. Each provider has one of its own, so that none waits for another's outage.
const (
	ReadModel     Handler = "readmodel"
	Notifications Handler = "notifications"
	Topic         Handler = "topic"
	Payments              = Handler(order.ProviderPayments)
	Benefits              = Handler(order.ProviderBenefits)
	Receipts              = Handler(order.ProviderReceipts)
)

var (
	// ProviderHandlers lists the handlers that send provider requests.
	ProviderHandlers = []Handler{Payments, Benefits, Receipts}
	// Handlers lists every handler.
	Handlers = append([]Handler{ReadModel, Notifications, Topic}, ProviderHandlers...)
)

// GetProvider returns the provider whose requests h sends, or "" if h is not one of ProviderHandlers.
func (h Handler) GetProvider() order.Provider {
	if slices.Contains(ProviderHandlers, h) {
		return order.Provider(h)
	}
	return ""
}
