package sandbox_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/dev/sandbox/sandboxtest"
)

const gatewayOrderID = "checkout_1-a"

// gatewayFixture sends literal JSON to the sandbox's Toss routes, independently of the toss client.
type gatewayFixture struct {
	sandboxtest.Server
	t      *testing.T
	secret string
}

// gatewayResponse is the HTTP status, and the fields of a payment, receipt or error that the tests assert.
type gatewayResponse struct {
	HTTPStatus    int    `json:"-"`
	Code          string `json:"code"`
	Status        string `json:"status"`
	Method        string `json:"method"`
	BalanceAmount int64  `json:"balanceAmount"`
	ReceiptKey    string `json:"receiptKey"`
	// TaxFreeAmount and IsPartialCancelable are nil if the response omits them.
	TaxFreeAmount       *int64            `json:"taxFreeAmount"`
	IsPartialCancelable *bool             `json:"isPartialCancelable"`
	Cancels             []gatewayResponse `json:"cancels"`
}

func newGatewayFixture(t *testing.T, server sandboxtest.Server) gatewayFixture {
	t.Helper()
	return gatewayFixture{Server: server, t: t, secret: string(server.Payments.Key)}
}

func (f gatewayFixture) withSecret(secret string) gatewayFixture {
	f.secret = secret
	return f
}

func (f gatewayFixture) sendRequest(method, path, idempotencyKey, body string) gatewayResponse {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.URL+path, strings.NewReader(body))
	require.NoError(f.t, err)
	request.SetBasicAuth(f.secret, "")
	request.Header.Set("Idempotency-Key", idempotencyKey)
	httpResponse, err := http.DefaultClient.Do(request)
	require.NoError(f.t, err)
	defer httpResponse.Body.Close()
	var response gatewayResponse
	require.NoError(f.t, json.UnmarshalRead(httpResponse.Body, &response))
	response.HTTPStatus = httpResponse.StatusCode
	return response
}

// confirmPayment confirms 10,000 won under gatewayOrderID.
func (f gatewayFixture) confirmPayment(idempotencyKey, paymentKey string) gatewayResponse {
	f.t.Helper()
	body := fmt.Sprintf(`{"paymentKey":%q,"orderId":%q,"amount":10000}`, paymentKey, gatewayOrderID)
	return f.sendRequest(http.MethodPost, "/v1/payments/confirm", idempotencyKey, body)
}

// cancelPayment sends a cancelReason and members, each of which is a JSON member such as `"cancelAmount":1`.
func (f gatewayFixture) cancelPayment(idempotencyKey, paymentKey string, members ...string) gatewayResponse {
	f.t.Helper()
	body := "{" + strings.Join(append(members, `"cancelReason":"test"`), ",") + "}"
	return f.sendRequest(http.MethodPost, "/v1/payments/"+paymentKey+"/cancel", idempotencyKey, body)
}

func (f gatewayFixture) lookUpPayment(paymentKey string) gatewayResponse {
	f.t.Helper()
	return f.sendRequest(http.MethodGet, "/v1/payments/"+paymentKey, "", "")
}

// issueReceipt requests a receipt for 10,000 won under gatewayOrderID, with further JSON members.
func (f gatewayFixture) issueReceipt(idempotencyKey string, members ...string) gatewayResponse {
	f.t.Helper()
	body := fmt.Sprintf(`{"orderId":%q,"orderName":"치킨","amount":10000,"type":"소득공제",
		"customerIdentityNumber":"01012345678"%s}`, gatewayOrderID, strings.Join(append([]string{""}, members...), ","))
	return f.withSecret(string(f.Receipts.Key)).sendRequest(http.MethodPost, "/v1/cash-receipts", idempotencyKey, body)
}

func (f gatewayFixture) cancelReceipt(receiptKey, body string) gatewayResponse {
	f.t.Helper()
	path := "/v1/cash-receipts/" + receiptKey + "/cancel"
	return f.withSecret(string(f.Receipts.Key)).sendRequest(http.MethodPost, path, rand.Text(), body)
}

func (f gatewayFixture) getLedger(id string) sandbox.Ledger {
	f.t.Helper()
	ledger, err := f.GetLedger(f.t.Context(), id)
	require.NoError(f.t, err)
	return ledger
}

// requireTotals checks the amounts of the sandbox's only payment in the ledger, the list and the stats.
func (f gatewayFixture) requireTotals(charged, refunded int64) {
	f.t.Helper()
	ledger := f.getLedger(gatewayOrderID)
	records, err := f.ListPayments(f.t.Context())
	require.NoError(f.t, err)
	require.Len(f.t, records, 1)
	stats, err := f.GetStats(f.t.Context())
	require.NoError(f.t, err)
	expected := []int64{charged, refunded}
	require.Equal(f.t, expected, []int64{ledger.Charged, ledger.Refunded}, "ledger")
	require.Equal(f.t, expected, []int64{records[0].Charged, records[0].Refunded}, "list")
	require.Equal(f.t, expected, []int64{stats.Charged, stats.Refunded}, "stats")
}

func requireErrorResponse(t *testing.T, response gatewayResponse, httpStatus int, code string) {
	t.Helper()
	require.Equal(t, gatewayResponse{HTTPStatus: httpStatus, Code: code}, response)
}
