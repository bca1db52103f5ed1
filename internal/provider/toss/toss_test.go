package toss_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/provider"
	"github.com/jumun/jumun/internal/provider/toss"
)

// The sandbox shares types with the client, so these tests pin the wire format with literal text.

const testTimeout = 30 * time.Second

type recordedRequest struct{ requestLine, authorization, key, body string }

// startGateway starts a server that sends responses in order, repeats the last, and records the requests.
func startGateway(t *testing.T, status int, responses ...string) (config.Provider, <-chan recordedRequest) {
	t.Helper()
	requests := make(chan recordedRequest, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		response := responses[min(len(requests), len(responses)-1)]
		requests <- recordedRequest{
			r.Method + " " + r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("Idempotency-Key"), string(body),
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, response)
	}))
	t.Cleanup(server.Close)
	return config.Provider{URL: config.URL(server.URL), Key: "sk"}, requests
}

const basicAuthorization = "Basic c2s6" // "sk:"

func TestPayments_WireFormat(t *testing.T) {
	t.Parallel()
	cfg, requests := startGateway(t, 200, `{"mId":"shop","orderId":"order-1","status":"PARTIAL_CANCELED",
		"method":"계좌이체",
		"totalAmount":9000,"balanceAmount":8000,"card":null,"failure":null,
		"taxFreeAmount":2000,"isPartialCancelable":false,
		"cashReceipt":{"receiptKey":"r","amount":9000},
		"cancels":[{"transactionKey":"t","cancelAmount":1000,"cancelReason":"why",
		"canceledAt":"2027-01-04T12:00:00+09:00"}]}`)
	payments := toss.NewPayments(cfg, testTimeout)

	payment, err := payments.Confirm(t.Context(), "k1", "pay", "order-1", 9000)
	require.NoError(t, err)
	require.Equal(t, recordedRequest{"POST /v1/payments/confirm", basicAuthorization, "k1",
		`{"paymentKey":"pay","orderId":"order-1","amount":9000}`}, <-requests)
	require.True(t, payment.Cancels[0].CanceledAt.Equal(time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)))
	payment.Cancels[0].CanceledAt = time.Time{}
	require.Equal(t, toss.Payment{
		OrderID: "order-1", Status: toss.StatusPartialCanceled, Method: toss.MethodTransfer,
		TotalAmount: 9000, BalanceAmount: 8000, TaxFreeAmount: new(int64(2000)), IsPartialCancelable: new(false),
		Cancels:     []toss.Cancellation{{TransactionKey: "t", Amount: 1000, Reason: "why"}},
		CashReceipt: &toss.AttachedReceipt{ReceiptKey: "r", Amount: 9000},
	}, payment)

	_, err = payments.Lookup(t.Context(), "../a?b")
	require.NoError(t, err)
	require.Equal(t, recordedRequest{"GET /v1/payments/%2E%2E%2Fa%3Fb", basicAuthorization, "", ""}, <-requests)

	cancelRequest := toss.CancelRequest{Reason: strings.Repeat("가", 201), Amount: new(int64(0))}
	_, err = payments.Cancel(t.Context(), "k2", "pay", cancelRequest)
	require.NoError(t, err)
	require.Equal(t, recordedRequest{"POST /v1/payments/pay/cancel", basicAuthorization, "k2",
		`{"cancelReason":"` + strings.Repeat("가", 200) + `","cancelAmount":0}`}, <-requests)
}

func TestReceipts_WireFormat(t *testing.T) {
	t.Parallel()
	cfg, requests := startGateway(t, 200, `{"receiptKey":"r","orderId":"order-1","orderName":"치킨",
		"type":"소득공제","issueNumber":"7",
		"receiptUrl":"u","transactionType":"CONFIRM","amount":9000,
		"issueStatus":"FAILED","failure":{"code":"C","message":"m"}}`)
	receipts := toss.NewReceipts(cfg, testTimeout)

	receipt, err := receipts.Issue(t.Context(), "k1", toss.ReceiptRequest{
		OrderID: "order-1", OrderName: "치킨", Amount: 9000, TaxFreeAmount: 2000,
		Type: toss.TypeIncomeDeduction, IdentityNumber: "0100001234",
	})
	require.NoError(t, err)
	require.Equal(t, recordedRequest{"POST /v1/cash-receipts", basicAuthorization, "k1",
		`{"orderId":"order-1","orderName":"치킨","amount":9000,"taxFreeAmount":2000,"type":"소득공제",` +
			`"customerIdentityNumber":"0100001234"}`}, <-requests)
	require.Equal(t, toss.Receipt{
		ReceiptKey: "r", OrderID: "order-1", OrderName: "치킨", Type: toss.TypeIncomeDeduction,
		IssueNumber: "7", ReceiptURL: "u",
		TransactionType: toss.TransactionConfirm, Amount: 9000, IssueStatus: toss.IssueFailed,
		Failure: &toss.Failure{Code: "C", Message: "m"},
	}, receipt)

	_, err = receipts.Cancel(t.Context(), "k2", "r", toss.ReceiptCancelRequest{Amount: 500, TaxFreeAmount: 100})
	require.NoError(t, err)
	require.Equal(t, recordedRequest{"POST /v1/cash-receipts/r/cancel", basicAuthorization, "k2",
		`{"amount":500,"taxFreeAmount":100}`}, <-requests)
}

func TestReceipts_FindFollowsCursorOnSeoulDate(t *testing.T) {
	t.Parallel()
	cfg, requests := startGateway(t, 200,
		`{"hasNext":true,"lastCursor":7,"data":[{"receiptKey":"a","orderId":"mine"},
		{"receiptKey":"b","orderId":"other"}]}`,
		`{"hasNext":false,"lastCursor":null,"data":[{"receiptKey":"c","orderId":"mine"}]}`)
	seoulMidnight := time.Date(2027, 1, 4, 15, 0, 0, 0, time.UTC)
	found, err := toss.NewReceipts(cfg, testTimeout).Find(t.Context(), "mine", seoulMidnight)
	require.NoError(t, err)
	require.Equal(t, []toss.Receipt{{ReceiptKey: "a", OrderID: "mine"}, {ReceiptKey: "c", OrderID: "mine"}}, found)
	require.Equal(t, "GET /v1/cash-receipts?limit=1000&requestDate=2027-01-05", (<-requests).requestLine)
	require.Equal(t, "GET /v1/cash-receipts?cursor=7&limit=1000&requestDate=2027-01-05", (<-requests).requestLine)
}

func TestReceipts_FindRejectsMalformedPage(t *testing.T) {
	t.Parallel()
	for _, page := range []string{`{}`, `[]`, `{"data":[]}`, `{"hasNext":true,"lastCursor":7,"data":[]}`} {
		cfg, _ := startGateway(t, 200, page)
		_, err := toss.NewReceipts(cfg, testTimeout).Find(t.Context(), "mine", time.Now())
		require.ErrorContains(t, err, "invalid response body", page)
	}
}

func TestPayments_ClassifiesErrorResponses(t *testing.T) {
	t.Parallel()
	for _, testCase := range []struct {
		status   int
		code     string
		expected provider.ErrorClass
	}{
		{403, "REJECT_CARD_PAYMENT", provider.Rejected},
		{403, "NOT_CANCELABLE_AMOUNT", provider.Rejected},
		{400, "ALREADY_PROCESSED_PAYMENT", provider.Rejected},
		{404, "NOT_FOUND_PAYMENT", provider.Rejected},
		{409, "IDEMPOTENT_REQUEST_PROCESSING", provider.OutcomeUnknown},
		{400, "PROVIDER_ERROR", provider.OutcomeUnknown},
		{403, "FORBIDDEN_CONSECUTIVE_REQUEST", provider.OutcomeUnknown},
		{400, "INVALID_API_KEY", provider.Outage},
		{400, "UNAUTHORIZED_KEY", provider.Outage},
		{401, "UNAUTHORIZED_KEY", provider.Outage},
		{403, "INCORRECT_BASIC_AUTH_FORMAT", provider.Outage},
		{403, "", provider.Outage},
		{404, "", provider.Outage},
		{500, "FAILED_INTERNAL_SYSTEM_PROCESSING", provider.Outage},
	} {
		cfg, _ := startGateway(t, testCase.status, fmt.Sprintf(`{"code":%q,"message":"text"}`, testCase.code))
		payments := toss.NewPayments(cfg, testTimeout)
		for range 5 {
			_, err := payments.Lookup(t.Context(), "pay")
			require.ErrorContains(t, err, testCase.code)
			require.Equal(t, testCase.expected == provider.Rejected, provider.IsRejection(err, testCase.code), testCase)
		}
		require.Equal(t, testCase.expected == provider.Outage, payments.IsUnavailable(), testCase)
	}
}
