package order

import (
	"fmt"
	"slices"

	"github.com/samber/lo"
)

// maxSubstituteBytes bounds the estimated size of an order's substitutes, which every load of its events reads.
const maxSubstituteBytes = 32 << 10

// SubstitutionRequest holds the parameters of Substitute.
type SubstitutionRequest struct {
	Replaced RefundedLine
	Line     Line
}

// formatCanonical returns the input of the request's digest. It omits the note, whose digest could not be erased.
func (r SubstitutionRequest) formatCanonical() string {
	line := r.Line
	text := fmt.Sprintf("%d %d %q %q %d %d %t",
		r.Replaced.Index, r.Replaced.Quantity, line.MenuID, line.Name, line.UnitPrice, line.Quantity, line.IsTaxFree)
	for _, option := range line.Options {
		text += fmt.Sprintf(" %q %q %d %q %d", option.ID, option.Name, option.Price, option.Group, option.Quantity)
	}
	return text
}

// Substitution is the replacement of some units with a new line. It is stored in event payloads.
type Substitution struct {
	Replaced RefundedLine `json:"replaced"`
	Line     Line         `json:"line"`
	// TaxFreeChange is the change of the balance's tax-free part that the substitution's refund does not account for.
	// It is not zero if only one of the two lines is tax-free.
	TaxFreeChange Won `json:"tax_free_change,omitzero"`
	RequestDigests
}

// ListLines returns the ordered lines, followed by the substitutes. The result must not be modified.
func (o *Order) ListLines() []Line {
	lines := slices.Clip(o.Lines)
	for _, event := range o.History {
		if payload, isSubstitution := event.Payload.(SubstitutedPayload); isSubstitution {
			payload.Line.Note = o.GetEventNote(event.Version)
			lines = append(lines, payload.Line)
		}
	}
	return lines
}

// Substitute replaces units with a line of the same price or less, and refunds the difference net of its share of the
// discounts. A repeat with the same idempotency key changes nothing. It returns ErrKeyReused if the requests differ,
// and another Error if request is invalid or not allowed in the order's state.
func (o *Order) Substitute(command CommandContext, key string, request SubstitutionRequest) error {
	if err := o.validateSubstitution(request); err != nil {
		return err
	}
	digests := newRequestDigests(key, request.formatCanonical())
	i := slices.IndexFunc(o.Substitutions, func(s Substitution) bool { return s.KeyDigest == digests.KeyDigest })
	if i >= 0 {
		return digests.checkRepeat(o.Substitutions[i].RequestDigests)
	}
	if err := o.checkChange(command, EventSubstituted, Accepted, Ready); err != nil {
		return err
	}
	byteCount := request.Line.estimateBytes() + lo.SumBy(o.ListLines()[len(o.Lines):], Line.estimateBytes)
	if byteCount > maxSubstituteBytes {
		detail := fmt.Sprintf("brings the order's substitutes to %d bytes, and the limit is %d",
			byteCount, maxSubstituteBytes)
		return NewValidationError(FieldError{Pointer: "/line", Detail: detail})
	}
	replaced, substitute, err := o.replayAllocation().substituteUnits(request.Replaced, request.Line)
	if err != nil {
		return err
	}
	difference := netPrice{replaced.subtract(substitute.TaxedAmount), replaced.discount.subtract(substitute.discount)}
	if err := o.checkRefundAmount(difference.Total, false); err != nil {
		return err
	}

	refund := o.newRefund(difference)
	balance := o.getTaxedBalance(len(o.Refunds))
	newTaxFree := min(max(balance.TaxFree-difference.TaxFree, 0), balance.Total-difference.Total)
	payload := SubstitutedPayload{Substitution: Substitution{
		Replaced: request.Replaced, Line: request.Line, RequestDigests: digests,
		TaxFreeChange: newTaxFree - (balance.TaxFree - refund.TaxFree),
	}}
	payload.Line.Note = ""
	if difference.Total > 0 {
		payload.Refund = &refund
	}
	o.recordEvent(command, EventSubstituted, payload)
	o.addEventNote(request.Line.Note)
	return nil
}

func (o *Order) validateSubstitution(request SubstitutionRequest) error {
	var v validator
	o.validateUnits(&v, fieldPath{}, request.Replaced)
	request.Line.validate(&v, fieldPath{object: "/line"})
	if len(v.fieldErrors) > 0 {
		return v.getError()
	}
	limit := o.ListLines()[request.Replaced.Index].GetPriceWithOptions() * Won(request.Replaced.Quantity)
	if price := request.Line.getPrice(); price > limit {
		v.addError(fieldPath{field: "/line"},
			fmt.Sprintf("costs %d won, and the units that it replaces %d", price, limit))
	}
	return v.getError()
}
