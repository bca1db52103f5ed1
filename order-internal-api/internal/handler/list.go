package handler

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/samber/lo"

	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/sharding/ordernum"
)

// DefaultPageSize is the limit of a request that has none.
const DefaultPageSize = 20

// unescapedOffset matches a UTC offset whose + was decoded to a space.
var unescapedOffset = regexp.MustCompile(`(:[\d.]+) (\d\d:?\d\d)$`)

// listParams are the query parameters of both list operations.
type listParams = internalapi.ListCustomerOrdersParams

// ListCustomerOrders responds with a page of the orders of the customer id.
func (h *Handler) ListCustomerOrders(c echo.Context, id string, params internalapi.ListCustomerOrdersParams) error {
	return h.listOrders(c, order.Actor{Role: order.RoleCustomer, ID: id}, params)
}

// ListShopOrders responds with a page of the orders of the shop id.
func (h *Handler) ListShopOrders(c echo.Context, id string, params internalapi.ListShopOrdersParams) error {
	return h.listOrders(c, order.Actor{Role: order.RoleShop, ID: id}, listParams(params))
}

func (h *Handler) listOrders(c echo.Context, owner order.Actor, params listParams) error {
	if err := order.ValidateID("id", owner.ID); err != nil {
		return malformedErrorf("%v", err)
	}
	query, err := buildQuery(params, h.zone)
	if err != nil {
		return err
	}
	query.Owner, query.Viewer = owner, httpserver.GetActor(c)
	return SendPage(c, func(entries *bytes.Buffer) (readmodel.Page, error) {
		return h.reader.List(c.Request().Context(), query, entries)
	})
}

// SendPage responds with an OrderPage whose orders are the JSON array that writeEntries appends to entries.
func SendPage(c echo.Context, writeEntries func(entries *bytes.Buffer) (readmodel.Page, error)) error {
	body := httpserver.AcquireBuffer()
	defer httpserver.ReleaseBuffer(body)
	body.WriteString(`{"orders":`)
	page, err := writeEntries(body)
	if err != nil {
		return err
	}
	if err := httpserver.LogAccess(c, page.Numbers...); err != nil {
		return err
	}
	cursor := "null"
	if page.Next != nil {
		cursor = `"` + page.Next.Cursor() + `"`
	}
	body.WriteString(`,"next_cursor":` + cursor + "}\n")
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(body.Len()))
	return c.JSONBlob(http.StatusOK, body.Bytes())
}

// buildQuery returns the filters and the page position of params, or an httpserver.CodeMalformed error.
func buildQuery(params listParams, zone *time.Location) (query readmodel.Query, err error) {
	query.Statuses, err = parseStatuses(params)
	if err != nil {
		return query, err
	}
	query.From, _, err = parsePeriod("from", params.From, zone)
	if err != nil {
		return query, err
	}
	_, query.Until, err = parsePeriod("to", params.To, zone)
	if err != nil {
		return query, err
	}
	if !query.Until.IsZero() && !query.From.Before(query.Until) {
		return query, malformedErrorf("from must not be after to")
	}
	query.Limit = lo.FromPtrOr(params.Limit, DefaultPageSize)
	if params.Cursor != nil {
		after, err := readmodel.ParseCursor(*params.Cursor)
		if err != nil {
			return query, malformedErrorf("%v", err)
		}
		query.After = &after
	}
	return query, nil
}

// parseStatuses returns the status filter of params, whose values are case-insensitive.
func parseStatuses(params listParams) (statuses []order.Status, err error) {
	if params.Status == nil {
		return nil, nil
	}
	for _, value := range *params.Status {
		status := order.Status(strings.ToLower(string(value)))
		if !slices.Contains(order.Statuses, status) {
			return nil, malformedErrorf("status contains %.40q, which is none of %v", value, order.Statuses)
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

// parsePeriod returns the start and the exclusive end of the parameter name, whose text is a business date in zone or
// a time with an offset. Both are zero if text is nil.
func parsePeriod(name string, text *string, zone *time.Location) (start, end time.Time, err error) {
	if text == nil {
		return start, end, nil
	}
	if _, err := ordernum.ParseDate(*text); err == nil {
		return ordernum.ParsePeriod(*text, zone)
	}
	start, end, err = ordernum.ParseOffsetTime(unescapedOffset.ReplaceAllString(*text, "$1+$2"))
	if err != nil {
		return start, end, malformedErrorf("%s must be a date such as 2027-01-04, or a time with its offset such as "+
			"2027-01-04T18:30:00+09:00", name)
	}
	return start, end, nil
}
