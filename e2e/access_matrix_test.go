package e2e

import (
	"crypto/rand"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/dev/sandbox"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
)

// orderState is a state that an order is brought into before a request. Each state follows the previous one.
type orderState int

const (
	placedState orderState = iota
	acceptedState
	// assignedState is accepted, with deliveryActor as its courier, a substitution and an open cancellation request.
	assignedState
	dispatchedState
	// completedState has a manual refund.
	completedState
	// cancelledState is completed, then cancelled by support with a note, and settled by an operator.
	cancelledState
)

// routeDecision says who may call a route, and how to call it.
type routeDecision struct {
	roles  string
	states []orderState
	// query follows the path. In both, sendAs replaces the placeholders, such as {number}.
	query, body string
	// hasNoOrder marks a response without personal data, which must not be in the access log.
	hasNoOrder bool
	// allowsCourier adds the role delivery to roles, while the order is open and assigned to it.
	allowsCourier bool
	// variants are other queries of the route, with their own roles.
	variants []routeDecision
}

const (
	internalAPIReaders = "customer shop reader support"
	orderAPIReaders    = "checkout " + internalAPIReaders
	staffNote          = "suspected abuse"
	cancelBody         = `{"reason":"other"}`
)

var (
	whenPlaced, whenAccepted = []orderState{placedState}, []orderState{acceptedState}
	whenOpenOrEnded          = []orderState{assignedState, cancelledState}
	whenAssigned             = []orderState{assignedState}
	whenUnassignedOrAssigned = []orderState{acceptedState, assignedState}
)

// routeDecisions has every operation of the two OpenAPI files.
var routeDecisions = map[auth.Service]map[string]routeDecision{
	auth.OrderAPI: {
		"POST /v1/orders": {roles: "checkout", states: whenPlaced, body: encodeJSON(newCashCart())},
		"POST /v1/idempotency-keys": {
			roles: "checkout", states: whenPlaced, body: `{"customer_id":"c-1"}`, hasNoOrder: true,
		},
		"GET /v1/orders/{number}": {
			roles: orderAPIReaders, allowsCourier: true,
			states: []orderState{acceptedState, assignedState, cancelledState},
		},
		"GET /v1/orders/{number}/events":    {roles: orderAPIReaders, states: whenOpenOrEnded},
		"POST /v1/orders/{number}/accept":   {roles: "shop support", states: []orderState{placedState, cancelledState}},
		"POST /v1/orders/{number}/ready":    {roles: "shop support", states: whenAccepted},
		"POST /v1/orders/{number}/dispatch": {roles: "shop delivery support", states: whenUnassignedOrAssigned},
		"POST /v1/orders/{number}/complete": {roles: "shop delivery support", states: whenUnassignedOrAssigned},
		"POST /v1/orders/{number}/cancel": {
			roles: "customer shop support", states: []orderState{placedState, cancelledState}, body: cancelBody,
		},
		"POST /v1/orders/{number}/refunds": {
			roles: "shop support", states: whenAccepted, body: encodeJSON(newAmountRefund(100)),
		},
		"POST /v1/orders/{number}/refunds/{index}/settle": {
			roles: "shop support", states: []orderState{completedState},
		},
		"POST /v1/orders/{number}/erase":     {roles: "support", states: []orderState{cancelledState}},
		"POST /v1/orders/{number}/republish": {roles: "support", states: whenPlaced, hasNoOrder: true},
		"POST /v1/orders/{number}/refunds/preview": {
			roles: "shop support", states: whenAccepted, body: encodeJSON(newLineRefund(0)), hasNoOrder: true,
		},
		"POST /v1/orders/{number}/revise": {
			roles: "customer support", states: whenPlaced, body: `{"fulfillment":{"note":"문 앞에 두세요"}}`,
		},
		"POST /v1/orders/{number}/substitute": {
			roles: "shop support", states: whenAccepted, body: encodeJSON(newSubstitution(0, 4000, "")),
		},
		"POST /v1/orders/{number}/delay": {roles: "shop support", states: whenAccepted, body: `{"prep_minutes":35}`},
		"POST /v1/orders/{number}/assign": {
			roles: "shop dispatcher support", states: whenPlaced, body: `{"courier_id":"rider-7"}`,
		},
		"POST /v1/orders/{number}/fail-delivery": {
			roles: "shop delivery support", states: []orderState{dispatchedState}, body: cancelBody,
		},
		"POST /v1/orders/{number}/cancellation-request": {roles: "customer", states: whenAccepted, body: cancelBody},

		"POST /v1/orders/{number}/cancellation-request/approve": {roles: "shop support", states: whenAssigned},
		"POST /v1/orders/{number}/cancellation-request/reject":  {roles: "shop support", states: whenAssigned},
	},
	auth.InternalAPI: {
		"GET /v1/orders": {
			roles: internalAPIReaders, states: whenOpenOrEnded, query: "?numbers={number}",
			variants: []routeDecision{
				{roles: "checkout reader support", states: whenPlaced, query: "?external_id={external_id}"},
				{roles: "support", states: whenPlaced, query: "?payment_key={payment_key}"},
			},
		},
		"GET /v1/shops/{id}/sales": {
			roles: "shop reader support", states: []orderState{completedState}, hasNoOrder: true,
			query: "?from={date}&to={date}",
		},
		"GET /v1/orders/{number}":                    {roles: internalAPIReaders, states: whenOpenOrEnded},
		"GET /v1/orders/{number}/tracking":           {roles: internalAPIReaders, states: whenOpenOrEnded},
		"GET /v1/customers/{id}/orders":              {roles: "customer reader support", states: whenOpenOrEnded},
		"GET /v1/shops/{id}/orders":                  {roles: "shop reader support", states: whenOpenOrEnded},
		"GET /v1/customers/{id}/orders/stream":       {roles: "customer reader support", states: whenAssigned},
		"GET /v1/shops/{id}/orders/stream":           {roles: "shop reader support", states: whenAssigned},
		"GET /v1/console/session":                    {roles: "reader support", states: whenPlaced, hasNoOrder: true},
		"GET /v1/console/count":                      {roles: "reader support", states: whenPlaced, hasNoOrder: true},
		"GET /v1/console/overview":                   {roles: "reader support", states: whenPlaced, hasNoOrder: true},
		"GET /v1/console/latest":                     {roles: "reader support", states: whenPlaced},
		"POST /v1/console/orders/{number}/{command}": {roles: "support", states: whenPlaced, body: cancelBody},
	},
}

func TestAccessMatrix_CoversEveryRouteRoleAndField(t *testing.T) {
	settings := []string{"ORDER_CONTACT_MASK_DELAY=0s", "ORDER_LOG_LEVEL=error"}
	f := newFixture(t, harness.Options{Shards: 1, Settings: settings})
	f.StartAll(t)
	fields := newFieldChecker()
	t.Run("routes", func(t *testing.T) {
		f := fixture{f.Deployment, t, f.API}
		for service, decisions := range routeDecisions {
			operations := loadOperations(t, service)
			require.ElementsMatch(t, slices.Collect(maps.Keys(operations)), slices.Collect(maps.Keys(decisions)),
				"each route of %s needs an entry in routeDecisions", service)
			for route, decision := range decisions {
				schema := getResponseSchema(operations[route])
				if strings.HasSuffix(route, "/stream") { // roundTrip returns the data of its first event.
					schema = getResponseSchema(operations["GET /v1/orders/{number}"])
				}
				fields.addSchema(schema)
				for _, variant := range append([]routeDecision{decision}, decision.variants...) {
					test := routeTest{service, route, variant, schema, fields}
					f.runSubtest(string(service)+" "+route+variant.query, test.checkRoles)
				}
			}
		}
	})
	fields.requireComplete(t)
}

func TestAccess_MasksEarlierVersionsOfEndedOrder(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1, Settings: []string{"ORDER_CONTACT_MASK_DELAY=0s"}})
	f.startProcesses(f.API)
	o := f.placeOrder(newCashCart())
	request := newGetRequest(getShopActor(o), o, "?version=1")
	require.Equal(t, o.Fulfillment, f.requireStatus(http.StatusOK, request).order.Fulfillment)

	f.applyTransitions(o, "accept", "complete")
	past := f.requireStatus(http.StatusOK, request).order
	require.Equal(t, api.StatusPlaced, past.Status)
	require.Equal(t, []string{maskedText, maskedText}, []string{past.Customer.Phone, past.Fulfillment.Address})
	require.Empty(t, past.Timeline[0].Actor.ID)
}

// routeTest checks one route against its decision.
type routeTest struct {
	service  auth.Service
	route    string
	decision routeDecision
	schema   *openapi3.SchemaRef
	fields   *fieldChecker
}

// listRoles returns the roles that may call the route for o.
func (r routeTest) listRoles(o api.Order) []string {
	roles := strings.Fields(r.decision.roles)
	if r.decision.allowsCourier && hasActiveCourier(o) {
		return append(roles, string(order.RoleDelivery))
	}
	return roles
}

func (r routeTest) checkRoles(f fixture) {
	for _, state := range r.decision.states {
		o := f.prepareOrder(state)
		r.checkRejections(f, o)
		for _, role := range r.listRoles(o) {
			actor := getActor(order.Role(role), o)
			response := r.sendAs(f, actor, o)
			require.Less(f.t, response.status, http.StatusMultipleChoices, "as %s: %s", role, response.body)
			current := f.getOrder(o)
			r.fields.checkResponse(f.t, r.schema, response.body, actor.Role, current)
			r.checkAccessLog(f, actor, response, current)
			if current.Version != o.Version {
				o = f.prepareOrder(state)
			}
		}
	}
}

// checkRejections sends the request without a token, with each role that is not listed, and as another owner or
// courier.
func (r routeTest) checkRejections(f fixture, o api.Order) {
	require.Equal(f.t, http.StatusUnauthorized, r.sendAs(f, order.Actor{}, o).status)
	for _, role := range order.Roles {
		actor := getActor(role, o)
		isOwnerRole := role == order.RoleCustomer || role == order.RoleShop
		switch isListed := slices.Contains(r.listRoles(o), string(role)); {
		case !isListed && isOwnerRole && strings.Contains(r.route, "{id}"):
			require.Equal(f.t, "not_found", r.sendAs(f, actor, o).problem.Code, "another owner's list, as %s", role)
		case !isListed:
			require.Equal(f.t, "forbidden", r.sendAs(f, actor, o).problem.Code, "as %s", role)
		case isOwnerRole, role == order.RoleDelivery && o.CourierID != "":
			actor.ID = strings.ToUpper(actor.ID) // IDs are case-sensitive.
			response := r.sendAs(f, actor, o)
			isHidden := response.problem.Code == "not_found" || response.body == `{"orders":[]}`+"\n"
			require.True(f.t, isHidden, "as another %s: %s", role, response.body)
		}
	}
	require.Equal(f.t, o, f.getOrder(o), "a rejected request must not change the order")
}

func (r routeTest) sendAs(f fixture, actor order.Actor, o api.Order) apiResponse {
	ownerID := o.Customer.ID
	if strings.Contains(r.route, "/shops/") {
		ownerID = o.Shop.ID
	}
	replacer := strings.NewReplacer("{number}", o.Number, "{id}", ownerID, "{index}", "0", "{command}", "cancel",
		"{external_id}", o.ExternalID, "{payment_key}", o.Payments[0].PaymentKey, "{date}", o.Number[:len("20270104")])
	method, path, _ := strings.Cut(replacer.Replace(r.route+r.decision.query), " ")
	if r.service == auth.InternalAPI {
		f = f.withAPI(f.InternalAPI)
	}
	return f.sendRequest(apiRequest{
		actor: actor, method: method, path: path, body: r.decision.body, idempotencyKey: rand.Text(),
	})
}

// accessRecord is a line of the access log.
type accessRecord struct {
	Log     string   `json:"log"`
	Role    string   `json:"role"`
	Subject string   `json:"subject"`
	Route   string   `json:"route"`
	Orders  []string `json:"orders"`
	Address string   `json:"address"`
}

var numberFieldPattern = regexp.MustCompile(`"number":"(\d{8}-\d{9})"`)

// checkAccessLog requires one record with the orders of response if it has personal data for someone other than the
// customer or checkout, and otherwise none.
func (r routeTest) checkAccessLog(f fixture, actor order.Actor, response apiResponse, o api.Order) {
	var records []accessRecord
	for line := range strings.Lines(f.API.ReadLog(f.t) + f.InternalAPI.ReadLog(f.t)) {
		if strings.Contains(line, `"request_id":"`+response.header.Get("X-Request-Id")+`"`) {
			var record accessRecord
			require.NoError(f.t, json.Unmarshal([]byte(line), &record))
			records = append(records, record)
		}
	}
	exemptRoles := []order.Role{order.RoleCustomer, order.RoleCheckout, order.RoleDispatcher}
	if !hasActiveCourier(o) {
		exemptRoles = append(exemptRoles, order.RoleDelivery)
	}
	if r.decision.hasNoOrder || slices.Contains(exemptRoles, actor.Role) {
		require.Empty(f.t, records)
		return
	}
	require.Len(f.t, records, 1, "as %s", actor.Role)
	record := records[0]
	require.Equal(f.t, []string{"access", string(actor.Role), actor.ID, "127.0.0.1"},
		[]string{record.Log, record.Role, record.Subject, record.Address})
	require.Regexp(f.t, `^/v1/[a-z/:-]+$`, record.Route, "the route must be a pattern, without ids")
	require.NotEmpty(f.t, record.Orders)
	for _, match := range numberFieldPattern.FindAllStringSubmatch(response.body, -1) {
		require.Contains(f.t, record.Orders, match[1])
	}
}

func getActor(role order.Role, o api.Order) order.Actor {
	actors := []order.Actor{
		checkoutActor, getCustomerActor(o), getShopActor(o), deliveryActor, dispatcherActor, readerActor, supportActor,
	}
	return actors[slices.IndexFunc(actors, func(actor order.Actor) bool { return actor.Role == role })]
}

// prepareOrder returns a new order in state that has a value in every restricted field that the state allows.
func (f fixture) prepareOrder(state orderState) api.Order {
	// The gateway rejects the refund of cancelledState, so that an operator resolves it with a note.
	prefix := lo.Ternary(state == cancelledState, sandbox.PrefixNoRefund, "")
	cart := withReceipt(testMobileNumber, newCart(newCardPayment(prefix, 1000), newCashPayment(9000)))
	cart.Fulfillment.Note = "현관 비밀번호 4821"
	cart.Fulfillment.Location = &api.Location{Latitude: 37.5561, Longitude: 126.9059}
	cart.Lines[0].Note, cart.Metadata = "덜 맵게", api.Metadata{"channel": "android"}
	cart.ExternalID = rand.Text()
	o := f.waitUntilProcessed(f.placeOrder(cart))
	if state >= acceptedState {
		f.requireStatus(http.StatusOK, newTransitionRequest(getShopActor(o), o, "accept"))
	}
	if state >= assignedState {
		f.assignCourier(o)
		f.applyChange(getShopActor(o), o, "substitute", encodeJSON(newSubstitution(1, 5000, "오이 빼고")))
		f.applyChange(getCustomerActor(o), o, "cancellation-request", cancelBody)
	}
	if state >= dispatchedState {
		f.applyChange(deliveryActor, o, "dispatch", "")
	}
	if state >= completedState {
		refund := newAmountRefund(2000)
		refund.Note = staffNote
		f.refundOrder(f.applyTransitions(o, "complete"), refund)
	}
	if state == cancelledState {
		cancel := newTransitionRequest(supportActor, o, "cancel")
		cancel.body = encodeJSON(orderapi.CancelRequest{Reason: "other", Note: staffNote})
		f.requireStatus(http.StatusOK, cancel)
		f.waitUntilParked(o, outbox.Payments)
		f.MustRunOrderctl(f.t, "parked", "resolve", o.Number, "--note", staffNote)
		f.applyTransitions(o, "refunds/0/settle", "refunds/1/settle")
	}
	return f.waitUntilProcessed(o)
}
