// Command order-internal-api serves every read from MongoDB, and the console.
package main

import (
	"context"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/api/openapi"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/orderview"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/order-internal-api/internal/console"
	"github.com/jumun/jumun/order-internal-api/internal/handler"
	"github.com/jumun/jumun/order-internal-api/internal/stream"
)

const specFile = "order-internal-api.yaml"

func main() { process.Main("order-internal-api", run) }

func run(ctx context.Context, cfg config.InternalAPI) error {
	model, err := readmodel.Open(cfg.ReadModel)
	if err != nil {
		return err
	}
	defer model.Close()
	reader := readmodel.NewReader(model)
	prometheus.MustRegister(reader)
	go process.LimitHeapGrowth(ctx)
	server, err := newServer(ctx, cfg, reader)
	if err != nil {
		return err
	}
	return httpserver.Serve(ctx, "ORDER_INTERNAL_API_LISTEN", cfg.ListenAddress, server)
}

// apiHandler implements internalapi.ServerInterface.
type apiHandler struct {
	*handler.Handler
	*console.Console
	stream.Server
}

func newServer(ctx context.Context, cfg config.InternalAPI, reader *readmodel.Reader) (*echo.Echo, error) {
	spec, err := openapi.LoadSpec(ctx, specFile)
	if err != nil {
		return nil, err
	}
	server, err := httpserver.New(ctx, auth.InternalAPI, cfg.Access, reader.CheckReady)
	if err != nil {
		return nil, err
	}
	views := orderview.Policy{Now: cfg.Now, ContactMaskDelay: cfg.ContactMaskDelay}
	streams := stream.Server{Hub: stream.NewHub(ctx, reader, stream.DefaultLimits), Views: views}
	handlers := apiHandler{handler.New(cfg, reader, views), console.New(cfg, reader), streams}
	internalapi.RegisterHandlersWithOptions(server, handlers,
		internalapi.RegisterHandlersOptions{OperationMiddlewares: handler.NewQueryNormalizers(spec)})
	console.RegisterStaticFiles(server)
	return server, httpserver.RegisterDocs(ctx, server, specFile)
}
