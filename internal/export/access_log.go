package export

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/user"
	"strconv"
	"time"

	"github.com/jumun/jumun/internal/order"
)

// AccessLog writes the records of an export with personal data, in the format of the APIs' access log.
type AccessLog struct{ handler slog.Handler }

// NewAccessLog returns an AccessLog that writes to output. Its subject is the operating system's user, and its address
// is the host name.
func NewAccessLog(output io.Writer) *AccessLog {
	subject := "uid:" + strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		subject = current.Username
	}
	hostName, _ := os.Hostname() // A record without an address is still written.
	return &AccessLog{slog.NewJSONHandler(output, nil).WithAttrs([]slog.Attr{
		slog.String("service", "orderctl"), slog.String("log", "access"), slog.String("role", "operator"),
		slog.String("subject", subject), slog.String("route", "orderctl export"), slog.String("address", hostName),
	})}
}

// writeRecord records that the orders with numbers will be disclosed. If it fails, they must not be written.
func (l *AccessLog) writeRecord(numbers []order.Number) error {
	record := slog.NewRecord(time.Now(), slog.LevelInfo, "personal data accessed", 0)
	record.AddAttrs(slog.Any("orders", numbers))
	if err := l.handler.Handle(context.Background(), record); err != nil {
		return fmt.Errorf("write the access log: %w", err)
	}
	return nil
}
