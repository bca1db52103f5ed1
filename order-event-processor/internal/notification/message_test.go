package notification

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api/providerapi"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/provider/webhook"
)

// newJob returns the job of the last event of an order whose events have the given types.
func newJob(number order.Number, eventTypes ...order.EventType) orderstore.Job {
	details := order.Details{
		Customer:    order.Customer{ID: "c-1", Phone: "010-2345-6789"},
		Shop:        order.Shop{ID: "s-1", Name: "{{.Number}} & <b>"},
		Fulfillment: order.Fulfillment{Type: order.Pickup},
		Lines: []order.Line{
			{Name: "참치 김밥", UnitPrice: 4500, Quantity: 2}, {Name: "라면", UnitPrice: 4000, Quantity: 1},
		},
	}
	events := make([]order.Event, len(eventTypes))
	for i, eventType := range eventTypes {
		events[i] = order.Event{Version: i + 1, Type: eventType, At: time.Now()}
	}
	ref := order.EventRef{Number: number, Version: len(events), Type: eventTypes[len(events)-1]}
	return orderstore.Job{
		Entry: outbox.Entry{EventRef: ref}, Order: order.Replay(number, details, events), LoadedAt: time.Now(),
	}
}

var eventTime = time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)

func composeSample(
	t *testing.T, eventType order.EventType, to order.Role, language order.Language,
) webhook.Notification {
	t.Helper()
	job := newJob(20270104_000012345, order.EventPlaced)
	job.Order.Customer.Language = language
	refund := order.Refund{Split: order.Split{Gateway: 8500}}
	refund.Lines = []order.RefundedLine{{Index: 0, Quantity: 1}, {Index: 1, Quantity: 1}}
	substitution := order.Substitution{Replaced: refund.Lines[0], Line: order.Line{Name: "만두", Quantity: 2}}
	if eventType == order.EventScheduled {
		job.Order.Fulfillment.ScheduledFor = eventTime
	}
	payloads := map[order.EventType]order.EventPayload{
		order.EventFailed:    order.FailedPayload{Reason: order.PaymentDeclined},
		order.EventAccepted:  order.AcceptedPayload{PrepMinutes: 15},
		order.EventRefunded:  order.RefundedPayload{Reason: order.SoldOut, Refund: refund},
		order.EventCancelled: order.CancelledPayload{Reason: order.SoldOut, Refund: &refund},

		order.EventSubstituted: order.SubstitutedPayload{Substitution: substitution, Refund: &refund},
	}
	event := order.Event{Version: 3, Type: eventType, At: eventTime, Payload: payloads[eventType]}
	notice := order.Notification{Event: event, To: to}
	notification, err := newMessage(0, job, notice).composeNotification(time.FixedZone("KST", 9*60*60))
	require.NoError(t, err)
	return notification
}

func TestMessage_HasTemplateForEveryEventRecipientAndLanguage(t *testing.T) {
	t.Parallel()
	sharedEventTypes := []order.EventType{
		order.EventAccepted, order.EventReady, order.EventDispatched, order.EventCompleted, order.EventRefunded,
		order.EventCancelled, order.EventRevised, order.EventSubstituted, order.EventDelayed,
		order.EventCourierAssigned, order.EventDeliveryFailed, order.EventCancellationRejected,
		order.EventCancellationExpired,
	}
	for to, ownEventTypes := range map[order.Role][]order.EventType{
		order.RoleShop:     {order.EventPlaced, order.EventCancellationRequested},
		order.RoleCustomer: {order.EventFailed, order.EventScheduled},
	} {
		for _, eventType := range append(ownEventTypes, sharedEventTypes...) {
			for _, language := range []order.Language{"", order.Korean, order.English} {
				notification := composeSample(t, eventType, to, language)
				require.NotEmpty(t, notification.Text)
				require.Equal(t, to == order.RoleCustomer && language == order.English, notification.Language == "en")
				require.Equal(t, to == order.RoleCustomer, notification.Phone != "")
			}
		}
	}
}

func TestMessage_GroupsDigitsAndKeepsNamesAsText(t *testing.T) {
	t.Parallel()
	require.Equal(t, "새 주문이 들어왔습니다. 참치 김밥 외 1건, 13,000원. 주문번호 20270104-000012345",
		composeSample(t, order.EventPlaced, order.RoleShop, order.English).Text)
	require.Equal(t, "[{{.Number}} & <b>] ₩8,500 was taken off your order. An item is sold out.",
		composeSample(t, order.EventRefunded, order.RoleCustomer, order.English).Text)
}

func TestMessage_TakesFieldsFromNoticeEvent(t *testing.T) {
	t.Parallel()
	notification := composeSample(t, order.EventRefunded, order.RoleShop, "")
	require.Equal(t, "20270104-000012345:3:shop", notification.ID)
	require.Equal(t, "order.refunded", notification.Template)
	require.Equal(t, 3, notification.Version)
	require.Equal(t, eventTime, notification.At)
	require.Contains(t, notification.Text, "취소된 메뉴: 참치 김밥 1개, 라면 1개. ")
	require.Equal(t, providerapi.NotificationVariables{
		ShopName: "{{.Number}} & <b>", FirstItem: "참치 김밥", MoreItemCount: 1, Total: 13_000, RefundAmount: 8500,
		Reason: "sold_out", ReasonText: order.SoldOut.GetMessage(order.Korean),
		RefundedLines: []providerapi.RefundedLine{
			{Index: 0, Name: "참치 김밥", Quantity: 1}, {Index: 1, Name: "라면", Quantity: 1},
		},
	}, notification.Variables)
}

func TestMessage_DescribesScheduleAndSubstitution(t *testing.T) {
	t.Parallel()
	require.Contains(t, composeSample(t, order.EventScheduled, order.RoleCustomer, order.Korean).Text,
		"주문이 1월 4일 12:00에 예약되었습니다.")
	require.Contains(t, composeSample(t, order.EventSubstituted, order.RoleCustomer, order.English).Text,
		"1 × 참치 김밥 was replaced with 2 × 만두. ₩8,500 will be taken off your order.")
}
