package httpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/samber/lo"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/sharding"
)

// The problem codes of the HTTP layer. The order package defines the others.
const (
	CodeMalformed           order.Code = "malformed_request"
	CodeUnauthorized        order.Code = "unauthorized"
	CodeWrongMethod         order.Code = "method_not_allowed"
	CodeTooLarge            order.Code = "body_too_large"
	CodeUnsupportedEncoding order.Code = "unsupported_encoding"
	CodeResponseTooLarge    order.Code = "response_too_large"
	CodeRateLimited         order.Code = "rate_limited"
	CodeUnavailable         order.Code = "unavailable"
	CodeStreamsUnsupported  order.Code = "streams_unsupported"
	CodeInternal            order.Code = "internal_error"
	CodeCorrupt             order.Code = "order_damaged"
)

var statusByCode = map[order.Code]int{
	CodeMalformed:                  http.StatusBadRequest,
	CodeUnauthorized:               http.StatusUnauthorized,
	order.CodeForbidden:            http.StatusForbidden,
	order.CodeNotFound:             http.StatusNotFound,
	CodeWrongMethod:                http.StatusMethodNotAllowed,
	order.CodeWrongStatus:          http.StatusConflict,
	order.CodeAlreadyApplied:       http.StatusConflict,
	order.CodeCancelPeriodOver:     http.StatusConflict,
	order.CodeRefundExceedsBalance: http.StatusConflict,
	order.CodeStaleVersion:         http.StatusPreconditionFailed,
	CodeTooLarge:                   http.StatusRequestEntityTooLarge,
	CodeUnsupportedEncoding:        http.StatusUnsupportedMediaType,
	order.CodeInvalid:              http.StatusUnprocessableEntity,
	order.CodeKeyReused:            http.StatusUnprocessableEntity,
	CodeResponseTooLarge:           http.StatusUnprocessableEntity,
	CodeRateLimited:                http.StatusTooManyRequests,
	CodeInternal:                   http.StatusInternalServerError,
	CodeCorrupt:                    http.StatusInternalServerError,
	CodeStreamsUnsupported:         http.StatusNotImplemented,
	order.CodeOverloaded:           http.StatusServiceUnavailable,
	CodeUnavailable:                http.StatusServiceUnavailable,

	order.CodePartialRefundUnsupported: http.StatusConflict,
	order.CodeReadModelIncomplete:      http.StatusServiceUnavailable,
}

var (
	errInternal    = order.Errorf(CodeInternal, "an internal error occurred, and was logged")
	errCorrupt     = order.Errorf(CodeCorrupt, "the stored order is damaged, and an operator must restore it")
	errUnavailable = order.Errorf(CodeUnavailable, "a backend server is unavailable: send the same request again")

	errKeysUnavailable = order.Errorf(CodeUnavailable,
		"%v, so the token cannot be verified: send the same request again", auth.ErrKeysUnavailable)

	// Each class has its own logger, so that an outage does not suppress the log lines of a bug.
	outageLogger        = process.NewRateLimitedLogger("request failed")
	internalErrorLogger = process.NewRateLimitedLogger("request failed with an internal error")
)

// retryableErrors are the outages, which include every write with an unknown outcome. A storage package must wrap
// one of them in each error after which the same request can succeed.
var retryableErrors = []error{
	sharding.ErrUnavailable, sharding.ErrExhausted, order.ErrUnavailable, order.ErrUnsupportedSchema,
	context.DeadlineExceeded, context.Canceled,
}

// NewMalformedError returns a CodeMalformed error, for a request that cannot be parsed.
func NewMalformedError(detail string) error { return &order.Error{Code: CodeMalformed, Detail: detail} }

// ParseNumber parses an order number from a request. It returns a CodeMalformed error for invalid text.
func ParseNumber(text string) (order.Number, error) {
	var number order.Number
	if err := number.UnmarshalText([]byte(text)); err != nil {
		return 0, NewMalformedError(err.Error())
	}
	return number, nil
}

// writeProblem sends err as an RFC 9457 problem, unless the response has started.
func writeProblem(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	problem := classifyError(err, c)
	status, header := statusByCode[problem.Code], c.Response().Header()
	switch status {
	case http.StatusUnauthorized:
		header.Set(echo.HeaderWWWAuthenticate, "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		header.Set(echo.HeaderRetryAfter, "1")
	}
	header.Set(echo.HeaderContentType, "application/problem+json")
	fieldErrors := lo.Map(problem.Fields, func(field order.FieldError, _ int) api.FieldError {
		return api.FieldError{Pointer: field.Pointer, Detail: field.Detail}
	})
	// The write fails only if the client has disconnected.
	_ = c.JSON(status, api.Problem{
		Title: http.StatusText(status), Status: status, Code: string(problem.Code), Detail: problem.Detail,
		Errors: fieldErrors,
	})
}

// classifyError returns the error that the caller is shown for err, which is errInternal if err is unclassified.
// The text of a server-side error is only logged, because it can contain addresses and stored data.
func classifyError(err error, c echo.Context) *order.Error {
	if orderError, isOrderError := errors.AsType[*order.Error](err); isOrderError {
		return orderError
	}
	if routerError, isRouterError := errors.AsType[*echo.HTTPError](err); isRouterError {
		switch routerError.Code {
		case http.StatusNotFound:
			return order.Errorf(order.CodeNotFound, "there is no such route")
		case http.StatusMethodNotAllowed:
			return order.Errorf(CodeWrongMethod, "this route takes %s", c.Response().Header().Get(echo.HeaderAllow))
		case http.StatusBadRequest:
			return &order.Error{Code: CodeMalformed, Detail: strings.ToValidUTF8(fmt.Sprint(routerError.Message), "?")}
		}
	}
	switch {
	case errors.Is(err, auth.ErrKeysUnavailable):
		return errKeysUnavailable
	case errors.Is(err, process.ErrPanic): // The panic was logged with its stack.
		return errInternal
	case errors.Is(err, context.Canceled) && c.Request().Context().Err() != nil: // The client has disconnected.
		return errUnavailable
	case slices.ContainsFunc(retryableErrors, func(target error) bool { return errors.Is(err, target) }):
		outageLogger.LogError(err, getRequestAttrs(c)...)
		return errUnavailable
	}
	internalErrorLogger.LogError(err, getRequestAttrs(c)...)
	if errors.Is(err, order.ErrCorrupt) {
		return errCorrupt
	}
	return errInternal
}

// getRequestAttrs returns the log attributes of a request. They omit the path, which can contain a customer id.
func getRequestAttrs(c echo.Context) []slog.Attr {
	attrs := []slog.Attr{
		slog.String("request_id", c.Response().Header().Get(echo.HeaderXRequestID)),
		slog.String("method", c.Request().Method),
		slog.String("route", c.Path()),
	}
	createdNumber := path.Base(c.Response().Header().Get(echo.HeaderLocation))
	if number, err := ParseNumber(cmp.Or(c.Param("number"), createdNumber)); err == nil {
		attrs = append(attrs, slog.String("order", number.String()))
	}
	return attrs
}
