package document

import (
	"github.com/samber/lo"

	"github.com/jumun/jumun/internal/order"
)

// BuildOrder returns the document of o's current version.
func BuildOrder(o *order.Order) Order {
	erased, _ := o.FindFirstEvent(order.EventErased)
	return Order{
		Number:      o.Number.String(),
		Status:      o.Status,
		Version:     o.Version,
		Total:       o.GetTotal(),
		Refunded:    o.SumRefunds().GetTotal(),
		CreatedAt:   o.GetCreatedAt(),
		UpdatedAt:   o.GetUpdatedAt(),
		ErasedAt:    erased.At,
		ExternalID:  o.ExternalID,
		Metadata:    lo.Map(o.Metadata, func(e order.MetadataEntry, _ int) MetadataEntry { return MetadataEntry(e) }),
		Customer:    Customer(o.Customer),
		Shop:        Shop(o.Shop),
		Fulfillment: buildFulfillment(o.Fulfillment),
		Lines:       lo.Map(o.ListLines(), buildLine),
		Fees:        lo.Map(o.Fees, func(fee order.Fee, _ int) Fee { return Fee(fee) }),
		Discounts:   lo.Map(o.Discounts, buildDiscount),
		Coupon:      buildCoupon(o.Coupon),
		Payments:    lo.Map(o.Payments, func(payment order.Payment, _ int) Payment { return Payment(payment) }),
		PrepMinutes: o.PrepMinutes,
		CourierID:   o.CourierID,
		Prepaid:     buildPrepaid(o),
		Refunds:     buildRefunds(o),
		CashReceipt: buildCashReceipt(o),
		Timeline:    lo.Map(o.History, buildEvent),

		Substitutions:       buildSubstitutions(o),
		CancellationRequest: buildCancellationRequest(o),
		DeliveryFailure:     buildTermination(o, order.EventDeliveryFailed, ""),
		Failure:             buildTermination(o, order.EventFailed, ""),
		Cancellation:        buildTermination(o, order.EventCancelled, o.CancelNote),
	}
}

func buildFulfillment(f order.Fulfillment) Fulfillment {
	return Fulfillment{
		Type: f.Type, Address: f.Address, Note: f.Note, Fee: f.Fee, Location: (*Location)(f.Location),
		ScheduledFor: f.ScheduledFor, ReleaseAt: f.ReleaseAt,
	}
}

func buildLine(line order.Line, _ int) Line {
	return Line{
		MenuID: line.MenuID, Name: line.Name, UnitPrice: line.UnitPrice, Quantity: line.Quantity,
		Options:   lo.Map(line.Options, func(option order.Option, _ int) Option { return Option(option) }),
		IsTaxFree: line.IsTaxFree, Note: line.Note,
	}
}

func buildDiscount(discount order.Discount, _ int) Discount {
	return Discount{Name: discount.Name, Amount: discount.Amount, Scope: DiscountScope(discount.DiscountScope)}
}

func buildCoupon(coupon *order.Coupon) *Coupon {
	if coupon == nil {
		return nil
	}
	return &Coupon{Code: coupon.Code, Amount: coupon.Amount, Scope: DiscountScope(coupon.DiscountScope)}
}

func buildSubstitutions(o *order.Order) (substitutions []Substitution) {
	for _, event := range o.History {
		if payload, isSubstitution := event.Payload.(order.SubstitutedPayload); isSubstitution {
			substitutions = append(substitutions, Substitution{
				Version: event.Version, Replaced: RefundedLine(payload.Replaced),
				SubstituteIndex: len(o.Lines) + len(substitutions),
			})
		}
	}
	return substitutions
}

func buildCancellationRequest(o *order.Order) *CancellationRequest {
	event, found := o.FindFirstEvent(order.EventCancellationRequested)
	if !found {
		return nil
	}
	return &CancellationRequest{Status: o.CancellationRequest, Reason: event.GetReason(), RequestedAt: event.At}
}

func buildEvent(event order.Event, _ int) Event {
	return Event{
		Version: event.Version, Type: event.Type, At: event.At, Actor: Actor(event.Actor),
		Reason: event.GetReason(), Amount: event.GetAmount(), Code: event.GetRejectionCode(),
	}
}

// buildTermination returns nil if o has no event of eventType.
func buildTermination(o *order.Order, eventType order.EventType, note string) *Termination {
	event, found := o.FindFirstEvent(eventType)
	if !found {
		return nil
	}
	reason := event.GetReason()
	return &Termination{Reason: reason, Message: reason.GetMessage(o.Customer.Language), Note: note}
}

// buildPrepaid returns nil if o is paid only on delivery.
func buildPrepaid(o *order.Order) *Prepaid {
	if !o.HasEvent(order.EventSubmitted) {
		return nil
	}
	prepaid := Prepaid{Charged: o.Saga.Charged, Returned: o.Saga.Returned}
	if o.Saga.Hold != "" {
		prepaid.PointsSpent = o.GetPointsAmount() - o.Saga.PointsReturned
		prepaid.CouponSpent = o.Coupon != nil && !o.Saga.CouponReturned
	}
	return &prepaid
}

func buildRefunds(o *order.Order) []Refund {
	return lo.Map(o.ListRefundEvents(), func(event order.Event, index int) Refund {
		refund := o.Refunds[index]
		var note string
		if event.Type == order.EventRefunded {
			note = o.GetEventNote(event.Version)
		}
		return Refund{
			Version: event.Version, At: event.At, Reason: event.GetReason(), Status: o.GetRefundStatus(index),
			Amount: refund.Split.GetTotal(), Split: Split(refund.Split), CouponShare: refund.CouponShare,
			DiscountShare: refund.DiscountShare, TaxFree: refund.TaxFree, Note: note,
			DeliveryFee: refund.DeliveryFee, FeeIndexes: refund.FeeIndexes,
			Lines: lo.Map(refund.Lines, func(line order.RefundedLine, _ int) RefundedLine {
				return RefundedLine(line)
			}),
		}
	})
}

// buildCashReceipt returns nil if no receipt was requested, issued or rejected.
func buildCashReceipt(o *order.Order) *CashReceipt {
	rejectionCode := o.GetRejectionCode(order.ProviderReceipts)
	if o.CashReceipt == nil && len(o.Receipt.Entries) == 0 && rejectionCode == "" {
		return nil
	}
	request := lo.FromPtrOr(o.CashReceipt, order.SelfIssue)
	return &CashReceipt{
		Purpose:    request.Purpose,
		Identity:   Identity{Kind: request.Identity.Kind, Number: request.Identity.Number},
		SelfIssued: o.CashReceipt == nil,
		Failure:    rejectionCode,
		Entries: lo.Map(o.Receipt.Entries, func(entry order.ReceiptEntry, _ int) ReceiptEntry {
			return ReceiptEntry{Amount: entry.Amount, VAT: entry.VAT, TaxFree: entry.TaxFree}
		}),
	}
}
