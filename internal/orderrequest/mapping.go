// Package orderrequest maps the request bodies of order-api to domain types. It does not validate them.
package orderrequest

import (
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/order"
)

// ToDetails returns the details of the order that request creates.
func ToDetails(request orderapi.CreateOrderRequest) *order.Details {
	customer, fulfillment := request.Customer, request.Fulfillment
	details := order.Details{
		ExternalID: request.ExternalID,
		Customer:   order.Customer{ID: customer.ID, Phone: customer.Phone, Language: order.Language(customer.Language)},
		Shop:       order.Shop(request.Shop),
		Fulfillment: order.Fulfillment{
			Type: order.FulfillmentType(fulfillment.Type), Fee: order.Won(fulfillment.Fee),
			Address: fulfillment.Address, Note: fulfillment.Note, Location: (*order.Location)(fulfillment.Location),
			ScheduledFor: lo.FromPtr(fulfillment.ScheduledFor), ReleaseAt: lo.FromPtr(fulfillment.ReleaseAt),
		},
		Lines:    lo.Map(request.Lines, toLine),
		Payments: lo.Map(request.Payments, toPayment),
	}
	for _, key := range slices.Sorted(maps.Keys(request.Metadata)) {
		details.Metadata = append(details.Metadata, order.MetadataEntry{Key: key, Value: request.Metadata[key]})
	}
	for _, f := range request.Fees {
		details.Fees = append(details.Fees, order.Fee{Name: f.Name, Amount: order.Won(f.Amount), IsTaxFree: f.TaxFree})
	}
	for _, d := range request.Discounts {
		details.Discounts = append(details.Discounts, order.Discount{
			Name: d.Name, Amount: order.Won(d.Amount), DiscountScope: toScope(d.FundedBy, d.Target, d.LineIndex),
		})
	}
	if c := request.Coupon; c != nil {
		details.Coupon = &order.Coupon{
			Code: c.Code, Amount: order.Won(c.Amount), DiscountScope: toScope(c.FundedBy, c.Target, c.LineIndex),
		}
	}
	if receipt := request.CashReceipt; receipt != nil {
		details.CashReceipt = &order.ReceiptRequest{
			Purpose:  order.Purpose(receipt.Purpose),
			Identity: order.Identity{Kind: order.IdentityKind(receipt.Identity.Kind), Number: receipt.Identity.Number},
		}
	}
	return &details
}

func toLine(line api.Line, _ int) order.Line {
	return order.Line{
		MenuID: line.MenuID, Name: line.Name, UnitPrice: order.Won(line.UnitPrice), Quantity: line.Quantity,
		Options: lo.Map(line.Options, toOption), IsTaxFree: line.TaxFree, Note: line.Note,
	}
}

func toOption(option api.Option, _ int) order.Option {
	quantity := lo.FromPtr(option.Quantity)
	if option.Quantity != nil && quantity == 0 {
		quantity = -1 // In the domain 0 means omitted, and an explicit 0 must fail validation.
	}
	return order.Option{
		ID: option.ID, Name: option.Name, Price: order.Won(option.Price), Group: option.Group, Quantity: quantity,
	}
}

func toScope(funder api.Funder, target api.DiscountTarget, index *int) order.DiscountScope {
	return order.DiscountScope{FundedBy: order.Funder(funder), Target: order.DiscountTarget(target), LineIndex: index}
}

func toPayment(payment api.Payment, _ int) order.Payment {
	return order.Payment{
		Method: order.Method(payment.Method), Amount: order.Won(payment.Amount),
		Key: payment.PaymentKey, GatewayOrderID: payment.GatewayOrderID,
	}
}

// ToCancelRequest returns the argument of Order.Cancel.
func ToCancelRequest(request orderapi.CancelRequest) order.CancelRequest {
	return order.CancelRequest{Reason: order.Reason(request.Reason), Note: request.Note}
}

// ToRefundRequest returns the argument of Order.Refund.
func ToRefundRequest(request orderapi.RefundRequest) order.RefundRequest {
	return order.RefundRequest{
		Amount: order.Won(request.Amount), Reason: order.Reason(request.Reason), Note: request.Note,
		RefundedParts: order.RefundedParts{
			DeliveryFee: request.DeliveryFee, FeeIndexes: request.Fees,
			Lines: lo.Map(request.Lines, func(line api.RefundedLine, _ int) order.RefundedLine {
				return order.RefundedLine(line)
			}),
		},
	}
}

// ToRevisionRequest returns the argument of Order.Revise.
func ToRevisionRequest(request orderapi.RevisionRequest) order.RevisionRequest {
	f := request.Fulfillment
	return order.RevisionRequest{Address: f.Address, Note: f.Note, Location: (*order.Location)(f.Location)}
}

// ToSubstitutionRequest returns the argument of Order.Substitute.
func ToSubstitutionRequest(request orderapi.SubstitutionRequest) order.SubstitutionRequest {
	return order.SubstitutionRequest{
		Replaced: order.RefundedLine{Index: request.Index, Quantity: request.Quantity}, Line: toLine(request.Line, 0),
	}
}
