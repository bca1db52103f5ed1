package order

// BenefitsHeldPayload is the payload of EventBenefitsHeld. Amount is in points.
type BenefitsHeldPayload struct {
	Amount Won `json:"amount,omitzero"`
}

func (BenefitsHeldPayload) applyTo(state *State) { state.Saga.Hold = Held }

// BenefitsCommittedPayload is the payload of EventBenefitsCommitted. Amount is in points.
type BenefitsCommittedPayload struct {
	Amount Won `json:"amount,omitzero"`
}

func (BenefitsCommittedPayload) applyTo(state *State) { state.Saga.Hold = Committed }

// BenefitsReleasedPayload is the payload of EventBenefitsReleased. Amount is in points.
type BenefitsReleasedPayload struct {
	Amount         Won  `json:"amount,omitzero"`
	IncludesCoupon bool `json:"coupon,omitzero"`
}

func (p BenefitsReleasedPayload) applyTo(state *State) {
	state.Saga.Hold = Released
	state.Saga.PointsReturned = p.Amount
	state.Saga.CouponReturned = p.IncludesCoupon
}

// BenefitsReturnedPayload is the payload of EventBenefitsReturned. Amount is in points.
type BenefitsReturnedPayload struct {
	Amount         Won  `json:"amount,omitzero"`
	IncludesCoupon bool `json:"coupon,omitzero"`
}

func (p BenefitsReturnedPayload) applyTo(state *State) {
	state.Saga.PointsReturned += p.Amount
	state.Saga.CouponReturned = state.Saga.CouponReturned || p.IncludesCoupon
}

// PaymentChargedPayload is the payload of EventPaymentCharged.
type PaymentChargedPayload struct {
	Amount Won `json:"amount,omitzero"`
	// ReceiptKey identifies a cash receipt that the gateway issued for a bank transfer, if it issued one.
	ReceiptKey string `json:"receipt_key,omitzero"`
	// Method is the method that the gateway reported. If it is empty, the order's own method applies.
	Method Method `json:"method,omitzero"`
	// RefundsOnlyInFull means that the gateway cannot return a part of the payment.
	RefundsOnlyInFull bool `json:"refunds_only_in_full,omitzero"`
}

func (p PaymentChargedPayload) applyTo(state *State) {
	state.Saga.Charged, state.Saga.RefundsOnlyInFull = p.Amount, p.RefundsOnlyInFull
	state.Receipt.hasGatewayReceipt = p.ReceiptKey != ""
	state.Receipt.chargedMethod = p.Method
}

// PaymentReturnedPayload is the payload of EventPaymentReturned.
type PaymentReturnedPayload struct {
	Amount Won `json:"amount,omitzero"`
	// OutsideGateway is the part of Amount that an operator paid by other means than the gateway.
	OutsideGateway Won `json:"outside_gateway,omitzero"`
}

func (p PaymentReturnedPayload) applyTo(state *State) {
	state.Saga.Returned += p.Amount
	state.Saga.ReturnedOutsideGateway += p.OutsideGateway
}

// VirtualAccountOpenedPayload is the payload of EventVirtualAccountOpened.
type VirtualAccountOpenedPayload struct {
	Amount Won `json:"amount,omitzero"`
}

func (VirtualAccountOpenedPayload) applyTo(state *State) { state.Saga.HasOpenVirtualAccount = true }

// VirtualAccountClosedPayload is the payload of EventVirtualAccountClosed.
type VirtualAccountClosedPayload struct {
	Amount Won `json:"amount,omitzero"`
}

func (VirtualAccountClosedPayload) applyTo(state *State) { state.Saga.HasOpenVirtualAccount = false }

// ReceiptEntryPayload is the payload of EventReceiptIssued and, with negative amounts, of EventReceiptCancelled.
type ReceiptEntryPayload struct {
	Amount  Won    `json:"amount,omitzero"`
	VAT     Won    `json:"vat,omitzero"`
	TaxFree Won    `json:"tax_free,omitzero"`
	Key     string `json:"receipt_key,omitzero"`
}

func (p ReceiptEntryPayload) applyTo(state *State) {
	state.Receipt.Entries = append(state.Receipt.Entries, ReceiptEntry(p))
}

// ReceiptFailedPayload is the payload of EventReceiptFailed. Amount and Key identify the failed ReceiptEntry.
type ReceiptFailedPayload struct {
	Amount    Won       `json:"amount,omitzero"`
	Key       string    `json:"receipt_key,omitzero"`
	Rejection Rejection `json:"refusal"`
}

func (p ReceiptFailedPayload) applyTo(state *State) {
	state.setRejection(p.Rejection)
	isIssue := p.Amount > 0 // A failed issue also invalidates its cancellations.
	state.Receipt.Entries = cloneWithout(state.Receipt.Entries, func(entry ReceiptEntry) bool {
		return isIssue || entry.Key == p.Key && entry.Amount == p.Amount
	})
}

// ProviderRejectedPayload is the payload of EventProviderRejected. Amount is that of the rejected request.
type ProviderRejectedPayload struct {
	Amount    Won       `json:"amount,omitzero"`
	Rejection Rejection `json:"refusal"`
}

func (p ProviderRejectedPayload) applyTo(state *State) { state.setRejection(p.Rejection) }
