package load

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
)

func TestCheckReleaseTime_RejectsEarlyPlacement(t *testing.T) {
	t.Parallel()
	placedAt := time.Now()
	o := api.Order{
		Fulfillment: api.Fulfillment{ReleaseAt: &placedAt}, Timeline: []api.Event{{Type: "order.placed", At: placedAt}},
	}
	require.NoError(t, checkReleaseTime(o))
	o.Fulfillment.ReleaseAt = new(placedAt.Add(time.Millisecond))
	require.ErrorContains(t, checkReleaseTime(o), "placed 1ms before release_at")
}
