// Package streamtest reads order streams in tests and benchmarks. It accepts only the exact lines that the server is
// documented to send.
package streamtest

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/jumun/jumun/api"
)

// Stream is the response to a request for a stream, with any status.
type Stream struct {
	*http.Response
	lines *bufio.Reader
}

// Open requests url. The caller must close the stream's Body.
func Open(ctx context.Context, url, authorization string) (*Stream, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", authorization)
	request.Close = true
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // The caller closes it.
	if err != nil {
		return nil, err
	}
	return NewStream(response), nil
}

// NewStream returns a Stream that reads the body of response.
func NewStream(response *http.Response) *Stream {
	return &Stream{response, bufio.NewReader(response.Body)}
}

// ReadData returns the data of the next event order, or nil for the event ready. It returns io.EOF at the regular end
// of the stream.
func (s *Stream) ReadData() (data []byte, err error) {
	if s.StatusCode != http.StatusOK {
		problem, _ := io.ReadAll(s.lines) // A partial body still describes the error.
		return nil, fmt.Errorf("status %d: %s", s.StatusCode, problem)
	}
	var name string
	for {
		line, err := s.lines.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		switch field, value, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte(": ")); {
		case string(field) == "event":
			name = string(value)
		case string(field) == "data":
			data = value
		case len(field) == 0 && name == "":
		case len(field) == 0 && name == "order":
			return data, nil
		case len(field) == 0 && name == "ready":
			return nil, nil
		default:
			return nil, fmt.Errorf("unexpected line %q in the event %q", line, name)
		}
	}
}

// ReadOrder is ReadData, but decodes the order.
func (s *Stream) ReadOrder() (o *api.Order, err error) {
	data, err := s.ReadData()
	if data != nil {
		err = json.Unmarshal(data, &o)
	}
	return o, err
}

// ReadOpenOrders returns the orders before the event ready.
func (s *Stream) ReadOpenOrders() (orders []api.Order, err error) {
	for {
		o, err := s.ReadOrder()
		if o == nil || err != nil {
			return orders, err
		}
		orders = append(orders, *o)
	}
}
