// Package overview serves GET /v1/overview: the state of the shards, the queue and the outbox handlers.
package overview

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/order-event-processor/internal/dispatcher"
	"github.com/jumun/jumun/order-event-processor/internal/maintenance"
	"github.com/jumun/jumun/sharding"
)

// Handler builds the overview from this process's components.
type Handler struct {
	Cluster    *sharding.Cluster
	Dispatcher *dispatcher.Dispatcher
	Consumer   *dispatcher.Consumer
	Backlogs   *maintenance.BacklogCollector
}

// GetOverview handles GET /v1/overview.
func (h Handler) GetOverview(c echo.Context) error {
	return c.JSON(http.StatusOK, h.buildOverview(c.Request().Context()))
}

// buildOverview omits the handlers' counts unless every shard could be read.
func (h Handler) buildOverview(ctx context.Context) api.Overview {
	shards, err := h.Backlogs.QueryBacklogs(ctx)
	overview := api.Overview{
		Shards: toShardOverviews(shards), Layouts: h.listActiveLayouts(), QueueUp: h.Consumer.IsQueueUp(),
	}
	for _, status := range h.Dispatcher.ListHandlerStatuses() {
		response := api.HandlerOverview{
			Name: string(status.Name), Up: !status.IsFailing, LagSeconds: status.Lag.Seconds(),
		}
		if err == nil {
			total := maintenance.SumBacklogs(shards, status.Name)
			response.Owed, response.Parked = &total.PendingCount, &total.ParkedCount
			response.OldestSeconds = new(total.OldestAge.Seconds())
			response.Up = response.Up || total.PendingCount == 0
		}
		overview.Handlers = append(overview.Handlers, response)
	}
	return overview
}

func (h Handler) listActiveLayouts() (responses []api.Layout) {
	for _, layout := range h.Cluster.ListLayouts() {
		if !layout.Active {
			continue
		}
		response := api.Layout{Shards: layout.ShardCount}
		if layout.From != 0 {
			response.From = layout.From.String()
		}
		responses = append(responses, response)
	}
	return responses
}

// toShardOverviews lists a shard that could not be read as down, with no counts.
func toShardOverviews(shards []maintenance.ShardBacklog) []api.ShardOverview {
	responses := make([]api.ShardOverview, len(shards))
	for i, shard := range shards {
		responses[i] = api.ShardOverview{Index: i, Up: shard.IsUp}
		if shard.IsUp {
			total := maintenance.SumBacklogs(shards[i:i+1], outbox.Handlers...)
			responses[i].Owed, responses[i].Parked = &total.PendingCount, &total.ParkedCount
		}
	}
	return responses
}
