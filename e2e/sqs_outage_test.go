package e2e

import (
	"crypto/md5"
	"encoding/hex"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/e2e/harness"
)

func rejectRequest(w http.ResponseWriter, _ *http.Request, _ []byte, _ http.Handler) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

func holdRequest(_ http.ResponseWriter, r *http.Request, _ []byte, _ http.Handler) {
	<-r.Context().Done()
}

// discardMessages acknowledges a SendMessageBatch request without forwarding it.
func discardMessages(w http.ResponseWriter, _ *http.Request, body []byte, _ http.Handler) {
	type entry struct {
		ID               string `json:"Id"`
		MessageBody      string `json:",omitempty"`
		MD5OfMessageBody string `json:",omitempty"`
	}
	var request struct{ Entries []entry }
	if err := json.Unmarshal(body, &request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var response struct{ Successful []entry }
	for _, sent := range request.Entries {
		digest := md5.Sum([]byte(sent.MessageBody))
		response.Successful = append(response.Successful,
			entry{ID: sent.ID, MD5OfMessageBody: hex.EncodeToString(digest[:])})
	}
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	_ = json.MarshalWrite(w, response)
}

// interceptSQS passes the SQS actions that begin with actionPrefix to interceptor, and forwards the others.
func (f fixture) interceptSQS(actionPrefix string, interceptor harness.Interceptor) {
	proxyURL := harness.Intercept(f.t, f.GetSetting("AWS_ENDPOINT_URL"),
		func(w http.ResponseWriter, r *http.Request, body []byte, sqs http.Handler) {
			if strings.HasPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS."+actionPrefix) {
				interceptor(w, r, body, sqs)
			} else {
				sqs.ServeHTTP(w, r)
			}
		})
	f.API.Set("AWS_ENDPOINT_URL_SQS=" + proxyURL)
	for _, processor := range f.Processors {
		processor.Set("AWS_ENDPOINT_URL_SQS=" + proxyURL)
	}
}

func TestProcessor_HandlesEventsWhileSQSIsDown(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		name, actionPrefix string
		interceptor        harness.Interceptor
	}{
		{"Rejects", "", rejectRequest},
		{"Hangs", "", holdRequest},
		{"RejectsSends", "Send", rejectRequest},
		{"RejectsReceives", "Receive", rejectRequest},
		{"LosesMessages", "Send", discardMessages},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			// Only the API's events become due, so a saga finishes only if its later steps need no republishing.
			f := newFixture(t, harness.Options{Shards: 1, Settings: []string{"ORDER_REPUBLISH_AFTER=1h"}})
			f.API.Set("ORDER_REPUBLISH_AFTER=500ms")
			f.interceptSQS(testCase.actionPrefix, testCase.interceptor)
			f.startAllExceptInternalAPI()

			orders := f.placeOrders(20, newMixedCart)
			for _, o := range orders {
				f.requireOutcome(o, api.StatusPlaced, mixedCartTotals)
				require.Equal(t, []string{"placed shop"}, f.getNotifications(o))
			}
			require.EqualValues(t, len(orders), f.sumMetric("jumun_republished_events_total", f.Processor))
		})
	}
}
