package httpserver

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"
)

// SetVersionETag sets the response's ETag to an order's version, in the same format on both APIs.
func SetVersionETag(c echo.Context, version int) {
	c.Response().Header().Set("ETag", `"`+strconv.Itoa(version)+`"`)
}

// EncodeJSON appends response and a newline to buffer.
func EncodeJSON[T any](buffer *bytes.Buffer, response T) error {
	if err := json.MarshalWrite(buffer, response, jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	return buffer.WriteByte('\n')
}

// jsonSerializer makes echo's JSON method send a response in one write, with a Content-Length.
type jsonSerializer struct{ echo.DefaultJSONSerializer }

func (jsonSerializer) Serialize(c echo.Context, response any, _ string) error {
	buffer := AcquireBuffer()
	defer ReleaseBuffer(buffer)
	if err := EncodeJSON(buffer, response); err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(buffer.Len()))
	_, err := c.Response().Write(buffer.Bytes())
	return err
}
