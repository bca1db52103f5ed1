// Package export writes the orders of a period as CSV or JSON Lines, in constant memory.
package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/storage"
)

// A batch of rows is written when it reaches either limit.
const (
	maxBatchOrders = 500
	maxBatchBytes  = 1 << 20
)

// Format is the encoding of an export.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
)

// Basis is the time of an order that the period applies to.
type Basis string

const (
	// ByCreation selects the orders that were created in the period, with all their bookings.
	ByCreation Basis = "creation"
	// ByBooking selects the orders that have a booking in the period, with only those bookings.
	ByBooking Basis = "booking"
)

// Config configures an export.
type Config struct {
	*storage.Storage
	// Selection's From and Until apply to the time that Basis names.
	Selection orderstore.Selection
	Basis     Basis
	Format    Format
	Output    io.Writer
	// AccessLog, unless it is nil, adds personal data to the export, and receives a record before each batch.
	AccessLog *AccessLog
	// OnProgress is called with the number of newly written orders.
	OnProgress func(orderCount int)
	// OnCorrupt is called for each order that is omitted because it cannot be loaded.
	OnCorrupt func(number order.Number, cause error)
}

// Totals counts the orders of an export.
type Totals struct{ WrittenCount, CorruptCount int }

// rowEncoder appends the encoding of an order and its bookings to buffer.
type rowEncoder interface {
	encodeRow(buffer *bytes.Buffer, o *order.Order, bookings []order.Booking) error
}

type exporter struct {
	Config
	encoder rowEncoder
	totals  Totals
	// batch holds the unwritten rows, and batchNumbers their orders.
	batch        bytes.Buffer
	batchNumbers []order.Number
}

// WriteOrders writes the selected orders to config.Output, by ascending number. The output is complete only if the
// error is nil and CorruptCount is zero. It writes nothing if a shard is down from the start.
func WriteOrders(ctx context.Context, config Config) (Totals, error) {
	e := &exporter{Config: config}
	includesPersonalData := config.AccessLog != nil
	if config.Format == CSV {
		encoder := newCSVEncoder(config.Clock.Zone, includesPersonalData)
		encoder.encodeHeader(&e.batch)
		e.encoder = encoder
	} else {
		e.encoder = jsonEncoder{zone: config.Clock.Zone, includesPersonalData: includesPersonalData}
	}
	selection := config.Selection
	if config.Basis == ByBooking {
		// An order of any age can be completed, and its number can have the date after that of its first event.
		selection.UpdatedSince = selection.From
		selection.From, selection.Until = time.Unix(0, 0), selection.Until.AddDate(0, 0, 1)
	}
	err := e.Orders.Scan(ctx, selection, func(scanned orderstore.ScannedOrder) error {
		return errors.Join(ctx.Err(), e.addOrder(scanned))
	})
	if err == nil {
		err = e.writeBatch()
	}
	return e.totals, err
}

// addOrder adds the row of scanned to the batch, and writes the batch if it is full.
func (e *exporter) addOrder(scanned orderstore.ScannedOrder) error {
	if scanned.LoadErr != nil {
		e.totals.CorruptCount++
		e.OnCorrupt(scanned.Number, scanned.LoadErr)
		return nil
	}
	bookings := scanned.Order.ListBookings()
	if e.Basis == ByBooking {
		bookings = slices.DeleteFunc(bookings, func(booking order.Booking) bool {
			return booking.At.Before(e.Selection.From) || !booking.At.Before(e.Selection.Until)
		})
		if len(bookings) == 0 {
			return nil
		}
	}
	if err := e.encoder.encodeRow(&e.batch, scanned.Order, bookings); err != nil {
		return fmt.Errorf("encode order %s: %w", scanned.Number, err)
	}
	e.batchNumbers = append(e.batchNumbers, scanned.Number)
	if len(e.batchNumbers) < maxBatchOrders && e.batch.Len() < maxBatchBytes {
		return nil
	}
	return e.writeBatch()
}

// writeBatch writes the batch to the output, after its access log record, and empties it.
func (e *exporter) writeBatch() error {
	if e.AccessLog != nil && len(e.batchNumbers) > 0 {
		if err := e.AccessLog.writeRecord(e.batchNumbers); err != nil {
			return err
		}
	}
	if _, err := e.batch.WriteTo(e.Output); err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	e.totals.WrittenCount += len(e.batchNumbers)
	e.OnProgress(len(e.batchNumbers))
	e.batchNumbers = e.batchNumbers[:0]
	return nil
}
