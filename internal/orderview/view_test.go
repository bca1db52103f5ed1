package orderview_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderview"
	"github.com/jumun/jumun/internal/readmodel/document"
)

func TestPolicy_MasksContactFromFirstEnd(t *testing.T) {
	t.Parallel()
	const phone, delay = "010-2345-6789", 3 * time.Hour
	endedAt := time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)
	placed := document.Event{Type: order.EventPlaced, At: endedAt.Add(-time.Hour)}
	completed := document.Event{Type: order.EventCompleted, At: endedAt}
	cancelled := document.Event{Type: order.EventCancelled, At: endedAt.Add(delay)}
	for name, test := range map[string]struct {
		role     order.Role
		timeline []document.Event
		elapsed  time.Duration
		expected string
	}{
		"OpenOrder":              {order.RoleShop, []document.Event{placed}, 100 * delay, phone},
		"BeforeDelay":            {order.RoleShop, []document.Event{placed, completed}, delay - 1, phone},
		"AtDelay":                {order.RoleShop, []document.Event{placed, completed}, delay, "***"},
		"CancelledAfterComplete": {order.RoleShop, []document.Event{placed, completed, cancelled}, delay, "***"},
		"Customer":               {order.RoleCustomer, []document.Event{placed, completed}, 100 * delay, phone},
		"UnlistedRole":           {"auditor", []document.Event{placed}, 0, "***"},
	} {
		policy := orderview.Policy{Now: func() time.Time { return endedAt.Add(test.elapsed) }, ContactMaskDelay: delay}
		o := &document.Order{Customer: document.Customer{Phone: phone}, Timeline: test.timeline}
		require.Equal(t, test.expected, policy.SelectView(test.role, o).ToOrderResponse(o).Customer.Phone, name)
	}
}

func TestView_ShowsCancellationNoteByAuthor(t *testing.T) {
	t.Parallel()
	for author, expected := range map[order.Role]string{
		order.RoleCustomer: "note", order.RoleShop: "note", order.RoleSupport: "", order.RoleSystem: "",
	} {
		o := &document.Order{
			Cancellation: &document.Termination{Note: "note"},
			Timeline:     []document.Event{{Type: order.EventCancelled, Actor: document.Actor{Role: author}}},
		}
		require.Equal(t, expected, orderview.View{}.ToOrderResponse(o).Cancellation.Note, author)
		require.Equal(t, "note", orderview.FullView.ToOrderResponse(o).Cancellation.Note, author)
	}
}
