package queue

import (
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/jumun/jumun/internal/order"
)

// message is the body of an SQS message. Readers ignore unknown fields.
type message struct {
	Events []order.EventRef `json:"events"`
}

func encodeMessage(events []order.EventRef) (string, error) {
	body, err := json.Marshal(message{events})
	return string(body), err
}

func decodeMessage(body string) ([]order.EventRef, error) {
	var m message
	if err := json.Unmarshal([]byte(body), &m); err != nil {
		return nil, err
	}
	if len(m.Events) == 0 {
		return nil, errors.New("message has no events")
	}
	for _, event := range m.Events {
		if event.Number == 0 || event.Version < 1 || event.Type == "" {
			return nil, errors.New("message has an event without a number, version or type")
		}
	}
	return m.Events, nil
}
