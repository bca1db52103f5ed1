package httpserver

import (
	"bytes"
	"errors"
	"io"
	"math"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/quota"
)

const (
	maxBodyBytes = 256 << 10
	// bodyMemoryFactor is a request's memory for each byte of its body: the text, the decoded value and the response.
	bodyMemoryFactor   = 4
	maxExemptBodyBytes = quota.ExemptBytes / bodyMemoryFactor
)

var errBodyTooLarge = order.Errorf(CodeTooLarge, "the body must be at most %d KiB", maxBodyBytes>>10)

// omittedNumber is outside the range of every field.
const omittedNumber = math.MinInt32

// decodeOptions reject unknown fields. They decode an omitted price, index or coordinate as a value that fails
// validation, so that it is never read as 0.
var decodeOptions = json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFromFunc(decodeInteger[api.Won]),
	json.UnmarshalFromFunc(decodeInteger[int]),
	json.UnmarshalFromFunc(decodeCoordinate),
	withDefaults(api.Line{UnitPrice: omittedNumber}),
	withDefaults(api.Option{Price: omittedNumber}),
	withDefaults(api.Fee{Amount: omittedNumber}),
	withDefaults(api.Discount{Amount: omittedNumber}),
	withDefaults(api.Location{Latitude: omittedNumber, Longitude: omittedNumber}),
	withDefaults(api.RefundedLine{Index: omittedNumber}),
	withDefaults(orderapi.SubstitutionRequest{Index: omittedNumber}),
)))

// withDefaults returns an unmarshaler that sets each T to defaults before it is decoded.
func withDefaults[T any](defaults T) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(_ *jsontext.Decoder, target *T) error {
		*target = defaults
		return errors.ErrUnsupported // Continues with the standard decoding.
	})
}

// ReadBody decodes the request's JSON body. It returns an order.Error if the body is empty, too large or invalid.
func ReadBody[T any](c echo.Context) (T, error) { return readBody[T](c, false) }

// ReadOptionalBody is ReadBody, but returns the zero value for an empty body.
func ReadOptionalBody[T any](c echo.Context) (T, error) { return readBody[T](c, true) }

func readBody[T any](c echo.Context, isOptional bool) (body T, err error) {
	encoding := c.Request().Header.Get(echo.HeaderContentEncoding)
	if encoding != "" && !strings.EqualFold(encoding, "identity") {
		c.Response().Header().Set(echo.HeaderAcceptEncoding, "identity")
		return body, order.Errorf(CodeUnsupportedEncoding,
			"Content-Encoding is %.40q: send the body uncompressed", encoding)
	}
	buffer := AcquireBuffer()
	defer ReleaseBuffer(buffer)
	if err := receiveBody(c, buffer); err != nil {
		return body, err
	}
	text := bytes.TrimPrefix(buffer.Bytes(), []byte("\uFEFF"))
	if len(bytes.TrimSpace(text)) == 0 {
		if isOptional {
			return body, nil
		}
		return body, NewMalformedError("the body is empty, and must be JSON")
	}
	if err := json.Unmarshal(text, &body, decodeOptions); err != nil {
		return body, mapDecodeError(err, text)
	}
	return body, nil
}

// receiveBody reads the request's body into buffer, after reserving memory for its Content-Length.
// A chunked body counts as maxBodyBytes once more than maxExemptBodyBytes of it have arrived.
func receiveBody(c echo.Context, buffer *bytes.Buffer) error {
	request := c.Request()
	reader := http.MaxBytesReader(c.Response().Writer, request.Body, maxBodyBytes)
	if request.ContentLength > maxBodyBytes {
		// A client without Expect is already sending. Unless its body is read, it can get a connection reset, not 413.
		if request.Header.Get("Expect") == "" {
			_, _ = io.Copy(io.Discard, reader)
		}
		return errBodyTooLarge
	}
	expectedBytes := int(request.ContentLength)
	if expectedBytes < 0 {
		_, err := buffer.ReadFrom(io.LimitReader(reader, maxExemptBodyBytes+1))
		if err != nil || buffer.Len() <= maxExemptBodyBytes {
			return mapBodyError(err)
		}
		expectedBytes = maxBodyBytes
	}
	if err := quota.Reserve(request.Context(), bodyMemoryFactor*expectedBytes); err != nil {
		return err
	}
	buffer.Grow(expectedBytes - buffer.Len() + bytes.MinRead)
	_, err := buffer.ReadFrom(reader)
	return mapBodyError(err)
}

func mapBodyError(err error) error {
	if err == nil {
		return nil
	}
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		return errBodyTooLarge
	}
	return NewMalformedError("the body is incomplete")
}

// decodeCoordinate treats null as an omitted field.
func decodeCoordinate(decoder *jsontext.Decoder, _ *float64) error {
	if decoder.PeekKind() == 'n' {
		return decoder.SkipValue()
	}
	return errors.ErrUnsupported // Continues with the standard decoding.
}

// decodeInteger also accepts 18000.0, which many JSON encoders write for 18000, and treats null as an omitted field.
// It clamps the value to the range of int32, which exceeds every limit, so validation reports that limit.
func decodeInteger[N ~int | ~int64](decoder *jsontext.Decoder, target *N) error {
	text, err := decoder.ReadValue()
	parentKind, _ := decoder.StackIndex(decoder.StackDepth())
	if err != nil || text.Kind() == 'n' && parentKind == '{' {
		return err
	}
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || value != math.Trunc(value) {
		return strconv.ErrSyntax
	}
	*target = N(max(min(value, math.MaxInt32), math.MinInt32))
	return nil
}

// mapDecodeError returns CodeMalformed if text is not JSON, and otherwise a validation error for the field of err.
func mapDecodeError(err error, text jsontext.Value) error {
	if syntaxErr := json.Unmarshal(text, new(jsontext.Value)); syntaxErr != nil {
		cause := strings.TrimPrefix(syntaxErr.Error(), "jsontext: ")
		return NewMalformedError("the body must be JSON in UTF-8: " + cause)
	}
	semanticErr, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return NewMalformedError("the body cannot be decoded")
	}
	detail := "must be an object"
	switch kind := semanticErr.GoType.Kind(); {
	case errors.Is(err, json.ErrUnknownName):
		detail = "is not a known field"
	case semanticErr.GoType == reflect.TypeFor[time.Time]():
		detail = "must be a time with its offset, such as 2027-01-04T18:30:00+09:00"
	case kind == reflect.Bool:
		detail = "must be true or false, without quotes"
	case kind == reflect.Float64:
		detail = "must be a number, without quotes"
	case kind == reflect.String:
		detail = "must be text in quotes"
	case kind == reflect.Slice:
		detail = "must be a list"
	case kind == reflect.Int || kind == reflect.Int64, errors.Is(err, strconv.ErrSyntax):
		detail = "must be a whole number, without quotes"
	}
	return order.NewValidationError(order.FieldError{Pointer: string(semanticErr.JSONPointer), Detail: detail})
}
