package order

import (
	"cmp"
	"slices"
	"time"
)

// Receipt is the state of an order's cash receipt, as reported to the tax service.
type Receipt struct {
	// Entries holds the issue, followed by its cancellations.
	Entries []ReceiptEntry

	// hasGatewayReceipt means that the gateway issued a receipt for the bank transfer, which must not be duplicated.
	hasGatewayReceipt bool
	// chargedMethod is the method that the gateway reported for the charge, if it reported one.
	chargedMethod Method
	selfIssueRule SelfIssueRule
	// refundCountAtCompletion counts the refunds that reduce the issued amount. Later ones need a cancellation each.
	refundCountAtCompletion int
}

// ReceiptEntry is an issue or, with negative amounts, a cancellation. Amount includes VAT and TaxFree.
type ReceiptEntry struct {
	Amount, VAT, TaxFree Won
	Key                  string
}

// SelfIssueRule indicates whether a completed order gets a cash receipt that the customer did not request.
type SelfIssueRule string

// The rules. Their values are stored.
const (
	// SelfIssueNotRequired means that the sale had no cash part, or was below the threshold at completion.
	SelfIssueNotRequired SelfIssueRule = ""
	// SelfIssueRequired means that the sale had reached the threshold at completion.
	SelfIssueRequired SelfIssueRule = "required"
	// SelfIssueByCashAmount compares the cash part of the sale with the current threshold.
	SelfIssueByCashAmount SelfIssueRule = "by_cash_amount"
)

// GetBalance returns the sums of the amounts, the tax-free parts and the VAT of all entries.
func (r *Receipt) GetBalance() (amount TaxedAmount, vat Won) {
	for _, entry := range r.Entries {
		amount.Total += entry.Amount
		amount.TaxFree += entry.TaxFree
		vat += entry.VAT
	}
	return amount, vat
}

func (p Policy) reachesSelfIssueThreshold(amount Won) bool {
	return p.SelfIssueThreshold > 0 && amount >= p.SelfIssueThreshold
}

// newCompletedPayload applies the self-issue threshold to the sale, which is the total less earlier refunds.
func (o *Order) newCompletedPayload(policy Policy) CompletedPayload {
	if o.getCashPaid() > 0 && policy.reachesSelfIssueThreshold(o.GetBalance()) {
		return CompletedPayload{SelfIssue: SelfIssueRequired}
	}
	return CompletedPayload{SelfIssue: SelfIssueNotRequired}
}

// getCashPaid returns the part of the payments that belongs on a receipt, before refunds.
func (o *Order) getCashPaid() Won {
	return o.getCashAmount(Split{Gateway: o.GetGatewayPayment().Amount, OnDelivery: o.GetOnDeliveryPayment().Amount})
}

// getCashAmount returns the part of split that belongs on the order's receipt: bank transfers, and cash unless
// the shop reports it.
func (o *Order) getCashAmount(split Split) Won {
	var amount Won
	if cmp.Or(o.Receipt.chargedMethod, o.GetGatewayPayment().Method) == BankTransfer && !o.Receipt.hasGatewayReceipt {
		amount += split.Gateway
	}
	if o.GetOnDeliveryPayment().Method == CashOnDelivery && !o.Shop.IssuesReceipts {
		amount += split.OnDelivery
	}
	return amount
}

// planReceiptRequest returns the next request to ProviderReceipts, and whether the order needs it.
func (o *Order) planReceiptRequest(policy Policy) (ProviderRequest, bool) {
	switch {
	case len(o.Receipt.Entries) > 0:
		return o.planReceiptCancellation()
	case o.Status == Completed:
		return o.planReceiptIssue(policy)
	default:
		return ProviderRequest{}, false
	}
}

// getCashBalance returns what belongs on the receipt after the first refundCount refunds. The gateway payment keeps
// its own tax-free part, and the other payments share the rest.
func (o *Order) getCashBalance(refundCount int) TaxedAmount {
	balance := o.getTaxedBalance(refundCount)
	gateway := o.getGatewayBalance(refundCount).FitInto(balance)
	onDeliveryAmount := o.GetOnDeliveryPayment().Amount
	for _, refund := range o.Refunds[:refundCount] {
		onDeliveryAmount -= refund.Split.OnDelivery
	}
	transfer := gateway.scaleTo(o.getCashAmount(Split{Gateway: gateway.Total}))
	return transfer.add(balance.subtract(gateway).scaleTo(o.getCashAmount(Split{OnDelivery: onDeliveryAmount})))
}

func (o *Order) planReceiptIssue(policy Policy) (ProviderRequest, bool) {
	rule := o.Receipt.selfIssueRule
	if o.CashReceipt == nil && rule == SelfIssueNotRequired {
		return ProviderRequest{}, false
	}
	cash := o.getCashBalance(o.Receipt.refundCountAtCompletion)
	isRequired := o.CashReceipt != nil || rule == SelfIssueRequired || policy.reachesSelfIssueThreshold(cash.Total)
	request := ProviderRequest{Kind: IssueReceipt, Amount: cash.Total, VAT: cash.getVAT(), TaxFree: cash.TaxFree}
	return request, isRequired && cash.Total > 0
}

// planReceiptCancellation takes the VAT as the difference between two balances, so that all entries sum to zero
// after a full refund.
func (o *Order) planReceiptCancellation() (ProviderRequest, bool) {
	balance, vat := o.Receipt.GetBalance()
	refunds := o.Refunds[o.Receipt.refundCountAtCompletion:]
	amount, index := findNextRefund(refunds, o.Receipt.Entries[0].Amount-balance.Total, o.getCashAmount)
	if amount == 0 {
		return ProviderRequest{}, false
	}
	remaining := o.getCashBalance(o.Receipt.refundCountAtCompletion + index + 1)
	cancelled := TaxedAmount{Total: amount, TaxFree: balance.TaxFree - remaining.TaxFree}.FitInto(balance)
	return ProviderRequest{
		Kind: CancelReceipt, Amount: -amount, TaxFree: -cancelled.TaxFree,
		VAT: balance.subtract(cancelled).getVAT() - vat,
	}, true
}

// FailReceipt records that the tax service rejected the entry with key and amount, which can happen days later.
// It does nothing if there is no such entry, or while a receipt request is pending: the caller must report it again.
func (o *Order) FailReceipt(key string, amount Won, code string, now time.Time) {
	hasEntry := slices.ContainsFunc(o.Receipt.Entries, func(entry ReceiptEntry) bool {
		return entry.Key == key && entry.Amount == amount
	})
	_, hasPendingRequest := o.FindPendingRequest(ProviderReceipts)
	if !hasEntry || hasPendingRequest {
		return
	}
	rejection := Rejection{Provider: ProviderReceipts, Code: code}
	payload := ReceiptFailedPayload{Amount: amount, Key: key, Rejection: rejection}
	o.recordEvent(CommandContext{Actor: System, At: now}, EventReceiptFailed, payload)
}
