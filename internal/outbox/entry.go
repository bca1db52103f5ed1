package outbox

import "github.com/jumun/jumun/internal/order"

// Entry is one event that one handler has yet to process.
type Entry struct {
	order.EventRef
	Handler Handler
}
