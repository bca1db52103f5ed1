package orderstore

import (
	"database/sql"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/jumun/jumun/internal/order"
)

// eventCodecs holds the stored format of each event type: its current payload type, and one upcaster for each earlier
// schema version, oldest first. The current schema version is therefore the number of upcasters plus one.
var eventCodecs = map[order.EventType]eventCodec{
	order.EventSubmitted:  newEmptyCodec(),
	order.EventScheduled:  newEmptyCodec(),
	order.EventPlaced:     newEmptyCodec(),
	order.EventFailed:     newCodec[order.FailedPayload](),
	order.EventAccepted:   newCodec[order.AcceptedPayload](),
	order.EventReady:      newEmptyCodec(),
	order.EventDispatched: newEmptyCodec(),
	order.EventCompleted:  newCodec[order.CompletedPayload](newUpcaster(upcastCompletedV1)),
	order.EventCancelled:  newCodec[order.CancelledPayload](),

	order.EventRefunded:              newCodec[order.RefundedPayload](),
	order.EventRevised:               newEmptyCodec(),
	order.EventSubstituted:           newCodec[order.SubstitutedPayload](),
	order.EventDelayed:               newCodec[order.DelayedPayload](),
	order.EventCourierAssigned:       newCodec[order.CourierAssignedPayload](),
	order.EventDeliveryFailed:        newCodec[order.DeliveryFailedPayload](),
	order.EventCancellationRequested: newCodec[order.CancellationRequestedPayload](),
	order.EventCancellationApproved:  newEmptyCodec(),
	order.EventCancellationRejected:  newEmptyCodec(),
	order.EventCancellationExpired:   newEmptyCodec(),

	order.EventBenefitsHeld:         newCodec[order.BenefitsHeldPayload](),
	order.EventBenefitsCommitted:    newCodec[order.BenefitsCommittedPayload](),
	order.EventBenefitsReleased:     newCodec[order.BenefitsReleasedPayload](),
	order.EventBenefitsReturned:     newCodec[order.BenefitsReturnedPayload](),
	order.EventPaymentCharged:       newCodec[order.PaymentChargedPayload](),
	order.EventPaymentReturned:      newCodec[order.PaymentReturnedPayload](),
	order.EventVirtualAccountOpened: newCodec[order.VirtualAccountOpenedPayload](),
	order.EventVirtualAccountClosed: newCodec[order.VirtualAccountClosedPayload](),
	order.EventReceiptIssued:        newCodec[order.ReceiptEntryPayload](),
	order.EventReceiptCancelled:     newCodec[order.ReceiptEntryPayload](),
	order.EventReceiptFailed:        newCodec[order.ReceiptFailedPayload](),
	order.EventProviderRejected:     newCodec[order.ProviderRejectedPayload](),

	order.EventShopNotified:  newEmptyCodec(),
	order.EventRefundSettled: newCodec[order.RefundSettledPayload](),
	order.EventWorkResolved:  newCodec[order.WorkResolvedPayload](),
	order.EventErased:        newEmptyCodec(),
}

// completedPayloadV1 is schema version 1 of order.EventCompleted.
type completedPayloadV1 struct {
	SelfIssue *bool `json:"self_issue"`
}

// upcastCompletedV1 maps a missing self_issue to the rule of release 2d678cb, which recorded no decision.
func upcastCompletedV1(payload completedPayloadV1) order.CompletedPayload {
	switch {
	case payload.SelfIssue == nil:
		return order.CompletedPayload{SelfIssue: order.SelfIssueByCashAmount}
	case *payload.SelfIssue:
		return order.CompletedPayload{SelfIssue: order.SelfIssueRequired}
	default:
		return order.CompletedPayload{SelfIssue: order.SelfIssueNotRequired}
	}
}

// eventCodec converts between the payloads of one event type and the columns schema_version and data of order_events.
type eventCodec struct {
	// payloadType is nil if the event type has no payload.
	payloadType reflect.Type
	// decoders[i] decodes schema version i+1. The last is that of the current version.
	decoders []payloadDecoder
}

// payloadDecoder converts the data of one schema version, which is empty for NULL, to the current payload type.
type payloadDecoder func(data []byte) (order.EventPayload, error)

// upcaster decodes an earlier schema version to the current payload type P.
type upcaster[P order.EventPayload] payloadDecoder

// newCodec returns the codec of an event type whose current payload type is P.
func newCodec[P order.EventPayload](upcasters ...upcaster[P]) eventCodec {
	codec := eventCodec{payloadType: reflect.TypeFor[P]()}
	for _, decode := range upcasters {
		codec.decoders = append(codec.decoders, payloadDecoder(decode))
	}
	codec.decoders = append(codec.decoders, func(data []byte) (order.EventPayload, error) {
		return unmarshalStrict[P](data)
	})
	return codec
}

// newEmptyCodec returns the codec of an event type that has no payload.
func newEmptyCodec() eventCodec {
	decode := func(data []byte) (order.EventPayload, error) {
		_, err := unmarshalStrict[struct{}](data)
		return nil, err
	}
	return eventCodec{decoders: []payloadDecoder{decode}}
}

// newUpcaster returns an upcaster that decodes data as Old, and passes the result to convert.
func newUpcaster[Old any, P order.EventPayload](convert func(Old) P) upcaster[P] {
	return func(data []byte) (order.EventPayload, error) {
		oldPayload, err := unmarshalStrict[Old](data)
		return convert(oldPayload), err
	}
}

var strictDecoding = json.RejectUnknownMembers(true)

// unmarshalStrict returns the zero value for empty data, and an error if data has a field that T lacks.
func unmarshalStrict[T any](data []byte) (T, error) {
	if len(data) == 0 {
		var zero T
		return zero, nil
	}
	var value T
	err := json.Unmarshal(data, &value, strictDecoding)
	return value, err
}

// decodePayload returns the current form of a stored payload. It returns order.ErrUnsupportedSchema if eventType is
// unknown or schemaVersion is newer than this release's. Any other error means that the row is corrupt.
func decodePayload(eventType order.EventType, schemaVersion int, data []byte) (order.EventPayload, error) {
	codec, isKnown := eventCodecs[eventType]
	switch {
	case !isKnown:
		return nil, fmt.Errorf("%w: event type %q is unknown to this release", order.ErrUnsupportedSchema, eventType)
	case schemaVersion > len(codec.decoders):
		return nil, fmt.Errorf("%w version %d for event %s: this release reads up to version %d",
			order.ErrUnsupportedSchema, schemaVersion, eventType, len(codec.decoders))
	case schemaVersion < 1:
		return nil, fmt.Errorf("invalid schema version %d for event %s", schemaVersion, eventType)
	}
	payload, err := codec.decoders[schemaVersion-1](data)
	if err != nil {
		return nil, fmt.Errorf("decode schema version %d of event %s: %w", schemaVersion, eventType, err)
	}
	return payload, nil
}

// encodePayload returns the current schema version of eventType and the data of payload, which is NULL for a nil or
// zero payload. It panics if eventCodecs lacks eventType or has another payload type, since the row could not be read.
func encodePayload(eventType order.EventType, payload order.EventPayload) (schemaVersion int, data sql.NullString) {
	codec, isKnown := eventCodecs[eventType]
	if !isKnown || reflect.TypeOf(payload) != codec.payloadType {
		panic(fmt.Sprintf("eventCodecs has no entry for event %s with payload type %T", eventType, payload))
	}
	if payload == nil || reflect.ValueOf(payload).IsZero() {
		return len(codec.decoders), sql.NullString{}
	}
	return len(codec.decoders), encodeJSON(payload)
}

// encodeJSON returns the value of a JSON column. It is a string because such a column rejects bytes.
func encodeJSON[T any](value T) sql.NullString {
	text, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(fmt.Sprintf("encode %T as JSON: %v", value, err)) // The stored types have no field that can fail.
	}
	return sql.NullString{String: string(text), Valid: true}
}
