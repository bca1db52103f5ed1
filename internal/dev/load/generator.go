// Package load sends realistic traffic to a deployment, measures it, and verifies every acknowledged order.
package load

import (
	"cmp"
	cryptorand "crypto/rand"
	"math/rand/v2"
	"strconv"

	"github.com/samber/lo"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/orderrequest"
)

// MaxLines is the maximum of Shape.LineCount.
const MaxLines = 100

const (
	defaultShopCount = 2000
	customerCount    = 100_000
)

// Shape configures the generated orders. The zero value selects realistic defaults.
type Shape struct {
	// LineCount is the exact number of lines in each order, with one option per line. If it is zero, an order has 1 to
	// 5 lines with 0 to 2 options each.
	LineCount int `json:"lines"`
	// ShopCount is the number of shops over which the orders are distributed. Zero means defaultShopCount.
	ShopCount int `json:"shops"`
}

// Generator generates valid orders. A seed always produces the same orders, except for keys, gateway order ids and
// coupon codes, which are single-use and therefore unique to each Generator. It is not safe for concurrent use.
type Generator struct {
	shape     Shape
	source    *rand.PCG
	random    *rand.Rand
	seed      uint64
	keyPrefix string
	keyCount  uint64
}

// NewGenerator returns a Generator for seed and shape.
func NewGenerator(seed uint64, shape Shape) *Generator {
	shape.ShopCount = cmp.Or(shape.ShopCount, defaultShopCount)
	source := rand.NewPCG(seed, 0)
	return &Generator{
		shape: shape, source: source, random: rand.New(source), seed: seed, keyPrefix: cryptorand.Text()[:16] + "-",
	}
}

// seekToIndex reseeds g from its seed and index, so that a task's order is the same on whichever worker runs it.
func (g *Generator) seekToIndex(index int64) { g.source.Seed(g.seed, uint64(index)*0x9e3779b97f4a7c15) }

// GenerateKey returns a string that is unique across all generators.
func (g *Generator) GenerateKey() string {
	g.keyCount++
	return g.keyPrefix + strconv.FormatUint(g.keyCount, 36)
}

// GenerateOnDeliveryOrder returns an order that is paid in cash or by card on delivery, and so is never pending.
func (g *Generator) GenerateOnDeliveryOrder() orderapi.CreateOrderRequest {
	request := g.generateUnpaidOrder()
	g.addPayment(&request, g.pickOnDeliveryMethod(), sumTotal(request))
	return request
}

// GenerateMixedOrder returns an order with a random payment method: 70% are prepaid, and some use points or a coupon.
// Each gateway payment has a new gateway_order_id, and a payment key whose prefix selects the sandbox's behavior.
func (g *Generator) GenerateMixedOrder() orderapi.CreateOrderRequest {
	request := g.generateUnpaidOrder()
	if g.drawChance(15) {
		request.Coupon = g.generateCoupon(request)
	}
	g.addMixedPayments(&request)
	return request
}

// generateCoupon returns a coupon for at most half of the subtotal of request.
func (g *Generator) generateCoupon(request orderapi.CreateOrderRequest) *api.Coupon {
	amount := min(pickRandom[api.Won](g, 1000, 2000, 3000, 5000), sumSubtotal(request)/2)
	return &api.Coupon{Code: g.GenerateKey(), Amount: amount}
}

// addMixedPayments appends payments that sum to the total of request.
func (g *Generator) addMixedPayments(request *orderapi.CreateOrderRequest) {
	amountDue := sumTotal(*request)
	if g.drawChance(15) {
		points := min(api.Won(10*(1+g.random.IntN(300))), amountDue/2)
		request.Payments = append(request.Payments, api.Payment{Method: api.PaymentMethodPoints, Amount: points})
		amountDue -= points
	}
	percentile := g.random.IntN(100)
	switch {
	case percentile < 60:
		g.addPayment(request, api.PaymentMethodCard, amountDue)
	case percentile < 70:
		g.addPayment(request, api.PaymentMethodBankTransfer, amountDue)
	default:
		g.addPayment(request, g.pickOnDeliveryMethod(), amountDue)
	}
}

// addPayment appends a payment to request. Half of the cash payments and bank transfers also request a cash receipt.
func (g *Generator) addPayment(request *orderapi.CreateOrderRequest, method api.PaymentMethod, amount api.Won) {
	payment := api.Payment{Method: method, Amount: amount}
	if method == api.PaymentMethodCard || method == api.PaymentMethodBankTransfer {
		checkoutID := g.GenerateKey()
		payment.PaymentKey = g.pickKeyPrefix(method) + checkoutID
		payment.GatewayOrderID = "checkout_" + checkoutID
	}
	request.Payments = append(request.Payments, payment)
	if (method == api.PaymentMethodCashOnDelivery || method == api.PaymentMethodBankTransfer) && g.drawChance(50) {
		request.CashReceipt = &orderapi.ReceiptRequest{
			Purpose:  api.PurposeIncomeDeduction,
			Identity: api.Identity{Kind: api.IdentityKindMobile, Number: request.Customer.Phone},
		}
		if g.drawChance(10) {
			request.CashReceipt = &orderapi.ReceiptRequest{
				Purpose:  api.PurposeBusinessExpense,
				Identity: api.Identity{Kind: api.IdentityKindBusiness, Number: "123-45-67891"},
			}
		}
	}
}

// pickKeyPrefix returns the payment key prefix that selects the sandbox's payment method and behavior.
func (g *Generator) pickKeyPrefix(method api.PaymentMethod) string {
	percentile := g.random.IntN(100)
	switch {
	case percentile < 3:
		return sandbox.PrefixDeclined
	case method == api.PaymentMethodBankTransfer:
		return sandbox.PrefixTransfer
	case percentile < 4:
		return sandbox.PrefixLost
	default:
		return "pay_"
	}
}

func (g *Generator) generateUnpaidOrder() orderapi.CreateOrderRequest {
	shopIndex := g.random.IntN(g.shape.ShopCount)
	menu, district := cuisines[shopIndex%len(cuisines)], districts[shopIndex%len(districts)]
	request := orderapi.CreateOrderRequest{
		Customer:    g.generateCustomer(),
		Shop:        api.Shop{ID: formatShopID(shopIndex), Name: menu.shopName + " " + district.name + "점"},
		Fulfillment: api.Fulfillment{Type: api.FulfillmentTypePickup},
		Lines:       make([]api.Line, cmp.Or(g.shape.LineCount, 1+g.random.IntN(5))),
	}
	if g.drawChance(85) {
		building := 1 + g.random.IntN(300)
		unit := 100*(1+g.random.IntN(15)) + 1 + g.random.IntN(6)
		request.Fulfillment = api.Fulfillment{
			Type:    api.FulfillmentTypeDelivery,
			Address: district.street + " " + strconv.Itoa(building) + " " + strconv.Itoa(unit) + "호",
			Note:    pickRandom(g, deliveryNotes...),
			Fee:     pickRandom[api.Won](g, 0, 2000, 3000, 3500),
		}
	}
	startIndex := g.random.IntN(len(menu.dishes))
	for i := range request.Lines {
		request.Lines[i] = g.generateLine(menu, (startIndex+i)%len(menu.dishes))
	}
	return request
}

// generateCustomer returns a customer whose index is skewed toward 0, so that some customers have a long history. Phone
// numbers start with 010-00 to avoid real subscribers.
func (g *Generator) generateCustomer() api.Customer {
	uniform := g.random.Float64()
	index := int(uniform * uniform * customerCount)
	digits := strconv.Itoa(10*customerCount + index)[1:]
	customer := api.Customer{ID: formatCustomerID(index), Phone: "010-00" + digits[:2] + "-" + digits[2:]}
	if index%20 == 19 {
		customer.Language = api.LanguageEnglish
	}
	return customer
}

func (g *Generator) generateLine(menu cuisine, dishIndex int) api.Line {
	optionCount := 1
	if g.shape.LineCount == 0 {
		optionCount = g.random.IntN(3)
	}
	dish := menu.dishes[dishIndex]
	line := api.Line{
		MenuID: "m-" + strconv.Itoa(dishIndex), Name: dish.name, UnitPrice: dish.price,
		Quantity: pickRandom(g, 1, 1, 1, 1, 2, 3), Options: make([]api.Option, optionCount),
	}
	startIndex := g.random.IntN(len(menu.options))
	for i := range line.Options {
		optionIndex := (startIndex + i) % len(menu.options)
		option := menu.options[optionIndex]
		line.Options[i] = api.Option{ID: "o-" + strconv.Itoa(optionIndex), Name: option.name, Price: option.price}
	}
	return line
}

func (g *Generator) pickOnDeliveryMethod() api.PaymentMethod {
	return pickRandom(g, api.PaymentMethodCashOnDelivery, api.PaymentMethodCardOnDelivery)
}

// sumTotal returns the amount that the payments of request must add up to.
func sumTotal(request orderapi.CreateOrderRequest) api.Won {
	return api.Won(orderrequest.ToDetails(request).GetTotal())
}

// sumSubtotal returns the price of the lines of request, before discounts.
func sumSubtotal(request orderapi.CreateOrderRequest) api.Won {
	return api.Won(orderrequest.ToDetails(request).GetSubtotal())
}

// getUnitPrice returns the price of one unit of line, including its options.
func getUnitPrice(line api.Line) api.Won {
	price := line.UnitPrice
	for _, option := range line.Options {
		price += option.Price * api.Won(lo.FromPtrOr(option.Quantity, 1))
	}
	return price
}

func formatCustomerID(index int) string { return "load-c-" + strconv.Itoa(index) }

func formatShopID(index int) string { return "load-s-" + strconv.Itoa(index) }

// drawChance returns true with a probability of percent/100.
func (g *Generator) drawChance(percent int) bool { return g.random.IntN(100) < percent }

func pickRandom[T any](g *Generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }
