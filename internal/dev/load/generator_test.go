package load

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderrequest"
)

func TestGenerator_GeneratesValidOrders(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		shape := Shape{
			LineCount: rapid.IntRange(0, MaxLines).Draw(t, "lines"),
			ShopCount: rapid.IntRange(0, 5000).Draw(t, "shops"),
		}
		g := NewGenerator(rapid.Uint64().Draw(t, "seed"), shape)
		for range 20 {
			onDelivery := orderrequest.ToDetails(g.GenerateOnDeliveryOrder())
			mixed := orderrequest.ToDetails(g.GenerateMixedOrder())
			require.NoError(t, onDelivery.Normalize())
			require.NoError(t, mixed.Normalize())
			require.NoError(t, orderrequest.ToDetails(g.GenerateRealisticOrder()).Normalize())
			require.Equal(t, onDelivery.GetTotal(), onDelivery.GetOnDeliveryPayment().Amount)
			if shape.LineCount > 0 {
				require.Len(t, onDelivery.Lines, shape.LineCount)
				require.Len(t, onDelivery.Lines[0].Options, 1)
			}
		}
	})
}

func TestGenerator_SeedRepeatsOrdersButNotKeys(t *testing.T) {
	t.Parallel()
	first, second := NewGenerator(7, Shape{}), NewGenerator(7, Shape{})
	require.Equal(t, first.GenerateOnDeliveryOrder(), second.GenerateOnDeliveryOrder())
	require.NotEqual(t, first.GenerateKey(), second.GenerateKey())
	require.NotEqual(t, first.GenerateOnDeliveryOrder(), NewGenerator(8, Shape{}).GenerateOnDeliveryOrder())

	first.seekToIndex(41)
	second.seekToIndex(41)
	require.Equal(t, first.GenerateOnDeliveryOrder(), second.GenerateOnDeliveryOrder())
}

func TestGenerator_GivesEachCheckoutANewGatewayOrderID(t *testing.T) {
	t.Parallel()
	var ids []string
	for range 2 {
		generator := NewGenerator(7, Shape{})
		for range 200 {
			details := orderrequest.ToDetails(generator.GenerateMixedOrder())
			payment := details.GetGatewayPayment()
			if payment.Amount == 0 {
				continue
			}
			require.NotEmpty(t, payment.GatewayOrderID)
			require.NotContains(t, ids, payment.GatewayOrderID)
			ids = append(ids, payment.GatewayOrderID)
			if !strings.HasPrefix(payment.Key, sandbox.PrefixDeclined) {
				isTransferKey := strings.HasPrefix(payment.Key, sandbox.PrefixTransfer)
				require.Equal(t, payment.Method == order.BankTransfer, isTransferKey, payment.Key)
			}
		}
	}
	require.Greater(t, len(ids), 200)
}
