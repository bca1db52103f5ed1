package orderstore

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"math/rand"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"testing/quick"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
)

// listDeclaredEventTypes returns the value of each constant of type EventType in the source of package order.
func listDeclaredEventTypes(t *testing.T) (eventTypes []order.EventType) {
	t.Helper()
	paths, err := filepath.Glob("../order/*.go")
	require.NoError(t, err)
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			spec, isValueSpec := node.(*ast.ValueSpec)
			if !isValueSpec || len(spec.Values) == 0 {
				continue
			}
			if typeName, isIdentifier := spec.Type.(*ast.Ident); isIdentifier && typeName.Name == "EventType" {
				value, err := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
				require.NoError(t, err)
				eventTypes = append(eventTypes, order.EventType(value))
			}
		}
	}
	return eventTypes
}

func TestEventTypes_HaveCodecAudienceAndStoredSample(t *testing.T) {
	t.Parallel()
	eventTypes := listDeclaredEventTypes(t)
	require.ElementsMatch(t, eventTypes, slices.Collect(maps.Keys(eventCodecs)), "each event type needs a codec")
	for _, eventType := range eventTypes {
		require.NotZero(t, eventType.GetAudience(), "eventDefinitions has no audience for %s", eventType)
		for index := range eventCodecs[eventType].decoders {
			hasSample := slices.ContainsFunc(storedSamples, func(sample storedSample) bool {
				return sample.eventType == eventType && sample.schemaVersion == index+1
			})
			require.True(t, hasSample, "storedSamples lacks schema version %d of %s", index+1, eventType)
		}
	}
}

// storedSample is a row of order_events, and the payload that it decodes to. Empty data is NULL.
type storedSample struct {
	eventType     order.EventType
	schemaVersion int
	data          string
	payload       order.EventPayload
}

// storedSamples pins the stored formats. Add samples, and never change the first three fields of one.
var storedSamples = []storedSample{
	{order.EventSubmitted, 1, "", nil},
	{order.EventPlaced, 1, "", nil},
	{order.EventFailed, 1, `{"reason":"payment_declined"}`, order.FailedPayload{Reason: order.PaymentDeclined}},
	{order.EventAccepted, 1, "", order.AcceptedPayload{}},
	{order.EventAccepted, 1, `{"prep_minutes":15}`, order.AcceptedPayload{PrepMinutes: 15}},
	{order.EventReady, 1, "", nil},
	{order.EventDispatched, 1, "", nil},
	{order.EventCompleted, 1, "", order.CompletedPayload{SelfIssue: order.SelfIssueByCashAmount}},
	{order.EventCompleted, 1, `{"self_issue":true}`, order.CompletedPayload{SelfIssue: order.SelfIssueRequired}},
	{order.EventCompleted, 1, `{"self_issue":false}`, order.CompletedPayload{SelfIssue: order.SelfIssueNotRequired}},
	{order.EventCompleted, 2, "", order.CompletedPayload{SelfIssue: order.SelfIssueNotRequired}},
	{order.EventCompleted, 2, `{"self_issue":"required"}`, order.CompletedPayload{SelfIssue: order.SelfIssueRequired}},
	{
		order.EventRefunded, 1,
		`{"reason":"other","refund":{"split":{"gateway":1,"on_delivery":2,"points":3},"manual":true,
			"lines":[{"index":0,"quantity":4}],"coupon_share":5,"key_digest":"a","request_digest":"b"}}`,
		order.RefundedPayload{Reason: order.Other, Refund: order.Refund{
			Split: order.Split{Gateway: 1, OnDelivery: 2, Points: 3}, Manual: true,
			RefundedParts: order.RefundedParts{Lines: []order.RefundedLine{{Index: 0, Quantity: 4}}}, CouponShare: 5,
			RequestDigests: order.RequestDigests{KeyDigest: "a", RequestDigest: "b"},
		}},
	},
	{
		order.EventRefunded, 1,
		`{"reason":"other","refund":{"split":{"gateway":0,"on_delivery":0,"points":0,"external":3},
			"delivery_fee":true,"fees":[1],"tax_free":2,"discount_share":4}}`,
		order.RefundedPayload{Reason: order.Other, Refund: order.Refund{
			Split: order.Split{External: 3}, TaxFree: 2, DiscountShare: 4,
			RefundedParts: order.RefundedParts{DeliveryFee: true, FeeIndexes: []int{1}},
		}},
	},
	{
		order.EventSubstituted, 1,
		`{"replaced":{"index":1,"quantity":2},"tax_free_change":-3,"key_digest":"a","request_digest":"b",
			"line":{"menu_id":"m","name":"n","unit_price":4,"quantity":5,"tax_free":true,
			"options":[{"id":"o","name":"p","price":-1,"group":"g","quantity":2}]},
			"refund":{"split":{"gateway":6,"on_delivery":0,"points":0}}}`,
		order.SubstitutedPayload{
			Refund: &order.Refund{Split: order.Split{Gateway: 6}},
			Substitution: order.Substitution{
				Replaced: order.RefundedLine{Index: 1, Quantity: 2}, TaxFreeChange: -3,
				RequestDigests: order.RequestDigests{KeyDigest: "a", RequestDigest: "b"},
				Line: order.Line{
					MenuID: "m", Name: "n", UnitPrice: 4, Quantity: 5, IsTaxFree: true,
					Options: []order.Option{{ID: "o", Name: "p", Price: -1, Group: "g", Quantity: 2}},
				},
			},
		},
	},
	{order.EventScheduled, 1, "", nil},
	{order.EventRevised, 1, "", nil},
	{order.EventDelayed, 1, `{"prep_minutes":35}`, order.DelayedPayload{PrepMinutes: 35}},
	{order.EventCourierAssigned, 1, `{"courier_id":"r"}`, order.CourierAssignedPayload{CourierID: "r"}},
	{order.EventDeliveryFailed, 1, `{"reason":"other"}`, order.DeliveryFailedPayload{Reason: order.Other}},
	{order.EventCancellationRequested, 1, `{"reason":"other"}`, order.CancellationRequestedPayload{Reason: "other"}},
	{order.EventCancellationApproved, 1, "", nil},
	{order.EventCancellationRejected, 1, "", nil},
	{order.EventCancellationExpired, 1, "", nil},
	{
		order.EventPaymentCharged, 1, `{"amount":1,"refunds_only_in_full":true}`,
		order.PaymentChargedPayload{Amount: 1, RefundsOnlyInFull: true},
	},
	{order.EventReceiptIssued, 1, `{"amount":2,"tax_free":1}`, order.ReceiptEntryPayload{Amount: 2, TaxFree: 1}},
	{order.EventCancelled, 1, `{"reason":"sold_out"}`, order.CancelledPayload{Reason: order.SoldOut}},
	{
		order.EventCancelled, 1,
		`{"reason":"sold_out","refund":{"split":{"gateway":0,"on_delivery":0,"points":0},"coupon":true}}`,
		order.CancelledPayload{Reason: order.SoldOut, Refund: &order.Refund{Coupon: true}},
	},
	{order.EventBenefitsHeld, 1, `{"amount":1}`, order.BenefitsHeldPayload{Amount: 1}},
	{order.EventBenefitsCommitted, 1, `{"amount":1}`, order.BenefitsCommittedPayload{Amount: 1}},
	{
		order.EventBenefitsReleased, 1, `{"amount":1,"coupon":true}`,
		order.BenefitsReleasedPayload{Amount: 1, IncludesCoupon: true},
	},
	{
		order.EventBenefitsReturned, 1, `{"amount":1,"coupon":true}`,
		order.BenefitsReturnedPayload{Amount: 1, IncludesCoupon: true},
	},
	{
		order.EventPaymentCharged, 1, `{"amount":1,"receipt_key":"r","method":"bank_transfer"}`,
		order.PaymentChargedPayload{Amount: 1, ReceiptKey: "r", Method: order.BankTransfer},
	},
	{
		order.EventPaymentReturned, 1, `{"amount":2,"outside_gateway":1}`,
		order.PaymentReturnedPayload{Amount: 2, OutsideGateway: 1},
	},
	{order.EventVirtualAccountOpened, 1, `{"amount":1}`, order.VirtualAccountOpenedPayload{Amount: 1}},
	{order.EventVirtualAccountClosed, 1, `{"amount":1}`, order.VirtualAccountClosedPayload{Amount: 1}},
	{
		order.EventReceiptIssued, 1, `{"amount":11,"vat":1,"receipt_key":"r"}`,
		order.ReceiptEntryPayload{Amount: 11, VAT: 1, Key: "r"},
	},
	{
		order.EventReceiptCancelled, 1, `{"amount":-11,"vat":-1,"receipt_key":"r"}`,
		order.ReceiptEntryPayload{Amount: -11, VAT: -1, Key: "r"},
	},
	{
		order.EventReceiptFailed, 1, `{"amount":1,"receipt_key":"r","refusal":{"provider":"receipts","code":"X"}}`,
		order.ReceiptFailedPayload{
			Amount: 1, Key: "r", Rejection: order.Rejection{Provider: order.ProviderReceipts, Code: "X"},
		},
	},
	{
		order.EventProviderRejected, 1, `{"amount":1,"refusal":{"provider":"payments","code":"X"}}`,
		order.ProviderRejectedPayload{
			Amount: 1, Rejection: order.Rejection{Provider: order.ProviderPayments, Code: "X"},
		},
	},
	{order.EventShopNotified, 1, "", nil},
	{
		order.EventRefundSettled, 1, `{"amount":1,"refund_index":2}`,
		order.RefundSettledPayload{Amount: 1, RefundIndex: 2},
	},
	{
		order.EventWorkResolved, 1, `{"amount":1,"provider":"benefits"}`,
		order.WorkResolvedPayload{Amount: 1, Provider: order.ProviderBenefits},
	},
	{order.EventErased, 1, "", nil},
}

func TestEventCodec_KeepsStoredFormats(t *testing.T) {
	t.Parallel()
	for _, sample := range storedSamples {
		payload, err := decodePayload(sample.eventType, sample.schemaVersion, []byte(sample.data))
		require.NoError(t, err, sample.eventType)
		require.Equal(t, sample.payload, payload, sample.eventType)

		schemaVersion, data := encodePayload(sample.eventType, payload)
		if schemaVersion != sample.schemaVersion {
			continue
		}
		require.Equal(t, sample.data != "", data.Valid, sample.eventType)
		if data.Valid {
			require.JSONEq(t, sample.data, data.String, sample.eventType)
		}
	}
}

// generatePayload returns a value of payloadType in which each field is zero or random.
func generatePayload(t *testing.T, payloadType reflect.Type, random *rand.Rand) order.EventPayload {
	t.Helper()
	if payloadType == nil {
		return nil
	}
	value, isGenerated := quick.Value(payloadType, random)
	require.True(t, isGenerated, payloadType)
	clearRandomFields(value, random)
	return value.Interface().(order.EventPayload)
}

// clearRandomFields zeroes a quarter of the fields of value, recursively. It also sets empty slices to nil, because
// the stored format does not distinguish the two.
func clearRandomFields(value reflect.Value, random *rand.Rand) {
	value = reflect.Indirect(value)
	if value.Kind() != reflect.Struct {
		return
	}
	for index := range value.NumField() {
		field := value.Field(index)
		isStored := value.Type().Field(index).Tag.Get("json") != "-"
		if !isStored || random.Intn(4) == 0 || field.Kind() == reflect.Slice && field.Len() == 0 {
			field.SetZero()
		}
		clearRandomFields(field, random)
	}
}

func TestEventCodec_RoundTripsRandomPayloads(t *testing.T) {
	t.Parallel()
	for eventType, codec := range eventCodecs {
		random := rand.New(rand.NewSource(20270104))
		for range 200 {
			expected := generatePayload(t, codec.payloadType, random)
			schemaVersion, data := encodePayload(eventType, expected)
			actual, err := decodePayload(eventType, schemaVersion, []byte(data.String))
			require.NoError(t, err, eventType)
			require.Equal(t, expected, actual, eventType)
		}
	}
}

func TestDecodePayload_RejectsInvalidRowsAsNotRetryable(t *testing.T) {
	t.Parallel()
	requireInvalid := func(eventType order.EventType, schemaVersion int, data string) {
		_, err := decodePayload(eventType, schemaVersion, []byte(data))
		require.Error(t, err, "%s %s", eventType, data)
		require.NotErrorIs(t, err, order.ErrUnsupportedSchema)
	}
	for _, sample := range storedSamples {
		requireInvalid(sample.eventType, sample.schemaVersion, `{"unknown":1}`)
		requireInvalid(sample.eventType, sample.schemaVersion, `[]`)
		requireInvalid(sample.eventType, 0, sample.data)
	}
	requireInvalid(order.EventRefunded, 1, `{"refund":{"split":{"unknown":1}}}`)
	requireInvalid(order.EventFailed, 1, `{"prep_minutes":15}`)
}

func TestDecodePayload_RejectsUnknownTypeAndNewerVersionAsUnsupported(t *testing.T) {
	t.Parallel()
	_, err := decodePayload("order.unknown", 1, nil)
	require.ErrorIs(t, err, order.ErrUnsupportedSchema)
	for eventType, codec := range eventCodecs {
		_, err := decodePayload(eventType, len(codec.decoders)+1, nil)
		require.ErrorIs(t, err, order.ErrUnsupportedSchema, eventType)
	}
}

func TestEncodePayload_PanicsOnUnregisteredPayloadType(t *testing.T) {
	t.Parallel()
	require.Panics(t, func() { encodePayload("order.unknown", nil) })
	require.Panics(t, func() { encodePayload(order.EventAccepted, nil) })
	require.Panics(t, func() { encodePayload(order.EventPlaced, order.AcceptedPayload{}) })
	require.Panics(t, func() { encodePayload(order.EventFailed, order.CancelledPayload{}) })
}

func TestStore_RejectsUnsupportedSchemaAsNotCorrupt(t *testing.T) {
	t.Parallel()
	s := openStore(t, createMigratedShards(t, 1))
	for _, statement := range []string{
		"UPDATE order_events SET schema_version = 2",
		"UPDATE order_events SET type = 'order.unknown'",
		"UPDATE orders SET snapshot_version = snapshot_version + 1",
		// A later release may also store other columns in a form that this one cannot decode.
		"UPDATE orders JOIN order_events USING (number) SET schema_version = 2, event_notes = '{}'",
	} {
		number := createOrder(t, s, statement).Number
		runSQL(t, s, statement+" WHERE number = ?", int64(number))
		_, getErr := s.Get(t.Context(), number)
		_, updateErr := s.Update(t.Context(), number, acceptOrder)
		_, pageErr := s.ReadNumbers(t.Context(), s.cluster.ListShards()[0], []order.Number{number})
		for _, err := range []error{getErr, updateErr, pageErr} {
			require.ErrorIs(t, err, order.ErrUnsupportedSchema, statement)
			require.NotErrorIs(t, err, order.ErrCorrupt, statement)
		}
	}
}
