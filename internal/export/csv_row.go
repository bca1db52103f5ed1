package export

import (
	"strconv"
	"strings"
	"time"

	"github.com/jumun/jumun/internal/order"
)

// csvRow is the source of the cells of one record.
type csvRow struct {
	*order.Order
	zone     *time.Location
	bookings []order.Booking
	// sale is zero if bookings has none. laterRefunds is the sum of the other bookings.
	sale         order.Booking
	laterRefunds order.Won
}

func newCSVRow(o *order.Order, bookings []order.Booking, zone *time.Location) *csvRow {
	row := &csvRow{Order: o, zone: zone, bookings: bookings}
	for _, booking := range bookings {
		if booking.IsRefund {
			row.laterRefunds += booking.GetAmount()
		} else {
			row.sale = booking
		}
	}
	return row
}

// computeNet returns the sale less the later refunds for method.
func (r *csvRow) computeNet(method order.Method) (net order.Won) {
	for _, booking := range r.bookings {
		for _, part := range booking.Amounts {
			if part.Method == method && booking.IsRefund {
				net -= part.Amount
			} else if part.Method == method {
				net += part.Amount
			}
		}
	}
	return net
}

// formatTime returns t in the business zone, in a layout that spreadsheets parse.
func (r *csvRow) formatTime(t time.Time) string { return t.In(r.zone).Format(time.DateTime) }

// formatBookingDates returns the dates of the refund bookings, or else that of the sale, separated by spaces.
func (r *csvRow) formatBookingDates(isRefund bool) string {
	var dates []string
	for _, booking := range r.bookings {
		if booking.IsRefund == isRefund {
			dates = append(dates, booking.GetDate(r.zone).String())
		}
	}
	return strings.Join(dates, " ")
}

func (r *csvRow) formatItems() string {
	var items []string
	for _, line := range r.ListLines() {
		items = append(items, line.Name+" × "+strconv.Itoa(line.Quantity))
	}
	return strings.Join(items, ", ")
}

func (r *csvRow) formatPaymentMethods() string {
	var methods []string
	for _, payment := range r.Payments {
		methods = append(methods, string(payment.Method))
	}
	return strings.Join(methods, " ")
}

func (r *csvRow) formatLocation() string {
	location := r.Fulfillment.Location
	if location == nil {
		return ""
	}
	return strconv.FormatFloat(location.Latitude, 'f', -1, 64) + ", " +
		strconv.FormatFloat(location.Longitude, 'f', -1, 64)
}

func (r *csvRow) getReceiptIdentity() string {
	if r.CashReceipt == nil {
		return ""
	}
	return r.CashReceipt.Identity.Number
}

func (r *csvRow) formatMetadata() string {
	var pairs []string
	for _, entry := range r.Metadata {
		pairs = append(pairs, entry.Key+": "+entry.Value)
	}
	return strings.Join(pairs, "\n")
}
