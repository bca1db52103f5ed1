package sandbox_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/provider/delivery"
	"github.com/jumun/jumun/internal/provider/webhook"
)

func newNotification(number, template string) webhook.Notification {
	return webhook.Notification{
		ID: number + ":" + template, Template: template, To: webhook.ToCustomer, Recipient: "customer",
		Phone: "01012345678", OrderNumber: number, Version: 1, Language: "ko", Text: "주문이 접수되었습니다.",
	}
}

func TestNotifications_CountsDuplicatesSeparately(t *testing.T) {
	t.Parallel()
	f, ctx := startValidatingFixture(t), t.Context()
	placed, accepted := newNotification(firstNumber, "order.placed"), newNotification(firstNumber, "order.accepted")
	placed.To, placed.Phone = webhook.ToShop, ""
	require.NoError(t, f.sender.Send(ctx, []webhook.Notification{placed, placed}))
	require.NoError(t, f.sender.Send(ctx, []webhook.Notification{accepted, placed}))
	invalid := newNotification("not-a-number", "order.placed")
	requireRejection(t, f.sender.Send(ctx, []webhook.Notification{placed, invalid}), "invalid_request")

	require.Equal(t, []sandbox.Notification{
		{ID: placed.ID, Template: "order.placed", To: "shop", Deliveries: 3},
		{ID: accepted.ID, Template: "order.accepted", To: "customer", Deliveries: 1},
	}, f.getLedger(firstNumber).Notifications)
	require.Equal(t, sandbox.Stats{Notifications: 2, Deliveries: 4, Batches: 2}, f.getStats())
}

func TestClient_GetLedgersPreservesOrder(t *testing.T) {
	t.Parallel()
	f, ctx := startFixture(t), t.Context()
	numbers := make([]string, sandbox.MaxLedgers+1)
	batch := make([]webhook.Notification, len(numbers))
	for i := range numbers {
		numbers[i] = fmt.Sprintf("20270104-%09d", len(numbers)-i)
		batch[i] = newNotification(numbers[i], "order.placed")
	}
	require.NoError(t, f.sender.Send(ctx, batch))
	ledgers, err := f.GetLedgers(ctx, numbers)
	require.NoError(t, err)
	for i := range numbers {
		require.Equal(t, batch[i].ID, ledgers[i].Notifications[0].ID)
	}
}

func TestDelivery_ReturnsLatestStage(t *testing.T) {
	t.Parallel()
	f, ctx := startValidatingFixture(t), t.Context()
	_, err := f.delivery.GetStatus(ctx, firstNumber)
	requireRejection(t, err, delivery.CodeUnknownOrder)
	for _, step := range []struct {
		template, expected string
		hasETA             bool
	}{
		{"order.placed", "waiting", true},
		{"order.dispatched", "on_the_way", true},
		{"order.accepted", "on_the_way", true},
		{"order.completed", "delivered", false},
		{"order.cancelled", "cancelled", false},
	} {
		require.NoError(t, f.sender.Send(ctx, []webhook.Notification{newNotification(firstNumber, step.template)}))
		status, err := f.delivery.GetStatus(ctx, firstNumber)
		require.NoError(t, err)
		require.Equal(t, step.expected, status.Status)
		require.Equal(t, step.hasETA, status.ETA.After(time.Now()), step.template)
	}
}
