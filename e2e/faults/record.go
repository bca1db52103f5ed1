package faults

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jumun/jumun/internal/dev/sandbox"
)

// record holds the clients' requests and results for one order.
type record struct {
	Number string
	Terms  orderTerms
	Calls  []call
	// DashboardTotal is the refunded total that the dashboard refunds imply: the last one's amount plus all that
	// had been refunded before it. It is zero if there was none.
	DashboardTotal int64
}

// orderTerms are the parts of the create request that the checks need. Amounts are in won.
type orderTerms struct {
	Customer                                      string
	Gateway, OnDelivery, External, Points, Coupon int64
	Prices                                        netPrices
	LineCount                                     int
	// ReleaseAt is zero unless the order is scheduled.
	ReleaseAt time.Time
	// PaymentKey and GatewayOrderID are empty without a gateway payment.
	PaymentKey, GatewayOrderID string
	Scenario                   paymentScenario
	// IsTransfer and IsCash mark the gateway's part and the part paid on delivery as eligible for a cash receipt.
	IsTransfer, IsCash bool
	IsReceiptRequested bool
	IsPickup           bool
	// FailureReasons are those with which the order may fail.
	FailureReasons []string
}

func (t orderTerms) getTotal() int64 { return t.Gateway + t.OnDelivery + t.External + t.Points }
func (t orderTerms) isPrepaid() bool { return t.Gateway+t.Points+t.Coupon > 0 }

// isUnrefundable reports whether the gateway rejects every refund of the payment.
func (t orderTerms) isUnrefundable() bool {
	return strings.HasPrefix(t.PaymentKey, sandbox.PrefixNoRefund)
}

// call is a request with its result. Start and End are nanoseconds on one monotonic clock.
type call struct {
	Request    request
	Result     callResult
	Start, End int64
}

// A request's Action is its target status, or one of these constants.
const (
	create = "create"
	read   = "read"
	refund = "refunded"
	settle = "refund_settled"

	revised               = "revised"
	substituted           = "substituted"
	delayed               = "delayed"
	assigned              = "courier_assigned"
	deliveryFailed        = "delivery_failed"
	cancellationRequested = "cancellation_requested"
	cancellationApproved  = "cancellation_approved"
	cancellationRejected  = "cancellation_rejected"
)

type request struct {
	Action, Role string
	// Key identifies the refund within its order, and determines the idempotency key.
	Key       uint8
	Amount    int64
	IfVersion int
	// Parts are what a refund without an Amount returns.
	Parts partSet
	// PrepMinutes belongs to an acceptance or a delay, and RefundIndex to the settlement of a refund.
	PrepMinutes, RefundIndex int
	// NoteIndex identifies the note of a revision. The order's original note has the index 0.
	NoteIndex int
	CourierID string
}

func (r request) getSuccessCode() int {
	if r.Action == create || r.Action == refund {
		return http.StatusCreated
	}
	return http.StatusOK
}

// callResult is the outcome of a request. It is the zero value after a 503 or without a response: the request may then
// take effect at any later time, or never.
type callResult struct {
	Code     int
	Version  int
	Replayed bool
	// Status is empty unless the response contains the order. Refunded is valid only if Status is set.
	Status   string
	Refunded int64
}

// recordFile stores records on disk, so that memory use does not grow with the length of a run.
type recordFile struct {
	mu      sync.Mutex
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
}

func newRecordFile(file *os.File) *recordFile {
	buffer := bufio.NewWriter(file)
	return &recordFile{file: file, buffer: buffer, encoder: gob.NewEncoder(buffer)}
}

func (f *recordFile) addRecord(r record) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.encoder.Encode(r)
}

// readBatches calls visit with all records, in batches of up to batchSize. addRecord must not be called afterwards.
func (f *recordFile) readBatches(batchSize int, visit func([]record)) error {
	if err := f.buffer.Flush(); err != nil {
		return err
	}
	if _, err := f.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	var batch []record
	for decoder := gob.NewDecoder(f.file); ; {
		var r record
		err := decoder.Decode(&r)
		if err == nil {
			batch = append(batch, r)
		} else if !errors.Is(err, io.EOF) {
			return err
		}
		if len(batch) == batchSize || err != nil && len(batch) > 0 {
			visit(batch)
			batch = nil
		}
		if err != nil {
			return nil
		}
	}
}
