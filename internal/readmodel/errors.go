package readmodel

import (
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/internal/order"
)

var (
	// ErrUnavailable wraps every error of the driver or the server, except for ErrRejected. The caller may retry.
	ErrUnavailable = fmt.Errorf("MongoDB (ORDER_MONGO_URI) is %w", order.ErrUnavailable)
	// ErrRejected means that a document cannot be encoded, or that MongoDB will reject every attempt to store it.
	ErrRejected = errors.New("MongoDB rejects the document")
)

// wrapMongoError wraps err with operation and ErrUnavailable. It returns nil if err is nil.
func wrapMongoError(operation string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w: %w", operation, ErrUnavailable, err)
}

// newCorruptError returns the error for a stored document that cannot be decoded.
func newCorruptError(raw bson.Raw) error {
	return fmt.Errorf("document %s is corrupt: run `orderctl audit --repair`", raw.Lookup("_id"))
}
