package faults

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/hex"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

// sqsFaultMode selects how sqsFaultProxy handles SendMessageBatch requests.
type sqsFaultMode int

const (
	sqsHealthy sqsFaultMode = iota
	// sqsDuplicate delivers each batch immediately, and again when the fault ends.
	sqsDuplicate
	// sqsReorder acknowledges batches, and delivers them in reverse order when the fault ends.
	sqsReorder
	// sqsDrop acknowledges batches and discards them.
	sqsDrop
	// sqsPartialFailure responds with a 200 that lists the first entry as failed, unless that entry is a retry.
	sqsPartialFailure
	// sqsUnavailable responds with 503 to every request, whatever its action.
	sqsUnavailable
)

// sqsFaultProxy is an HTTP proxy that injects faults into requests to SQS.
type sqsFaultProxy struct {
	address string
	sqs     *httputil.ReverseProxy

	mu             sync.Mutex
	mode           sqsFaultMode
	delayedSends   []func()
	rejectedBodies map[string]bool // Keyed by message body.
	stats          sqsFaultStats
}

type sqsFaultStats struct {
	// batchCount counts the affected batches, and partialBatchCount those that were partly rejected and partly
	// delivered.
	batchCount, partialBatchCount int
	// unsentCount counts the rejected entries that have not been retried.
	unsentCount int
}

type sendRequest struct {
	QueueURL string `json:"QueueUrl"`
	Entries  []sendEntry
}

type sendEntry struct {
	ID          string `json:"Id"`
	MessageBody string
}

type sendResponse struct{ Successful, Failed []entryResult }

type entryResult struct {
	ID               string `json:"Id"`
	MD5OfMessageBody string `json:",omitempty"`
	Code             string `json:",omitempty"`
}

func newSQSFaultProxy(t testing.TB, endpoint string) *sqsFaultProxy {
	t.Helper()
	target, err := url.Parse(endpoint)
	require.NoError(t, err)
	transport := &http.Transport{MaxIdleConnsPerHost: 32}
	p := &sqsFaultProxy{rejectedBodies: map[string]bool{}, sqs: &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0),
	}}
	server := httptest.NewServer(p)
	t.Cleanup(transport.CloseIdleConnections)
	t.Cleanup(server.Close)
	p.address = server.Listener.Addr().String()
	return p
}

// setMode applies mode and resets the statistics. restore ends the fault and delivers the delayed batches.
func (p *sqsFaultProxy) setMode(mode sqsFaultMode) (restore func() error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mode, p.stats = mode, sqsFaultStats{}
	clear(p.rejectedBodies)
	return func() error {
		p.mu.Lock()
		held := p.delayedSends
		p.mode, p.delayedSends = sqsHealthy, nil
		p.mu.Unlock()
		for _, deliver := range slices.Backward(held) {
			deliver()
		}
		return nil
	}
}

// getStats returns the statistics since the last call of setMode.
func (p *sqsFaultProxy) getStats() sqsFaultStats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stats
}

func (p *sqsFaultProxy) isUnavailable() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.mode == sqsUnavailable
}

func (p *sqsFaultProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if p.isUnavailable() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if r.Header.Get("X-Amz-Target") != "AmazonSQS.SendMessageBatch" {
		p.sqs.ServeHTTP(w, r)
		return
	}
	var batch sendRequest
	if err := json.UnmarshalRead(r.Body, &batch); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// The copy outlives the request.
	template := r.Clone(context.Background())
	send := func(w http.ResponseWriter, entries []sendEntry) {
		// Values that were decoded from JSON always encode.
		body, _ := json.Marshal(sendRequest{batch.QueueURL, entries})
		request := template.Clone(template.Context())
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		p.sqs.ServeHTTP(w, request)
	}

	var response sendResponse
	acknowledged := batch.Entries
	switch p.selectMode(batch.Entries, func() { send(httptest.NewRecorder(), batch.Entries) }) {
	case sqsHealthy, sqsDuplicate:
		send(w, acknowledged)
		return
	case sqsPartialFailure:
		response.Failed, acknowledged = []entryResult{{ID: acknowledged[0].ID, Code: "InternalError"}}, acknowledged[1:]
		if len(acknowledged) > 0 {
			send(httptest.NewRecorder(), acknowledged)
		}
	case sqsReorder, sqsDrop, sqsUnavailable:
	}
	for _, entry := range acknowledged {
		sum := md5.Sum([]byte(entry.MessageBody))
		response.Successful = append(response.Successful,
			entryResult{ID: entry.ID, MD5OfMessageBody: hex.EncodeToString(sum[:])})
	}
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	_ = json.MarshalWrite(w, response) // The sender may have been killed.
}

// selectMode returns the mode for a batch of entries and updates the statistics. It keeps deliverLater if the mode
// delivers the batch when the fault ends.
func (p *sqsFaultProxy) selectMode(entries []sendEntry, deliverLater func()) sqsFaultMode {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch first := entries[0].MessageBody; {
	case p.rejectedBodies[first]:
		delete(p.rejectedBodies, first)
		p.stats.unsentCount--
		return sqsHealthy
	case p.mode == sqsHealthy:
		return sqsHealthy
	case p.mode == sqsPartialFailure:
		p.rejectedBodies[first] = true
		p.stats.unsentCount++
		p.stats.partialBatchCount += min(1, len(entries)-1)
	case p.mode != sqsDrop:
		p.delayedSends = append(p.delayedSends, deliverLater)
	}
	p.stats.batchCount++
	return p.mode
}
