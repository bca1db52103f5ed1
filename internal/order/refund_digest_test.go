package order

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRefundRequest_CanonicalFormMatchesFormatVersion1(t *testing.T) {
	t.Parallel()
	require.Equal(t, "3000 []other", RefundRequest{Amount: 3000, Reason: Other}.formatCanonical())
	request := RefundRequest{RefundedParts: RefundedParts{Lines: []RefundedLine{{0, 1}, {2, 3}}}, Reason: SoldOut}
	require.Equal(t, "0 [{0 1} {2 3}]sold_out", request.formatCanonical())
	request.DeliveryFee, request.FeeIndexes = true, []int{0, 2}
	require.Equal(t, "0 [{0 1} {2 3}]sold_out true [0 2]", request.formatCanonical())
}
