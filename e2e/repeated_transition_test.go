package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTransition_MarksRepeatAsReplayed(t *testing.T) {
	f := newSharedFixture(t)
	o := f.placeOrder(newCashCart())
	for _, transition := range []string{"accept", "ready", "dispatch", "complete", "cancel"} {
		request := newTransitionRequest(supportActor, o, transition)
		first := f.requireStatus(http.StatusOK, request)
		require.False(t, first.isReplayed(), transition)

		repeat := f.withAPI(f.APIs[1]).requireStatus(http.StatusOK, request)
		require.True(t, repeat.isReplayed(), transition)
		require.Equal(t, first.order, repeat.order, transition)
	}
}

func TestTransition_RejectsRepeatWithOtherPrepMinutes(t *testing.T) {
	f := newSharedFixture(t)
	o := f.placeCardOrder("")
	accept := newTransitionRequest(getShopActor(o), o, "accept")
	accept.body = `{"prep_minutes":20}`
	accepted := f.requireStatus(http.StatusOK, accept).order
	require.Equal(t, new(20), accepted.PrepMinutes)

	conflicting := accept
	conflicting.body = `{"prep_minutes":50}`
	f.requireProblem(http.StatusConflict, "already_applied", conflicting)

	repeat := f.requireStatus(http.StatusOK, accept)
	require.True(t, repeat.isReplayed())
	require.Equal(t, accepted, repeat.order)
}
