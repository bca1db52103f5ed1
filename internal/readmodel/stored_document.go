package readmodel

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderview"
	"github.com/jumun/jumun/internal/readmodel/document"
)

const maxDocumentBytes = 16 << 20

// storedDocument is an order's document: the fields that queries need, followed by the order. The fields of a page come
// first, because MongoDB stops reading a document once it has all projected fields.
type storedDocument struct {
	// ID is the order number, so the default index keeps orders unique.
	ID string `bson:"_id"`
	// SchemaVersion is absent for unversionedSchema.
	SchemaVersion int `bson:"schema_version,omitempty"`
	// Position is an encoded Position.
	Position []byte `bson:"position"`
	// SummaryBytes is the length of Summary or LargeSummary, of which exactly one is set.
	SummaryBytes int `bson:"summary_bytes,omitempty"`
	// Summary is the order's list entry as JSON, which is sent without being decoded.
	Summary string `bson:"summary,omitempty"`
	// LargeSummary replaces a Summary above maxInlineSummaryBytes, so that a page can omit it with a plain projection.
	LargeSummary string `bson:"large_summary,omitempty"`
	EverPlaced   bool   `bson:"ever_placed"`
	// Open is derived from the status. It is stored because MongoDB 8.0 does not use a partial index on several
	// statuses for a query on a subset of them.
	Open bool `bson:"open"`
	// Sale and LaterRefunds are the order's bookings. Both are absent unless it was completed.
	Sale         *storedBooking  `bson:"sale,omitempty"`
	LaterRefunds []storedBooking `bson:"later_refunds,omitempty"`
	Order        document.Order  `bson:",inline"`
}

// setSummary stores summary in the fields that d.SchemaVersion and its size require.
func (d *storedDocument) setSummary(summary string) {
	switch {
	case d.SchemaVersion == unversionedSchema:
		d.Summary = summary
	case len(summary) > maxInlineSummaryBytes:
		d.SummaryBytes, d.LargeSummary = len(summary), summary
	default:
		d.SummaryBytes, d.Summary = len(summary), summary
	}
}

// setBookings stores the result of order.Order.ListBookings.
func (d *storedDocument) setBookings(bookings []order.Booking) {
	d.Sale, d.LaterRefunds = nil, nil
	for _, booking := range bookings {
		if booking.IsRefund {
			d.LaterRefunds = append(d.LaterRefunds, newStoredBooking(booking))
		} else {
			d.Sale = new(newStoredBooking(booking))
		}
	}
}

type encoder struct {
	*bson.Encoder
	out bytes.Buffer
}

var encoderPool = sync.Pool{New: func() any {
	e := new(encoder)
	e.Encoder = bson.NewEncoder(bson.NewDocumentWriter(&e.out))
	e.NilSliceAsEmpty()
	return e
}}

// encodeDocument returns the document of o in the format of schemaVersion, or ErrRejected. The same version of an order
// always gives the same bytes.
func encodeDocument(o *order.Order, schemaVersion int) (bson.Raw, error) {
	content := document.BuildOrder(o)
	summary := orderview.ToOrderSummary(&content)
	summaryJSON, err := json.Marshal(&summary)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRejected, err)
	}

	stored := &storedDocument{
		ID: content.Number, SchemaVersion: schemaVersion,
		Position:   newPosition(content.CreatedAt, o.Number).toBytes(),
		EverPlaced: o.HasEvent(order.EventPlaced), Open: !o.Status.HasEnded(), Order: content,
	}
	stored.setSummary(string(summaryJSON))
	if schemaVersion >= bookingSchema {
		stored.setBookings(o.ListBookings())
	}
	return stored.encodeBSON()
}

// encodeBSON returns d as BSON, or ErrRejected.
func (d *storedDocument) encodeBSON() (bson.Raw, error) {
	e, _ := encoderPool.Get().(*encoder)
	e.out.Reset()
	if err := e.Encode(d); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRejected, err)
	}
	defer encoderPool.Put(e) // An encoder that failed is in mid-document, and is not reused.
	if e.out.Len() > maxDocumentBytes {
		return nil, fmt.Errorf("%w: its %d bytes exceed the limit of %d", ErrRejected, e.out.Len(), maxDocumentBytes)
	}
	return bytes.Clone(e.out.Bytes()), nil
}

// decodeDocument returns order.ErrUnsupportedSchema for a newer schema version, and an error for corrupt fields.
func decodeDocument(raw bson.Raw) (*storedDocument, error) {
	if err := checkSchema(raw); err != nil {
		return nil, err
	}
	stored := new(storedDocument)
	if err := bson.Unmarshal(raw, stored); err != nil {
		return nil, newCorruptError(raw)
	}
	return stored, nil
}
