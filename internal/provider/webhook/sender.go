// Package webhook sends notifications in batches, signed as Standard Webhooks. See api/providers.yaml.
package webhook

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/jumun/jumun/api/providerapi"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/provider"
)

// The values of a Notification's To.
const (
	ToCustomer = "customer"
	ToShop     = "shop"
)

// BatchType is the type of every payload.
const BatchType = "notifications"

// minKeyLength is the base64 length of 24 bytes, the shortest secret that the standard allows.
const minKeyLength = 32

// Notification is one message. Receivers deduplicate by its ID, so a retry must keep it.
type Notification = providerapi.Notification

// Sender posts batches to the configured URL.
type Sender struct{ *provider.Client }

// NewSigner parses a whsec_ secret, for signing or verifying. Its error does not quote key.
func NewSigner(key config.Secret) (*standardwebhooks.Webhook, error) {
	signer, err := standardwebhooks.NewWebhook(string(key))
	if err != nil || len(strings.TrimPrefix(string(key), "whsec_")) < minKeyLength {
		return nil, errors.New("ORDER_NOTIFICATIONS_KEY must be whsec_ and at least 24 bytes in base64, " +
			"as `echo whsec_$(openssl rand -base64 32)` prints")
	}
	return signer, nil
}

// NewSender returns a Sender, or an error if cfg.Key is not a Standard Webhooks secret.
func NewSender(cfg config.Provider, timeout time.Duration) (*Sender, error) {
	signer, err := NewSigner(cfg.Key)
	if err != nil {
		return nil, err
	}
	sign := func(request *http.Request, body []byte) error {
		now := time.Now()
		signature, err := signer.Sign(request.Header.Get(standardwebhooks.HeaderWebhookID), now, body)
		request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
		request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
		return err
	}
	protocol := provider.Protocol{
		Name: "notifications", Authorize: sign, ClassifyResponse: classifyResponse, BreakerIgnoresTimeouts: true,
	}
	return &Sender{provider.NewClient(protocol, cfg.URL, timeout)}, nil
}

// Send posts one batch, which the receiver accepts or rejects as a whole. It sends nothing for an empty batch.
func (s *Sender) Send(ctx context.Context, notifications []Notification) error {
	if len(notifications) == 0 {
		return nil
	}
	header := http.Header{}
	header.Set(standardwebhooks.HeaderWebhookID, computeBatchID(notifications))
	batch := providerapi.NotificationBatch{Type: BatchType, Timestamp: time.Now().UTC(), Data: notifications}
	return s.Do(ctx, provider.Request{Method: http.MethodPost, Header: header, Body: batch})
}

// computeBatchID returns a digest of the notification IDs that does not depend on their order.
func computeBatchID(notifications []Notification) string {
	ids := make([]string, len(notifications))
	for i := range notifications {
		ids[i] = notifications[i].ID
	}
	slices.Sort(ids)
	sum := sha256.Sum256([]byte(strings.Join(ids, "\x00")))
	return "msg_" + hex.EncodeToString(sum[:16])
}

// MayDependOnContent reports whether one notification of the batch can have caused err, an error of Send.
// That holds for a rejection, a timeout, and the statuses 500 and 504.
func MayDependOnContent(err error) bool {
	if response, ok := errors.AsType[*provider.ResponseError](err); ok {
		return response.Class == provider.OutcomeUnknown
	}
	return provider.IsRejection(err) || errors.Is(err, context.DeadlineExceeded)
}

func classifyResponse(status int, _ string) provider.ErrorClass {
	switch status {
	case http.StatusBadRequest, http.StatusGone, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return provider.Rejected
	case http.StatusInternalServerError, http.StatusGatewayTimeout:
		return provider.OutcomeUnknown
	}
	return provider.Outage
}
