package sandbox

import (
	"errors"
	"fmt"
	"time"

	"github.com/jumun/jumun/sharding/ordernum"
)

// MaxLedgers is the maximum number of ids in one POST /ledgers request.
const MaxLedgers = 1000

// Ledger holds one order's effects on all providers. It is zero, apart from Number, for an unknown order.
type Ledger struct {
	// Number is the order number or gateway_order_id that the ledger is stored under.
	Number   string `json:"number"`
	Charged  int64  `json:"charged"`
	Refunded int64  `json:"refunded"`
	// RefundedTaxFree is the sum of the taxFreeAmount of the payment's cancellations.
	RefundedTaxFree int64 `json:"refunded_tax_free,omitzero"`
	// PointsSpent and CouponSpent are in won. They include holds, and exclude amounts that were returned.
	PointsSpent int64 `json:"points_spent"`
	CouponSpent int64 `json:"coupon_spent"`
	// Receipts omits failed receipts.
	Receipts      []Receipt      `json:"receipts"`
	Notifications []Notification `json:"notifications"`
}

// Receipt is the issue of a cash receipt or, with a negative amount, a cancellation.
type Receipt struct {
	Amount int64 `json:"amount"`
	// TaxFree is the request's taxFreeAmount, with the sign of Amount.
	TaxFree int64 `json:"tax_free,omitzero"`
}

// Notification is one distinct notification and the number of times it was delivered.
type Notification struct {
	ID       string `json:"id"`
	Template string `json:"template"`
	// To is "customer" or "shop".
	To         string `json:"to"`
	Deliveries int    `json:"deliveries"`
}

// Stats are the totals over all orders.
type Stats struct {
	// Payments counts charges. Charged and Refunded are in won.
	Payments int64 `json:"payments"`
	Charged  int64 `json:"charged"`
	Refunded int64 `json:"refunded"`
	// OpenHolds counts the holds that are neither committed nor released.
	OpenHolds int64 `json:"open_holds"`
	// Receipts and ReceiptCancellations count the requests that were accepted, even if they failed later.
	Receipts             int64 `json:"receipts"`
	ReceiptCancellations int64 `json:"receipt_cancellations"`
	// Notifications counts distinct ids, Deliveries includes duplicates, and Batches counts HTTP requests.
	Notifications int64 `json:"notifications"`
	Deliveries    int64 `json:"deliveries"`
	Batches       int64 `json:"batches"`
}

// account holds the gateway's totals for one orderId.
type account struct {
	Charged         int64          `json:"charged,omitzero"`
	Refunded        int64          `json:"refunded,omitzero"`
	RefundedTaxFree int64          `json:"refunded_tax_free,omitzero"`
	Receipts        []receiptEntry `json:"receipts,omitzero"`
	// HasVirtualAccount reserves the orderId before anything is charged.
	HasVirtualAccount bool `json:"has_virtual_account,omitzero"`
}

// receiptEntry is a receipt in an account. If FailsAt is set, the ledger omits the receipt from that time on.
type receiptEntry struct {
	Receipt
	FailsAt time.Time `json:"fails_at,omitzero"`
}

const (
	accounts table[account] = "account"
	totals   table[Stats]   = "totals"
)

type ledgersRequest struct {
	Numbers []string `json:"numbers"`
}

type ledgersResponse struct {
	Ledgers []Ledger `json:"ledgers"`
}

func updateStats(tx *transaction, modify func(*Stats)) { totals.update(tx, "", modify) }

// isOrderNumber reports whether text is an order number in canonical form, which is the form of the ledger's keys.
func isOrderNumber(text string) bool {
	number, err := ordernum.Parse(text)
	return err == nil && number.String() == text
}

// resolveLedgerID returns the id under which the ledger of text is stored. An order number is normalized,
// unless a payment or receipt has exactly text as its orderId.
func resolveLedgerID(tx *transaction, text string) (string, error) {
	if _, found := accounts.get(tx, text); found {
		return text, nil
	}
	if number, err := ordernum.Parse(text); err == nil {
		return number.String(), nil
	}
	if !orderIDPattern.MatchString(text) {
		return "", errors.New("id must be an order number, or a gateway_order_id of 6 to 64 letters, digits, - and _")
	}
	return text, nil
}

func loadLedger(tx *transaction, id string) Ledger {
	orderAccount, _ := accounts.get(tx, id)
	orderHold, _ := holds.get(tx, id)
	notifications, _ := storedNotifications.get(tx, id)

	ledger := Ledger{
		Number: id, Charged: orderAccount.Charged, Refunded: orderAccount.Refunded, PointsSpent: orderHold.Points,
		RefundedTaxFree: orderAccount.RefundedTaxFree,
	}
	if orderHold.Coupon {
		ledger.CouponSpent = orderHold.Request.CouponAmount
	}
	for _, entry := range orderAccount.Receipts {
		if entry.FailsAt.IsZero() || time.Now().Before(entry.FailsAt) {
			ledger.Receipts = append(ledger.Receipts, entry.Receipt)
		}
	}
	for _, n := range notifications {
		ledger.Notifications = append(ledger.Notifications, n.Notification)
	}
	return ledger
}

func getLedger(tx *transaction, r request) response {
	id, err := resolveLedgerID(tx, r.PathValue("id"))
	if err != nil {
		return respondInvalid(err.Error())
	}
	return respondOK(loadLedger(tx, id))
}

func getLedgers(tx *transaction, r request) response {
	var body ledgersRequest
	if r.decodeStrict(&body) != nil || len(body.Numbers) > MaxLedgers {
		return respondInvalid(`Send {"numbers":[…]} with up to 1,000 order numbers or gateway order ids.`)
	}
	ledgers := make([]Ledger, len(body.Numbers))
	for i, text := range body.Numbers {
		id, err := resolveLedgerID(tx, text)
		if err != nil {
			return respondInvalid(fmt.Sprintf("numbers[%d]: %v", i, err))
		}
		ledgers[i] = loadLedger(tx, id)
	}
	return respondOK(ledgersResponse{ledgers})
}

func getStats(tx *transaction, _ request) response {
	stats, _ := totals.get(tx, "")
	return respondOK(stats)
}
