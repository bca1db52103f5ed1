package load

import (
	"strconv"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
)

// GenerateRealisticOrder returns an order like GenerateMixedOrder's that also uses the optional pricing and personal
// fields, in the shares that docs/load-testing.md lists. It is never scheduled. Its discounts leave at least a fifth
// of the subtotal to pay.
func (g *Generator) GenerateRealisticOrder() orderapi.CreateOrderRequest {
	request := g.generateUnpaidOrder()
	for i := range request.Lines {
		g.customizeLine(&request.Lines[i])
	}
	g.addFees(&request)
	g.addDiscounts(&request)
	request.Shop.IssuesReceipts = g.drawChance(20)
	if request.Fulfillment.Type == api.FulfillmentTypeDelivery && g.drawChance(80) {
		request.Fulfillment.Location = g.generateLocation()
	}
	if g.drawChance(50) {
		request.ExternalID = "load-x-" + strconv.Itoa(g.random.IntN(1_000_000_000))
	}
	if g.drawChance(30) {
		request.Metadata = api.Metadata{"channel": pickRandom(g, "ios", "android", "web"), "app_version": "14.2.0"}
	}
	if g.drawChance(8) {
		g.addPayment(&request, api.PaymentMethodExternal, sumTotal(request))
	} else {
		g.addMixedPayments(&request)
	}
	return request
}

// customizeLine sets optional fields of line. It does not change the number of options.
func (g *Generator) customizeLine(line *api.Line) {
	line.TaxFree = g.drawChance(5)
	if g.drawChance(10) {
		line.Note = pickRandom(g, lineNotes...)
	}
	for i := range line.Options {
		switch percentile := g.random.IntN(100); {
		case percentile < 10:
			line.Options[i].Group, line.Options[i].Quantity = "추가 선택", new(2+g.random.IntN(2))
		case percentile < 15 && i == 0:
			line.Options[i] = api.Option{ID: "o-small", Name: "양 적게", Price: -500, Group: "양 선택"}
		}
	}
}

func (g *Generator) addFees(request *orderapi.CreateOrderRequest) {
	if g.drawChance(20) {
		request.Fees = append(request.Fees, api.Fee{Name: "포장비", Amount: pickRandom[api.Won](g, 300, 500, 1000)})
	}
	if g.drawChance(5) {
		request.Fees = append(request.Fees, api.Fee{Name: "일회용 컵 보증금", Amount: 300, TaxFree: true})
	}
}

// addDiscounts adds discounts and a coupon, none of which exceeds its target.
func (g *Generator) addDiscounts(request *orderapi.CreateOrderRequest) {
	if g.drawChance(15) {
		request.Discounts = append(request.Discounts, api.Discount{
			Name: "금요일 할인", Amount: min(3000, sumSubtotal(*request)/10),
			FundedBy: pickRandom(g, api.FunderPlatform, api.FunderShop),
		})
	}
	if g.drawChance(10) {
		index := g.random.IntN(len(request.Lines))
		request.Discounts = append(request.Discounts, api.Discount{
			Name: "오늘의 메뉴", Amount: getUnitPrice(request.Lines[index]) / 5,
			FundedBy: api.FunderShop, Target: api.DiscountTargetLine, LineIndex: &index,
		})
	}
	deliveryFee := request.Fulfillment.Fee
	switch percentile := g.random.IntN(100); {
	case percentile < 12:
		request.Coupon = g.generateCoupon(*request)
	case percentile < 17 && deliveryFee > 0:
		request.Coupon = &api.Coupon{Code: g.GenerateKey(), Amount: deliveryFee, Target: api.DiscountTargetDelivery}
	case percentile < 27 && deliveryFee > 0:
		request.Discounts = append(request.Discounts, api.Discount{
			Name: "배달비 할인", Amount: pickRandom(g, 1000, deliveryFee), Target: api.DiscountTargetDelivery,
		})
	}
}

// generateLocation returns coordinates in Seoul, with five decimal places.
func (g *Generator) generateLocation() *api.Location {
	return &api.Location{
		Latitude:  float64(3_745_000+g.random.IntN(20_000)) / 1e5,
		Longitude: float64(12_685_000+g.random.IntN(30_000)) / 1e5,
	}
}
