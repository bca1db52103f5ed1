package order

// The terms of EstimateBytes. The migration that adds orders.size_bytes uses the same values.
const (
	baseBytes  = 512
	rowBytes   = 48
	eventBytes = 128
)

// EstimateBytes returns the approximate memory of the order: its text, and a fixed amount for each element of its
// lists. It therefore also bounds the number of rows.
func (o *Order) EstimateBytes() int {
	byteCount := baseBytes + eventBytes*len(o.History)
	for _, line := range o.ListLines() {
		byteCount += line.estimateBytes()
	}
	for _, fee := range o.Fees {
		byteCount += rowBytes + len(fee.Name)
	}
	for _, discount := range o.Discounts {
		byteCount += rowBytes + len(discount.Name)
	}
	for _, entry := range o.Metadata {
		byteCount += rowBytes + len(entry.Key) + len(entry.Value)
	}
	for _, note := range o.EventNotes {
		byteCount += len(note.Text)
	}
	for _, refund := range o.Refunds {
		byteCount += rowBytes * len(refund.Lines)
	}
	return byteCount
}

func (l Line) estimateBytes() int {
	byteCount := rowBytes + len(l.MenuID) + len(l.Name) + len(l.Note)
	for _, option := range l.Options {
		byteCount += rowBytes + len(option.ID) + len(option.Name) + len(option.Group)
	}
	return byteCount
}
