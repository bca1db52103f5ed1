package order

import "time"

// Resolution describes parked work that an operator has done manually.
type Resolution struct {
	// Provider is empty unless the work is a provider request.
	Provider Provider
	// IsNotification indicates that the operator has given a notification's content to its recipient.
	IsNotification bool
	Note           string
	// GatewayReturned is the total that the gateway reports as returned for the order's payment.
	// It is needed only where NeedsGatewayTotal is true.
	GatewayReturned Won
	// WallClock is the wall-clock time, against which leases are checked.
	WallClock time.Time
}

// NeedsGatewayTotal reports whether resolving the provider's work needs Resolution.GatewayReturned.
func (o *Order) NeedsGatewayTotal(provider Provider, policy Policy) bool {
	request, found := o.findNextRequest(provider, policy)
	return found && (request.Kind == ReturnPayment || request.Kind == ConfirmPayment)
}

// Resolve records that parked work was done manually. For a provider that is its next request, which is
// then never sent. It returns ErrLeased while that request is leased, and an Error for an invalid note
// or for a confirmation whose charge has not been returned.
func (o *Order) Resolve(command CommandContext, resolution Resolution, policy Policy) error {
	var v validator
	v.validateRequiredText(fieldPath{field: "/note"}, resolution.Note, maxNoteLength)
	if err := v.getError(); err != nil {
		return err
	}
	request, hasRequest := o.findNextRequest(resolution.Provider, policy)
	if request.LeasedUntil.After(resolution.WallClock) {
		return ErrLeased
	}
	if !hasRequest {
		request = ProviderRequest{}
	}
	if request.Kind == ConfirmPayment && resolution.GatewayReturned < request.Amount {
		return Errorf(CodeWrongStatus, "the gateway still holds %d won of a charge that another order could take: "+
			"retry the order, or first cancel the payment on the gateway's dashboard",
			request.Amount-resolution.GatewayReturned)
	}
	payload := WorkResolvedPayload{Provider: resolution.Provider, Amount: request.Amount}
	o.recordEvent(command, EventWorkResolved, payload)
	o.addEventNote(resolution.Note)
	if hasRequest {
		o.recordManualResult(command, request, resolution.GatewayReturned)
	}
	if resolution.IsNotification {
		o.restartAcceptancePeriod(command)
	}
	return nil
}

func (o *Order) recordManualResult(command CommandContext, request ProviderRequest, gatewayReturned Won) {
	o.removePendingRequest(request)
	if request.Kind == ConfirmPayment || request.Kind == HoldBenefits {
		if o.Status == Pending {
			o.recordFailure(command, PaymentTimeout)
		}
		return
	}
	payload := request.newSuccessPayload(ProviderResult{})
	if request.Kind == ReturnPayment {
		shortfall := o.GetGatewayShortfall(request, gatewayReturned)
		payload = PaymentReturnedPayload{Amount: request.Amount, OutsideGateway: shortfall}
	}
	o.recordEvent(command, successEventTypes[request.Kind], payload)
}
