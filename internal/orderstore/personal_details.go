package orderstore

import (
	"database/sql/driver"

	"github.com/jumun/jumun/internal/order"
)

// personalDetails is the stored format of orders.personal_details: the personal data that has no column of its own.
type personalDetails struct {
	Metadata  []storedMetadataEntry `json:"metadata,omitzero"`
	LineNotes []storedLineNote      `json:"line_notes,omitzero"`
}

type storedMetadataEntry struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

type storedLineNote struct {
	LineIndex int    `json:"line_index"`
	Text      string `json:"text"`
}

// encodePersonalDetails returns the value of orders.personal_details, which is NULL if it would be empty.
func encodePersonalDetails(details *order.Details) driver.Value {
	var stored personalDetails
	for _, entry := range details.Metadata {
		stored.Metadata = append(stored.Metadata, storedMetadataEntry(entry))
	}
	for i, line := range details.Lines {
		if line.Note != "" {
			stored.LineNotes = append(stored.LineNotes, storedLineNote{i, line.Note})
		}
	}
	if stored.Metadata == nil && stored.LineNotes == nil {
		return nil
	}
	return encodeJSON(stored).String
}

// copyTo sets the metadata of details, and the notes of its lines.
func (p personalDetails) copyTo(details *order.Details) {
	for _, entry := range p.Metadata {
		details.Metadata = append(details.Metadata, order.MetadataEntry(entry))
	}
	for _, note := range p.LineNotes {
		details.Lines[note.LineIndex].Note = note.Text
	}
}
