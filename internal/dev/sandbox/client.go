package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/jumun/jumun/internal/provider"
)

// Client reads a sandbox's ledger and sets its faults. Unlike a provider's client it has no circuit breaker, so it
// works immediately after a sandbox restart.
type Client struct {
	address string
	http    *http.Client
}

// NewClient returns a Client for the sandbox at address, which is a URL such as ORDER_SANDBOX_URL.
func NewClient(address string) *Client {
	return &Client{strings.TrimRight(address, "/"), &http.Client{Timeout: 30 * time.Second}}
}

// GetLedger returns the ledger of id, which is an order number or a gateway_order_id. Charges and refunds are
// stored under the orderId of the confirmation, and benefits and notifications under the order number.
func (c *Client) GetLedger(ctx context.Context, id string) (ledger Ledger, err error) {
	err = c.sendRequest(ctx, http.MethodGet, "/ledger/"+provider.EscapePathSegment(id), nil, &ledger)
	return ledger, err
}

// GetLedgers returns the Ledger of each of ids, in the same order. It sends one request for every MaxLedgers ids.
func (c *Client) GetLedgers(ctx context.Context, ids []string) ([]Ledger, error) {
	ledgers := make([]Ledger, 0, len(ids))
	for chunk := range slices.Chunk(ids, MaxLedgers) {
		var page ledgersResponse
		if err := c.sendRequest(ctx, http.MethodPost, "/ledgers", ledgersRequest{chunk}, &page); err != nil {
			return nil, err
		}
		ledgers = append(ledgers, page.Ledgers...)
	}
	return ledgers, nil
}

// ListPayments returns every payment, declined ones included, in order of creation. It reads page by page,
// so the result is a consistent snapshot only while no payment changes.
func (c *Client) ListPayments(ctx context.Context) ([]PaymentRecord, error) {
	var records []PaymentRecord
	for cursor := 0; ; {
		var page paymentPage
		if err := c.sendRequest(ctx, http.MethodGet, "/payments?cursor="+strconv.Itoa(cursor), nil, &page); err != nil {
			return nil, err
		}
		records = append(records, page.Payments...)
		if page.NextCursor == 0 {
			return records, nil
		}
		cursor = page.NextCursor
	}
}

// CancelOnDashboard refunds amount of a payment outside the API, as an operator does on the gateway's dashboard.
// It returns an error if paymentKey is unknown, or if the payment's status or balance does not allow amount.
func (c *Client) CancelOnDashboard(ctx context.Context, paymentKey string, amount int64) error {
	path := "/payments/" + provider.EscapePathSegment(paymentKey) + "/cancel"
	return c.sendRequest(ctx, http.MethodPost, path, dashboardCancelRequest{Amount: amount}, new(paymentObject))
}

// DepositToVirtualAccount charges a PrefixVirtualAccount payment, as the customer's deposit does.
// It returns an error unless the payment's status is WAITING_FOR_DEPOSIT.
func (c *Client) DepositToVirtualAccount(ctx context.Context, paymentKey string) error {
	path := "/payments/" + provider.EscapePathSegment(paymentKey) + "/deposit"
	return c.sendRequest(ctx, http.MethodPost, path, nil, new(paymentObject))
}

// AddPaymentsSecret makes the payments provider accept secret as well as its earlier secret keys, also after a
// restart. All secret keys share the payments, and each has its own idempotency keys.
func (c *Client) AddPaymentsSecret(ctx context.Context, secret string) error {
	return c.sendRequest(ctx, http.MethodPost, "/payments/secrets", addSecretRequest{Secret: secret}, new(struct{}))
}

// GetStats returns the totals over all orders. It reads one record, so it is cheap enough to poll.
func (c *Client) GetStats(ctx context.Context) (stats Stats, err error) {
	err = c.sendRequest(ctx, http.MethodGet, "/stats", nil, &stats)
	return stats, err
}

// SetFaults sets the mode of each provider that has one in update. Pass NewHealthyFaults() to reset all of them.
func (c *Client) SetFaults(ctx context.Context, update Faults) error {
	return c.sendRequest(ctx, http.MethodPut, "/faults", update, new(Faults))
}

// sendRequest sends body as JSON and decodes the response into target. It returns an error for any status but 200.
func (c *Client) sendRequest(ctx context.Context, method, path string, body, target any) (err error) {
	var payload []byte
	if body != nil {
		payload, err = json.Marshal(body)
		if err != nil {
			return fmt.Errorf("sandbox: encode request for %s %s: %w", method, path, err)
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.address+path, bytes.NewReader(payload))
	if err != nil {
		return fmt.Errorf("sandbox: create request: %w", err)
	}
	response, err := c.http.Do(req)
	if err != nil {
		return fmt.Errorf("sandbox: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		responseBody, _ := io.ReadAll(io.LimitReader(response.Body, 512))
		return fmt.Errorf("sandbox: %s %s: %s %q", method, path, response.Status, responseBody)
	}
	if err := json.UnmarshalRead(response.Body, target); err != nil {
		return fmt.Errorf("sandbox: decode response of %s %s: %w", method, path, err)
	}
	return nil
}
