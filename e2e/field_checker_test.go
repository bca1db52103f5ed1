package e2e

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/openapi"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/order"
)

const maskedText = "***"

// Each scalar response field, named by its schema and path, is in exactly one of these lists.
var (
	// contactFields are masked for a shop after the order ends.
	contactFields = strings.Fields(`
		Order.customer.phone Fulfillment.address Fulfillment.note Identity.number Line.note`)
	// locationFields are absent for a shop after the order ends. The active courier gets them.
	locationFields = strings.Fields(`Location.latitude Location.longitude`)
	// assignmentFields are absent for customers.
	assignmentFields = strings.Fields(`Order.courier_id`)
	// internalFields are absent for customers and shops.
	internalFields = strings.Fields(`Payment.payment_key Payment.gateway_order_id Event.note Order.metadata`)
	// authoredFields are absent for customers and shops if their value is from staff or a service.
	authoredFields = strings.Fields(`Actor.id Termination.note Refund.note`)
	// progressFields are all that the roles delivery and dispatcher get, except for the active courier.
	progressFields = strings.Fields(`Progress.number Progress.status Progress.version`)
	// courierFields are only for the assigned courier of an open order.
	courierFields = strings.Fields(`
		Progress.amount_due Progress.pickup_code Recipient.phone Destination.address Destination.note`)
	// openFields are shown to every other role that may call the route.
	openFields = strings.Fields(`
		Actor.role CancellationRequest.expires_at CancellationRequest.reason CancellationRequest.requested_at
		CancellationRequest.status CashReceipt.failure CashReceipt.purpose CashReceipt.self_issued Count.orders
		Coupon.amount Coupon.code Coupon.funded_by Coupon.line_index Coupon.target Discount.amount Discount.funded_by
		Discount.line_index Discount.name Discount.target Event.amount Event.at Event.code Event.reason Event.type
		Event.version Fee.amount Fee.name Fee.tax_free Fulfillment.fee Fulfillment.release_at
		Fulfillment.scheduled_for Fulfillment.type HandlerOverview.lag_seconds HandlerOverview.name
		HandlerOverview.oldest_seconds HandlerOverview.owed HandlerOverview.parked HandlerOverview.up Identity.kind
		KeyResponse.key Layout.from Layout.shards Line.menu_id Line.name Line.quantity Line.tax_free Line.unit_price
		LiveDelivery.eta LiveDelivery.status LivePayment.amount LivePayment.balance LivePayment.status Option.group
		Option.id Option.name Option.price Option.quantity Order.amount_due Order.created_at Order.customer.id
		Order.customer.language Order.erased_at Order.external_id Order.number Order.pickup_code Order.prep_minutes
		Order.refunded Order.status Order.total Order.updated_at Order.version OrderPage.next_cursor
		OrderSummary.created_at OrderSummary.customer.id OrderSummary.fulfillment.scheduled_for
		OrderSummary.fulfillment.type OrderSummary.number OrderSummary.refunded OrderSummary.status
		OrderSummary.total OrderSummary.updated_at OrderSummary.version Overview.queue_up Payment.amount
		Payment.method Prepaid.charged Prepaid.coupon_spent Prepaid.points_spent Prepaid.returned ReceiptEntry.amount
		ReceiptEntry.tax_free ReceiptEntry.vat Refund.amount Refund.at Refund.coupon_share Refund.delivery_fee
		Refund.discount_share Refund.fees Refund.reason Refund.status Refund.tax_free Refund.version
		RefundAmounts.amount RefundAmounts.cancellation_amount RefundAmounts.cancels_order RefundAmounts.coupon_share
		RefundAmounts.discount_share RefundAmounts.tax_free RefundedLine.index RefundedLine.quantity Session.id
		Session.role Session.time_zone ShardOverview.index ShardOverview.owed ShardOverview.parked ShardOverview.up
		Shop.id Shop.issues_receipts Shop.name Split.external Split.gateway Split.on_delivery Split.points
		Substitution.index Substitution.quantity Substitution.substitute_index Substitution.version
		Termination.message Termination.reason Tracking.unavailable
		SalesDay.by_method SalesDay.date SalesDay.net SalesDay.order_count SalesDay.platform_funded_discounts
		SalesDay.refunds SalesDay.sales SalesDay.shop_funded_discounts`)
)

// fieldChecker compares responses with the field lists. It is safe for concurrent use.
type fieldChecker struct {
	mutex sync.Mutex
	// declaredFields holds the fields of the response schemas.
	declaredFields map[string]bool
	// shownFields holds the fields that each role has received with a value that is not masked.
	shownFields map[order.Role][]string
}

func newFieldChecker() *fieldChecker {
	return &fieldChecker{declaredFields: map[string]bool{}, shownFields: map[order.Role][]string{}}
}

// addSchema records the fields of a response schema, which is nil for a response without a body.
func (c *fieldChecker) addSchema(schema *openapi3.SchemaRef) {
	var addFields func(name string, schema *openapi3.SchemaRef)
	addFields = func(name string, schema *openapi3.SchemaRef) {
		for _, alternative := range schema.Value.AnyOf {
			addFields(name, alternative)
		}
		for property, propertySchema := range schema.Value.Properties {
			addFields(getFieldName(name, schema, property), propertySchema)
		}
		if schema.Value.Items != nil {
			addFields(name, schema.Value.Items)
		} else if len(schema.Value.AnyOf)+len(schema.Value.Properties) == 0 {
			c.declaredFields[name] = true
		}
	}
	if schema != nil {
		addFields("", schema)
	}
}

// checkResponse fails the test if body has a field that role may not see, or that schema lacks. current is the
// order after the request.
func (c *fieldChecker) checkResponse(
	t *testing.T, schema *openapi3.SchemaRef, body string, role order.Role, current api.Order,
) {
	if schema == nil {
		require.Empty(t, body)
		return
	}
	isExternal := role == order.RoleCustomer || role == order.RoleShop
	getsProgress := role == order.RoleDelivery || role == order.RoleDispatcher
	if alternatives := schema.Value.AnyOf; len(alternatives) > 0 { // They are Order and Progress.
		schema = lo.Ternary(getsProgress, alternatives[1], alternatives[0])
	}
	isMasked := role == order.RoleShop && hasEnded(current)
	visitScalars(t, "", schema, jsontext.Value(body), func(field, value string) {
		switch {
		case role == order.RoleDelivery && hasActiveCourier(current):
			require.Contains(t, slices.Concat(progressFields, courierFields, locationFields), field)
		case getsProgress:
			require.Contains(t, progressFields, field, "as %s", role)
		case slices.Contains(assignmentFields, field):
			require.NotEqual(t, order.RoleCustomer, role, field)
		case slices.Contains(locationFields, field):
			require.False(t, isMasked, "%s as %s after the order's end", field, role)
		case isMasked && slices.Contains(contactFields, field):
			require.Equal(t, maskedText, value, field)
			return
		case isExternal:
			require.NotContains(t, internalFields, field, "as %s", role)
			staffValues := []string{staffNote, supportActor.ID, checkoutActor.ID, deliveryActor.ID, dispatcherActor.ID}
			require.NotContains(t, staffValues, value, "%s as %s", field, role)
		}
		require.NotEqual(t, maskedText, value, "%s as %s", field, role)
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.shownFields[role] = append(c.shownFields[role], field)
	})
}

// requireComplete fails the test if a field has no decision, or if a role never received a restricted field that it
// may see.
func (c *fieldChecker) requireComplete(t *testing.T) {
	restrictedFields := slices.Concat(contactFields, locationFields, assignmentFields, internalFields, authoredFields)
	require.ElementsMatch(t, slices.Concat(restrictedFields, progressFields, courierFields, openFields),
		slices.Sorted(maps.Keys(c.declaredFields)), "each response field must be in one list")
	for _, role := range []order.Role{order.RoleCheckout, order.RoleReader, order.RoleSupport} {
		require.Subset(t, c.shownFields[role], restrictedFields, "as %s", role)
	}
	for _, role := range []order.Role{order.RoleCustomer, order.RoleShop} {
		expected := slices.Concat(contactFields, locationFields, []string{"Actor.id"})
		require.Subset(t, c.shownFields[role], expected, "as %s", role)
	}
	require.Subset(t, c.shownFields[order.RoleShop], assignmentFields)
	require.Subset(t, c.shownFields[order.RoleDelivery], slices.Concat(progressFields, courierFields, locationFields))
	require.Subset(t, c.shownFields[order.RoleDispatcher], progressFields)
}

// visitScalars calls visit with the field name and the unquoted text of each scalar in value.
func visitScalars(
	t *testing.T, name string, schema *openapi3.SchemaRef, value jsontext.Value, visit func(field, value string),
) {
	switch value.Kind() {
	case '{':
		var members map[string]jsontext.Value
		require.NoError(t, json.Unmarshal(value, &members))
		for property, member := range members {
			if valueSchema := schema.Value.AdditionalProperties.Schema; valueSchema != nil {
				visitScalars(t, name, valueSchema, member, visit)
				continue
			}
			require.Contains(t, schema.Value.Properties, property, "a field of %s is not in the OpenAPI file", name)
			visitScalars(t, getFieldName(name, schema, property), schema.Value.Properties[property], member, visit)
		}
	case '[':
		var elements []jsontext.Value
		require.NoError(t, json.Unmarshal(value, &elements))
		for _, element := range elements {
			visitScalars(t, name, schema.Value.Items, element, visit)
		}
	default:
		visit(name, strings.Trim(string(value), `"`))
	}
}

// getFieldName returns the name of a property of object. An object without a schema name takes that of its own field.
func getFieldName(objectField string, object *openapi3.SchemaRef, property string) string {
	if object.Ref != "" {
		objectField = path.Base(object.Ref)
	}
	return objectField + "." + property
}

// loadOperations returns the operations of the OpenAPI file of service, by method and path.
func loadOperations(t *testing.T, service auth.Service) map[string]*openapi3.Operation {
	spec, err := openapi.LoadSpec(t.Context(), string(service)+".yaml")
	require.NoError(t, err)
	operations := map[string]*openapi3.Operation{}
	for routePath, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			operations[method+" "+routePath] = operation
		}
	}
	return operations
}

// getResponseSchema returns the schema of the successful response of operation, or nil if it has no body.
func getResponseSchema(operation *openapi3.Operation) *openapi3.SchemaRef {
	for _, status := range slices.Sorted(maps.Keys(operation.Responses.Map())) {
		if content := operation.Responses.Value(status).Value.Content.Get("application/json"); content != nil {
			return content.Schema
		}
	}
	return nil
}
