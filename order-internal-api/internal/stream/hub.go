// Package stream sends the changes of a customer's or a shop's orders as server-sent events.
package stream

import (
	"context"
	"errors"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/samber/lo"

	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/readmodel"
)

// Limits bound the memory of a Hub.
type Limits struct {
	// SubscriberCount bounds all streams, and CallerSubscriberCount those of one customer or shop.
	SubscriberCount, CallerSubscriberCount int
	// SubscriberBytes bounds the queue of one subscriber. Above TotalBytes in all queues, each may hold one change.
	SubscriberBytes, TotalBytes int
}

// DefaultLimits leave 2,000 of the server's connections for other requests.
var DefaultLimits = Limits{
	SubscriberCount: 8000, CallerSubscriberCount: 256, SubscriberBytes: 4 << 20, TotalBytes: 32 << 20,
}

var (
	openStreams = promauto.NewGauge(prometheus.GaugeOpts{Name: "jumun_open_streams", Help: "Open order streams."})
	slowStreams = promauto.NewCounter(prometheus.CounterOpts{
		Name: "jumun_slow_streams_total", Help: "Order streams that were ended because their queue was full.",
	})
	watchFailures = process.NewRateLimitedLogger("the change stream failed; its subscribers must reconnect")

	errQueueFull = errors.New("the subscriber's queue is full")
)

// Hub fans one change stream out to its subscribers. It holds the change stream only while it has any. It is safe for
// concurrent use.
type Hub struct {
	// ctx ends all subscriptions, so that the server can shut down.
	ctx    context.Context
	reader *readmodel.Reader
	limits Limits

	mutex sync.Mutex
	// watcher is the latest one, or nil before the first subscriber.
	watcher          *watcher
	countsByCaller   map[order.Actor]int
	subscriberCount  int
	totalQueuedBytes int
}

// watcher is one change stream with its subscribers. The Hub's mutex guards subscribersByOwner.
type watcher struct {
	// ctx ends, with a cause, when the change stream fails or has no subscriber left.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// opened is closed once the change stream is open.
	opened             chan struct{}
	subscribersByOwner map[order.Actor][]*subscriber
}

// NewHub returns a Hub whose subscriptions end with ctx. It does no I/O.
func NewHub(ctx context.Context, reader *readmodel.Reader, limits Limits) *Hub {
	return &Hub{ctx: ctx, reader: reader, limits: limits, countsByCaller: map[order.Actor]int{}}
}

// subscribe returns a subscriber that queues every later change of owner's orders that viewer may see. The caller
// must unsubscribe it. It returns an order.Error at a limit, and the error of a change stream that cannot be opened.
func (h *Hub) subscribe(ctx context.Context, owner, viewer order.Actor) (*subscriber, error) {
	s, err := h.addSubscriber(owner, viewer)
	if err != nil {
		return nil, err
	}
	select {
	case <-s.watcher.opened:
		return s, nil
	case <-s.ctx.Done():
		err = context.Cause(s.ctx)
	case <-ctx.Done():
		err = ctx.Err()
	}
	h.unsubscribe(s)
	return nil, err
}

func (h *Hub) addSubscriber(owner, viewer order.Actor) (*subscriber, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.subscriberCount >= h.limits.SubscriberCount {
		return nil, order.Errorf(order.CodeOverloaded,
			"this process has its maximum of %d streams: send the same request again", h.limits.SubscriberCount)
	}
	if viewer == owner && h.countsByCaller[viewer] >= h.limits.CallerSubscriberCount {
		return nil, order.Errorf(httpserver.CodeRateLimited,
			"the limit is %d open streams", h.limits.CallerSubscriberCount)
	}
	if h.watcher == nil || h.watcher.ctx.Err() != nil {
		h.watcher = h.startWatcher()
	}
	s := &subscriber{owner: owner, viewer: viewer, watcher: h.watcher, hasChanges: make(chan struct{}, 1)}
	s.ctx, s.cancel = context.WithCancelCause(h.watcher.ctx)
	h.watcher.subscribersByOwner[owner] = append(h.watcher.subscribersByOwner[owner], s)
	h.countsByCaller[viewer]++
	h.subscriberCount++
	openStreams.Inc()
	return s, nil
}

func (h *Hub) unsubscribe(s *subscriber) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.endSubscription(s, context.Canceled)
	byOwner := s.watcher.subscribersByOwner
	byOwner[s.owner] = lo.Without(byOwner[s.owner], s)
	if len(byOwner[s.owner]) == 0 {
		delete(byOwner, s.owner)
	}
	if len(byOwner) == 0 {
		s.watcher.cancel(context.Canceled)
	}
	h.countsByCaller[s.viewer]--
	if h.countsByCaller[s.viewer] == 0 {
		delete(h.countsByCaller, s.viewer)
	}
	h.subscriberCount--
	openStreams.Dec()
}

func (h *Hub) startWatcher() *watcher {
	w := &watcher{opened: make(chan struct{}), subscribersByOwner: map[order.Actor][]*subscriber{}}
	w.ctx, w.cancel = context.WithCancelCause(h.ctx)
	go func() {
		err := process.CatchPanic(func() error { return h.forwardChanges(w) })
		if w.ctx.Err() == nil && !errors.Is(err, readmodel.ErrStandalone) {
			watchFailures.LogError(err)
		}
		w.cancel(err)
	}()
	return w
}

// forwardChanges queues the changes for the subscribers of w until an error.
func (h *Hub) forwardChanges(w *watcher) error {
	changes, err := h.reader.Watch(w.ctx)
	if err != nil {
		return err
	}
	defer changes.Close()
	close(w.opened)
	for {
		change, err := changes.WaitForChange(w.ctx)
		if err != nil {
			return err
		}
		h.queueChange(w, change)
	}
}
