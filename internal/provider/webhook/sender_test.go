package webhook_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/internal/provider/webhook"
)

func newTestSender(t *testing.T, handler http.HandlerFunc) *webhook.Sender {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	cfg := config.Provider{URL: config.URL(server.URL), Key: "whsec_onlyfortestsonlyfortestsonlyfortests"}
	sender, err := webhook.NewSender(cfg, time.Minute)
	require.NoError(t, err)
	return sender
}

func TestNewSender_NamesInvalidKeyWithoutQuotingIt(t *testing.T) {
	t.Parallel()
	for _, key := range []config.Secret{"", "whsec_", "whsec_mine", "mine, and not in base64 by any stretch"} {
		_, err := webhook.NewSender(config.Provider{Key: key}, time.Minute)
		require.ErrorContains(t, err, "ORDER_NOTIFICATIONS_KEY")
		require.NotContains(t, err.Error(), "mine")
	}
}

func TestSender_DerivesWebhookIDFromNotificationIDs(t *testing.T) {
	t.Parallel()
	ids := make(chan string, 1)
	sender := newTestSender(t, func(_ http.ResponseWriter, r *http.Request) { ids <- r.Header.Get("Webhook-Id") })
	getWebhookID := func(first, second string) string {
		require.NoError(t, sender.Send(t.Context(), []webhook.Notification{{ID: first}, {ID: second}}))
		return <-ids
	}
	require.Equal(t, getWebhookID("a", "bc"), getWebhookID("bc", "a"))
	require.NotEqual(t, getWebhookID("a", "bc"), getWebhookID("ab", "c"))

	require.NoError(t, sender.Send(t.Context(), nil))
	require.Empty(t, ids)
}

func TestSender_ClassifiesStatuses(t *testing.T) {
	t.Parallel()
	for status, isRejection := range map[int]bool{
		200: false, 204: false, 304: false, 500: false,
		400: true, 401: false, 404: false, 410: true, 413: true, 422: true,
	} {
		sender := newTestSender(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		err := sender.Send(t.Context(), []webhook.Notification{{ID: "a"}})
		require.Equal(t, status < 300, err == nil, status)
		require.Equal(t, isRejection, provider.IsRejection(err), status)
	}
}
