package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/samber/lo"

	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/quota"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/readmodel/document"
)

const (
	heartbeatInterval = 15 * time.Second
	// writeTimeout ends the stream of a client that has stopped reading.
	writeTimeout = 10 * time.Second
	// readBatchSize keeps a read of the largest orders within readmodel.MaxResponseBytes.
	readBatchSize = 8
)

// errDisconnected marks the ordinary ends of a stream, which are not logged.
var errDisconnected = errors.New("disconnected")

// connection writes the events of one subscriber to its response.
type connection struct {
	Server
	request    echo.Context
	subscriber *subscriber
}

// sendEvents sends openOrders, the event ready, and then each change. It returns the error that ended the stream.
func (c connection) sendEvents(openOrders []readmodel.OrderVersion) error {
	// sentVersions holds the listed orders whose queued changes may be no newer than what was sent.
	sentVersions := make(map[order.Number]int, len(openOrders))
	for batch := range slices.Chunk(openOrders, readBatchSize) {
		if err := c.sendOpenOrders(batch, sentVersions); err != nil {
			return err
		}
	}
	quota.Release(c.request.Request().Context())
	if err := c.writeText([]byte("event: ready\ndata: {}\n\n")); err != nil {
		return err
	}

	heartbeats := time.NewTicker(heartbeatInterval)
	defer heartbeats.Stop()
	for {
		var err error
		select {
		case <-c.subscriber.hasChanges:
			err = c.sendQueuedChanges(sentVersions)
		case <-heartbeats.C:
			err = c.writeText([]byte(": heartbeat\n\n"))
		case <-c.subscriber.ctx.Done():
			err = errDisconnected
		case <-c.request.Request().Context().Done():
			err = errDisconnected
		}
		if err != nil {
			return err
		}
	}
}

func (c connection) sendOpenOrders(batch []readmodel.OrderVersion, sentVersions map[order.Number]int) error {
	ctx, cancel := context.WithTimeout(c.request.Request().Context(), httpserver.RequestTimeout)
	defer cancel()
	numbers := lo.Map(batch, func(listed readmodel.OrderVersion, _ int) order.Number { return listed.Number })
	orders, err := c.Hub.reader.Get(ctx, c.subscriber.viewer, numbers...)
	if err != nil {
		return err
	}
	for i, listed := range batch {
		if len(orders) < len(batch) || orders[i].Version < listed.Version {
			return errors.New("a read returned less than the primary had listed: a secondary may be behind")
		}
		sentVersions[listed.Number] = orders[i].Version
		if err := c.sendOrder(&orders[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c connection) sendQueuedChanges(sentVersions map[order.Number]int) error {
	for {
		change, found := c.Hub.takeChange(c.subscriber)
		if !found {
			return nil
		}
		o, err := change.Decode()
		if err != nil {
			return err
		}
		if o.Version <= sentVersions[change.Number] {
			continue
		}
		delete(sentVersions, change.Number)
		if err := c.sendOrder(o); err != nil {
			return err
		}
	}
}

func (c connection) sendOrder(o *document.Order) error {
	if err := httpserver.LogAccess(c.request, o.Number); err != nil {
		return err
	}
	event := httpserver.AcquireBuffer()
	defer httpserver.ReleaseBuffer(event)
	event.WriteString("event: order\ndata: ")
	view := c.Views.SelectView(c.subscriber.viewer.Role, o)
	if err := httpserver.EncodeJSON(event, new(view.ToOrderResponse(o))); err != nil {
		return fmt.Errorf("encode order %s: %w", o.Number, err)
	}
	event.WriteByte('\n')
	return c.writeText(event.Bytes())
}

// writeText sends text at once. It returns errDisconnected if that fails, or if the token or the subscription has
// ended.
func (c connection) writeText(text []byte) error {
	response := c.request.Response()
	controller := http.NewResponseController(response.Writer)
	if cmp.Or(c.request.Request().Context().Err(), c.subscriber.ctx.Err()) != nil {
		return errDisconnected
	}
	deadlineErr := controller.SetWriteDeadline(time.Now().Add(writeTimeout))
	_, writeErr := response.Write(text)
	if cmp.Or(deadlineErr, writeErr, controller.Flush()) != nil {
		return errDisconnected
	}
	// The end of the response, which may follow the next heartbeat's time, must still be written.
	return controller.SetWriteDeadline(time.Now().Add(heartbeatInterval + writeTimeout))
}
