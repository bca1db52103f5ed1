package httpserver

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/swaggest/swgui"
	"github.com/swaggest/swgui/v5emb"

	"github.com/jumun/jumun/api/openapi"
)

// RegisterDocs serves the OpenAPI file with the name file at /openapi.json, and its Swagger UI at /docs.
func RegisterDocs(ctx context.Context, e *echo.Echo, file string) error {
	spec, err := openapi.LoadSpec(ctx, file)
	if err != nil {
		return err
	}
	specJSON, err := spec.MarshalJSON()
	if err != nil {
		return err
	}
	e.GET("/openapi.json", func(c echo.Context) error { return c.JSONBlob(http.StatusOK, specJSON) })

	page := echo.WrapHandler(v5emb.NewHandlerWithConfig(swgui.Config{
		Title: spec.Info.Title, SwaggerJSON: "/openapi.json", BasePath: "/docs/",
	}))
	e.GET("/docs", page)
	e.GET("/docs/*", page)
	return nil
}
