package order

import "slices"

// EventNote is free text that belongs to the event at Version: the note of a refund, of a substitute line or of
// resolved work. It counts as personal data, and is stored outside the history.
type EventNote struct {
	Version int    `json:"version"`
	Text    string `json:"text"`
}

// GetEventNote returns the note of the event at version, or "" if it has none.
func (o *Order) GetEventNote(version int) string {
	for _, note := range o.EventNotes {
		if note.Version == version {
			return note.Text
		}
	}
	return ""
}

// addEventNote attaches text, unless it is empty, to the last event.
func (o *Order) addEventNote(text string) {
	if text != "" {
		o.EventNotes = append(slices.Clip(o.EventNotes), EventNote{o.Version, text})
	}
}
