// Package sandbox simulates every provider in one process. It implements their HTTP protocols, checks their
// credentials, and keeps a ledger of each order's effects that persists across restarts.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/provider/webhook"
)

// NotificationsPath is appended to the sandbox's URL in ORDER_NOTIFICATIONS_URL. The other providers use the bare URL.
const NotificationsPath = "/v1/notifications"

// Sandbox is an http.Handler that serves the simulated providers.
type Sandbox struct {
	http.Handler
	journal *journal
	// verifier is nil if notifications have no key.
	verifier *standardwebhooks.Webhook
	closed   chan struct{}
	// lockedKeys holds the scoped idempotency keys whose request is in progress.
	lockedKeys sync.Map

	faultsMutex sync.Mutex
	faults      Faults
}

// Open returns a Sandbox with the journal in cfg.Dir, which it creates if needed. A provider that has no key in cfg
// rejects every request.
func Open(cfg config.Sandbox) (s *Sandbox, err error) {
	s = &Sandbox{closed: make(chan struct{}), faults: NewHealthyFaults()}
	if cfg.Notifications.Key != "" {
		s.verifier, err = webhook.NewSigner(cfg.Notifications.Key)
		if err != nil {
			return nil, fmt.Errorf("create signature verifier: %w", err)
		}
	}
	s.journal, err = openJournal(cfg.Dir)
	if err != nil {
		return nil, err
	}
	s.Handler = s.newRouter(cfg)
	return s, nil
}

// Close wakes the delayed requests and closes the journal. It must be called only once.
func (s *Sandbox) Close() error {
	close(s.closed)
	return s.journal.close()
}

// Run serves on cfg.ListenAddress until ctx ends.
func Run(ctx context.Context, cfg config.Sandbox) (err error) {
	s, err := Open(cfg)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.ListenAddress)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	slog.InfoContext(ctx, "sandbox is listening", "address", listener.Addr().String())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Sandbox) newRouter(cfg config.Sandbox) http.Handler {
	payments := s.newProviderMiddleware(&s.faults.Payments, s.newPaymentsAuthenticator(cfg.Payments.Key))
	receipts := s.newProviderMiddleware(&s.faults.Receipts, newTossAuthenticator(cfg.Receipts.Key))
	benefits := s.newProviderMiddleware(&s.faults.Benefits, newBearerAuthenticator(cfg.Benefits.Key))
	notifications := s.newProviderMiddleware(&s.faults.Notifications, s.verifySignature)
	delivery := s.newProviderMiddleware(&s.faults.Delivery, newBearerAuthenticator(cfg.Delivery.Key))

	mux := http.NewServeMux()
	for pattern, handler := range map[string]endpoint{
		"POST /v1/payments/confirm":           payments(s.withKeyLock(s.confirmPayment)),
		"POST /v1/payments/{key}/cancel":      payments(s.withKeyLock(s.withIdempotency(cancelPayment))),
		"GET /v1/payments/{key}":              payments(s.withTransaction(lookUpPayment)),
		"POST /v1/cash-receipts":              receipts(s.withKeyLock(s.withIdempotency(issueReceipt))),
		"POST /v1/cash-receipts/{key}/cancel": receipts(s.withKeyLock(s.withIdempotency(cancelReceipt))),
		"GET /v1/cash-receipts":               receipts(s.withTransaction(listReceipts)),
		"POST /v1/holds":                      benefits(s.withTransaction(placeHold)),
		"POST /v1/holds/{id}/commit":          benefits(s.withTransaction(commitHold)),
		"POST /v1/holds/{id}/release":         benefits(s.withTransaction(releaseHold)),
		"POST /v1/holds/{id}/give-backs":      benefits(s.withTransaction(giveBack)),
		"POST " + NotificationsPath:           notifications(s.withTransaction(receiveNotifications)),
		"GET /v1/deliveries/{number}":         delivery(s.withTransaction(trackDelivery)),

		"GET /payments":                s.withTransaction(listPayments),
		"POST /payments/{key}/cancel":  s.withTransaction(cancelOnDashboard),
		"POST /payments/{key}/deposit": s.withTransaction(depositToVirtualAccount),
		"POST /payments/secrets":       s.withTransaction(addPaymentsSecret),

		"GET /ledger/{id}": s.withTransaction(getLedger),
		"POST /ledgers":    s.withTransaction(getLedgers),
		"GET /stats":       s.withTransaction(getStats),
		"GET /faults":      s.getFaults,
		"PUT /faults":      s.setFaults,
		"GET /healthz":     func(request) response { return respondOK(map[string]string{"status": "ok"}) },
	} {
		mux.Handle(pattern, handler)
	}
	return mux
}

// sleep blocks until duration elapses, interrupt is closed, or the sandbox is closed. interrupt may be nil.
func (s *Sandbox) sleep(duration time.Duration, interrupt <-chan struct{}) {
	select {
	case <-time.After(duration):
	case <-interrupt:
	case <-s.closed:
	}
}
