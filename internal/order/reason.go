package order

// Reason indicates why an order was cancelled, refunded or failed, or why its delivery failed.
type Reason string

// The reasons that a CancelRequest or a RefundRequest may have.
const (
	CustomerRequest Reason = "customer_request"
	SoldOut         Reason = "sold_out"
	ShopClosed      Reason = "shop_closed"
	TooBusy         Reason = "too_busy"
	Undeliverable   Reason = "undeliverable"
	Other           Reason = "other"
)

// The further reasons of a failed delivery.
const (
	CustomerAbsent  Reason = "customer_absent"
	AddressNotFound Reason = "address_not_found"
)

// The reasons that the timers, the saga and substitutions record.
const (
	Substituted              Reason = "substituted"
	NotAccepted              Reason = "not_accepted"
	ShopNotNotified          Reason = "shop_not_notified"
	PaymentTimeout           Reason = "payment_timeout"
	PaymentDeclined          Reason = "payment_declined"
	PaymentMismatch          Reason = "payment_mismatch"
	PaymentMethodUnsupported Reason = "payment_method_unsupported"
	InsufficientPoints       Reason = "insufficient_points"
	CouponUnavailable        Reason = "coupon_unavailable"
)

var (
	requestReasons         = []Reason{CustomerRequest, SoldOut, ShopClosed, TooBusy, Undeliverable, Other}
	deliveryFailureReasons = []Reason{CustomerAbsent, AddressNotFound, CustomerRequest, Undeliverable, Other}
)

var reasonMessages = map[Reason]struct{ korean, english string }{
	CustomerRequest:          {"고객 요청으로 처리되었습니다.", "The customer asked for it."},
	SoldOut:                  {"메뉴가 품절되었습니다.", "An item is sold out."},
	ShopClosed:               {"가게가 영업 중이 아닙니다.", "The shop is closed."},
	TooBusy:                  {"가게에 주문이 밀려 있습니다.", "The shop is too busy."},
	Undeliverable:            {"배달할 수 없는 주문입니다.", "The order cannot be delivered."},
	Other:                    {"자세한 내용은 고객센터로 문의해 주세요.", "Please ask support for details."},
	CustomerAbsent:           {"받는 분과 연락이 닿지 않았습니다.", "The courier could not reach the recipient."},
	AddressNotFound:          {"주소를 찾지 못했습니다.", "The courier could not find the address."},
	Substituted:              {"메뉴가 대체되었습니다.", "An item was replaced."},
	NotAccepted:              {"가게가 시간 안에 주문을 접수하지 않았습니다.", "The shop did not accept the order in time."},
	ShopNotNotified:          {"가게에 주문을 전달하지 못했습니다.", "We could not reach the shop in time."},
	PaymentTimeout:           {"결제가 시간 안에 끝나지 않았습니다.", "The payment did not finish in time."},
	PaymentDeclined:          {"결제가 승인되지 않았습니다.", "The payment was declined."},
	PaymentMismatch:          {"결제 정보가 주문과 맞지 않습니다.", "The payment does not belong to this order."},
	PaymentMethodUnsupported: {"가상계좌로는 결제할 수 없습니다.", "A virtual account cannot be used."},
	InsufficientPoints:       {"포인트가 부족합니다.", "There are not enough points."},
	CouponUnavailable:        {"사용할 수 없는 쿠폰입니다.", "The coupon cannot be used."},
}

// GetMessage returns the reason as a sentence for the customer, in language.
func (r Reason) GetMessage(language Language) string {
	if language == English {
		return reasonMessages[r].english
	}
	return reasonMessages[r].korean
}

// listRequestReasons returns the reasons that role may give. A customer cannot give one that blames the shop.
func listRequestReasons(role Role) []Reason {
	if role == RoleCustomer {
		return []Reason{CustomerRequest, Other}
	}
	return requestReasons
}
