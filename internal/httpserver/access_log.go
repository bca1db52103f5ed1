package httpserver

import (
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/jumun/jumun/internal/order"
)

// maxForwardedAddresses is how many entries at the end of X-Forwarded-For are logged.
const maxForwardedAddresses = 4

// LogAccess records that the response will disclose personal data of the orders with numbers, unless the caller is
// the customer or checkout. It ignores the log level. If it returns an error, the response must not be sent.
func LogAccess(c echo.Context, numbers ...string) error {
	actor, request := GetActor(c), c.Request()
	if len(numbers) == 0 || actor.Role == order.RoleCustomer || actor.Role == order.RoleCheckout {
		return nil
	}
	address, _, _ := net.SplitHostPort(request.RemoteAddr)
	record := slog.NewRecord(time.Now(), slog.LevelInfo, "personal data accessed", 0)
	record.AddAttrs(
		slog.String("log", "access"),
		slog.String("role", string(actor.Role)),
		slog.String("subject", actor.ID),
		slog.String("method", request.Method),
		slog.String("route", c.Path()),
		slog.Any("orders", numbers),
		slog.String("address", address),
		slog.String("request_id", c.Response().Header().Get(echo.HeaderXRequestID)),
	)
	if addresses := parseForwardedAddresses(request.Header.Values(echo.HeaderXForwardedFor)); len(addresses) > 0 {
		record.AddAttrs(slog.Any("forwarded_for", addresses))
	}
	if err := slog.Default().Handler().Handle(request.Context(), record); err != nil {
		return fmt.Errorf("write the access log: %w: %w", order.ErrUnavailable, err)
	}
	return nil
}

// parseForwardedAddresses returns the last IP addresses in the values of X-Forwarded-For, without ports. It drops any
// other text, because the caller controls the header.
func parseForwardedAddresses(headerValues []string) (addresses []string) {
	for entry := range strings.SplitSeq(strings.Join(headerValues, ","), ",") {
		entry = strings.TrimSpace(entry)
		if host, _, err := net.SplitHostPort(entry); err == nil {
			entry = host
		}
		if address, err := netip.ParseAddr(entry); err == nil {
			addresses = append(addresses, address.WithZone("").String())
		}
	}
	return addresses[max(0, len(addresses)-maxForwardedAddresses):]
}
