package readmodel

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"time"

	"github.com/jumun/jumun/internal/order"
)

const (
	positionBytes = 16
	cursorBytes   = positionBytes + crc32.Size
)

// ErrInvalidCursor is the error for text that Position.Cursor did not produce.
var ErrInvalidCursor = errors.New("cursor must be the next_cursor of an earlier page, unchanged")

// Position is an order's sort key in every list: its creation time, then its number. Both are immutable. It is one
// value, so that a page is a single index range however many orders share a millisecond.
type Position [positionBytes]byte

func newPosition(createdAt time.Time, number order.Number) Position {
	var p Position
	binary.BigEndian.PutUint64(p[:8], uint64(max(createdAt.UnixMilli(), 0)))
	binary.BigEndian.PutUint64(p[8:], uint64(number))
	return p
}

// getFirstPosition returns a position below every order created at or after t, and above all others.
func getFirstPosition(t time.Time) Position { return newPosition(t.Add(time.Millisecond-1), 0) }

func (p Position) getNumber() order.Number { return order.Number(binary.BigEndian.Uint64(p[8:])) }

func (p Position) toBytes() []byte { return p[:] }

// Cursor returns p as URL-safe text, with a checksum that detects a truncated or mistyped cursor.
func (p Position) Cursor() string {
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(p[:], crc32.ChecksumIEEE(p[:])))
}

// ParseCursor is the inverse of Position.Cursor. It returns ErrInvalidCursor for any other text.
func ParseCursor(text string) (Position, error) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) != cursorBytes || Position(raw).Cursor() != text {
		return Position{}, ErrInvalidCursor
	}
	return Position(raw), nil
}
