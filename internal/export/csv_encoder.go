package export

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/jumun/jumun/internal/order"
)

// byteOrderMark makes Excel decode the file as UTF-8 instead of the system's code page.
const byteOrderMark = "\uFEFF"

// csvEncoder encodes each order as one RFC 4180 record. It does not use encoding/csv, whose CRLF mode drops carriage
// returns inside a cell and so could join the characters that escapeText has examined separately.
type csvEncoder struct {
	zone    *time.Location
	columns []csvColumn
}

func newCSVEncoder(zone *time.Location, includesPersonalData bool) csvEncoder {
	if includesPersonalData {
		return csvEncoder{zone, slices.Concat(anonymousColumns, personalColumns)}
	}
	return csvEncoder{zone, anonymousColumns}
}

func (e csvEncoder) encodeHeader(buffer *bytes.Buffer) {
	buffer.WriteString(byteOrderMark)
	e.encodeRecord(buffer, func(column csvColumn) string { return column.name })
}

func (e csvEncoder) encodeRow(buffer *bytes.Buffer, o *order.Order, bookings []order.Booking) error {
	row := newCSVRow(o, bookings, e.zone)
	e.encodeRecord(buffer, func(column csvColumn) string { return column.formatCell(row) })
	return nil
}

func (e csvEncoder) encodeRecord(buffer *bytes.Buffer, formatCell func(csvColumn) string) {
	for i, column := range e.columns {
		if i > 0 {
			buffer.WriteByte(',')
		}
		cell := formatCell(column)
		if strings.ContainsAny(cell, "\",;\t\r\n") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		buffer.WriteString(cell)
	}
	buffer.WriteString("\r\n")
}
