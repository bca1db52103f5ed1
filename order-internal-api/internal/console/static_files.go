package console

import (
	"embed"
	"net/http"

	"github.com/labstack/echo/v4"
)

// contentSecurityPolicy allows only this server's files, and forbids parsing any string as markup.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed web
var staticFiles embed.FS

// RegisterStaticFiles serves the page and its assets at /console, and redirects / to it.
func RegisterStaticFiles(e *echo.Echo) {
	files := echo.MustSubFS(staticFiles, "web")
	e.GET("/", func(c echo.Context) error { return c.Redirect(http.StatusFound, "/console") })
	e.FileFS("/console", "index.html", files, setSecurityHeaders)
	e.GET("/console/*", echo.StaticDirectoryHandler(files, false), setSecurityHeaders)
}

func setSecurityHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set(echo.HeaderContentSecurityPolicy, contentSecurityPolicy)
		header.Set(echo.HeaderReferrerPolicy, "no-referrer")
		header.Set(echo.HeaderCacheControl, "no-cache")
		return next(c)
	}
}
