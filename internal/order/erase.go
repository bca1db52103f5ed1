package order

import (
	"fmt"
	"slices"
)

// Erase removes the order's personal data and records EventErased. Amounts, lines, the shop, payment keys and the
// history stay. A repeat changes nothing, unless a note has been added since. It returns a CodeWrongStatus error
// while the order is open or unsettled, and a CodeStaleVersion error if command excludes its version.
func (o *Order) Erase(command CommandContext, policy Policy) error {
	if o.IsErased() && o.CancelNote == "" && len(o.EventNotes) == 0 {
		return nil
	}
	if err := o.checkVersion(command); err != nil {
		return err
	}
	if cause := o.findErasureBlocker(policy); cause != "" {
		return Errorf(CodeWrongStatus, "the order cannot be erased yet: %s", cause)
	}
	o.recordEvent(command, EventErased, nil)
	o.clearPersonalData()
	return nil
}

// IsErased reports whether the history has an EventErased.
func (o *Order) IsErased() bool { return o.HasEvent(EventErased) }

// findErasureBlocker returns a description of what keeps the order open or unsettled, or "" if nothing does.
// A rejection counts only while its request is needed: once it is not, no command could clear the rejection.
func (o *Order) findErasureBlocker(policy Policy) string {
	if !o.Status.HasEnded() {
		return fmt.Sprintf("its status is %s", o.Status)
	}
	for _, provider := range []Provider{ProviderPayments, ProviderBenefits, ProviderReceipts} {
		if !o.HasWorkFor(provider, policy) {
			continue
		}
		if code := o.GetRejectionCode(provider); code != "" {
			return fmt.Sprintf("the %s provider rejected a request with %s", provider, code)
		}
		return fmt.Sprintf("a request to the %s provider is pending", provider)
	}
	for index := range o.Refunds {
		if status := o.GetRefundStatus(index); status != RefundSettled {
			return fmt.Sprintf("refund %d has the status %s", index, status)
		}
	}
	return ""
}

// clearPersonalData replaces History, Lines and CashReceipt instead of modifying them, because copies of o share them.
func (o *Order) clearPersonalData() {
	o.History = slices.Clone(o.History)
	for i, event := range o.History {
		// A checkout may use the customer's id as its subject. An equal id of another role is a different principal.
		if event.Actor.Role == RoleCustomer || event.Actor == (Actor{Role: RoleCheckout, ID: o.Customer.ID}) {
			o.History[i].Actor.ID = ""
		}
	}
	if request := o.CashReceipt; request != nil {
		o.CashReceipt = &ReceiptRequest{Purpose: request.Purpose, Identity: Identity{Kind: request.Identity.Kind}}
	}
	o.Customer = Customer{Language: o.Customer.Language}
	o.Fulfillment.Address, o.Fulfillment.Note, o.Fulfillment.Location = "", "", nil
	o.Lines = slices.Clone(o.Lines)
	for i := range o.Lines {
		o.Lines[i].Note = ""
	}
	o.Metadata, o.CancelNote, o.EventNotes = nil, "", nil
}
