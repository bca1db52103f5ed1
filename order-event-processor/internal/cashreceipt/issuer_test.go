package cashreceipt_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
	"github.com/jumun/jumun/order-event-processor/internal/cashreceipt"
)

func TestIssuer_ParksReceiptOfErasedOrder(t *testing.T) {
	t.Parallel()
	o := readmodeltest.AppendEvent(readmodeltest.NewOrder(1), order.EventCompleted, order.EventErased)
	request := order.ProviderRequest{Kind: order.IssueReceipt, Amount: o.GetTotal()}

	_, err := cashreceipt.Issuer{}.Send(t.Context(), o, request)
	require.True(t, outbox.IsPermanent(err), err)
	require.ErrorContains(t, err, "the receipt identity was erased")
}
