package orderstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

const (
	// PageSize is the most orders that a scan reads at once.
	PageSize = 500
	// maxPageBytes ends a page of large orders early.
	maxPageBytes = 2 << 20
)

// NumberRange is the numbers from First to Last, inclusive.
type NumberRange struct{ First, Last order.Number }

// AllNumbers contains every order.
var AllNumbers = NewDateRange(0, 99991231)

// NewDateRange returns the numbers of the business dates from first to last, inclusive.
func NewDateRange(first, last ordernum.Date) NumberRange {
	return NumberRange{ordernum.New(first, 0), ordernum.New(last, ordernum.MaxSequence)}
}

// IsEmpty reports whether r contains no number.
func (r NumberRange) IsEmpty() bool { return r.First > r.Last }

func (r NumberRange) buildCondition() string {
	return fmt.Sprintf("number BETWEEN %d AND %d", r.First, r.Last)
}

// Page holds some orders of one shard, and their outbox entries. Reading a page also compares each details snapshot
// with the normalised tables. The read fails with order.ErrUnsupportedSchema if any order has such a schema, so that
// no scan skips it.
type Page struct {
	// Orders holds the valid orders, by ascending number.
	Orders []*order.Order
	// CorruptOrders holds the error of each other order.
	CorruptOrders map[order.Number]error
	// Entries was read after the orders, so an entry of theirs that it lacks has been completed.
	Entries []outbox.Record
}

// CountOrders counts the page's orders, including the corrupt ones.
func (p Page) CountOrders() int { return len(p.Orders) + len(p.CorruptOrders) }

// SplitRange yields adjacent parts of numberRange that each hold about PageSize orders of shard, or maxPageBytes. It
// ends after an error. No connection is held between parts, so the caller may take any time for one.
func (s *Store) SplitRange(
	ctx context.Context, shard *sharding.Shard, numberRange NumberRange,
) iter.Seq2[NumberRange, error] {
	return splitRange(ctx, shard, numberRange, "")
}

// splitRange implements SplitRange. If customerID is not empty, only that customer's orders count towards a page.
func splitRange(
	ctx context.Context, shard *sharding.Shard, numberRange NumberRange, customerID string,
) iter.Seq2[NumberRange, error] {
	return func(yield func(NumberRange, error) bool) {
		for remaining := numberRange; !remaining.IsEmpty(); {
			pageRange, err := findFirstPage(ctx, shard, remaining, customerID)
			if !yield(pageRange, err) || err != nil {
				return
			}
			remaining.First = pageRange.Last + 1
		}
	}
}

// findFirstPage returns the range of the first page of remaining. That is all of remaining if its orders reach neither
// limit of a page.
func findFirstPage(
	ctx context.Context, shard *sharding.Shard, remaining NumberRange, customerID string,
) (NumberRange, error) {
	pageRange := remaining
	var orderCount, pageBytes int
	clauses, args := buildRangeClauses(remaining, customerID)
	statement := "SELECT number, size_bytes" + clauses + " ORDER BY number LIMIT ?"
	reads := shardsql.NewBatch(statement, append(args, PageSize)...)
	err := shardsql.Query(ctx, shard, reads.ScanRows(func(row *sql.Rows) error {
		if pageBytes >= maxPageBytes {
			return nil
		}
		var number order.Number
		var sizeBytes int
		err := row.Scan((*int64)(&number), &sizeBytes)
		orderCount++
		pageBytes += sizeBytes
		if orderCount == PageSize || pageBytes >= maxPageBytes {
			pageRange.Last = number
		}
		return err
	}))
	if err != nil {
		return pageRange, fmt.Errorf("find a page of orders: %w", err)
	}
	return pageRange, nil
}

// buildRangeClauses returns the FROM and WHERE clauses, with their arguments, that select the orders in numberRange.
// If customerID is not empty, they select only that customer's orders, by index.
func buildRangeClauses(numberRange NumberRange, customerID string) (clauses string, args []any) {
	condition := numberRange.buildCondition()
	if customerID == "" {
		return " FROM orders FORCE INDEX (PRIMARY) WHERE " + condition, nil
	}
	return " FROM orders FORCE INDEX (customers) WHERE customer_id = ? AND " + condition, []any{customerID}
}

// ReadRange returns the orders of shard in pageRange, which should come from SplitRange.
func (s *Store) ReadRange(ctx context.Context, shard *sharding.Shard, pageRange NumberRange) (Page, error) {
	return readPage(ctx, shard, pageRange.buildCondition())
}

// ReadNumbers returns the orders of numbers that are on shard, even if they belong on another shard.
func (s *Store) ReadNumbers(ctx context.Context, shard *sharding.Shard, numbers []order.Number) (Page, error) {
	if len(numbers) == 0 {
		return Page{}, nil
	}
	return readPage(ctx, shard, shardsql.MatchNumbers(numbers))
}

func readPage(ctx context.Context, shard *sharding.Shard, where string) (Page, error) {
	page := Page{CorruptOrders: map[order.Number]error{}}
	var reads shardsql.StatementBatch
	loader := orderLoader{where: where, comparesTables: true}
	loader.addQueries(&reads)
	outbox.AddSelect(&reads, &page.Entries, where)
	if err := loader.loadFromShard(ctx, shard, &reads); err != nil {
		return Page{}, fmt.Errorf("read a page of orders: %w", err)
	}
	for _, number := range slices.Sorted(maps.Keys(loader.orders)) {
		o, err := loader.orders.getOrder(number)
		switch {
		case errors.Is(err, order.ErrCorrupt):
			page.CorruptOrders[number] = err
		case err != nil:
			return Page{}, fmt.Errorf("load order %s: %w", number, err)
		default:
			page.Orders = append(page.Orders, o)
		}
	}
	return page, nil
}

// FilterAbsent returns those of numbers that no shard holds, in ascending order. It first queries the shard of each
// number, and then every shard, to find misplaced orders. It fails if a shard that it needs is down.
func (s *Store) FilterAbsent(ctx context.Context, numbers []order.Number) ([]order.Number, error) {
	absent := make(map[order.Number]bool, len(numbers))
	numbersByShard := map[*sharding.Shard][]order.Number{}
	for _, number := range numbers {
		shard, err := s.cluster.LocateShard(number)
		if err != nil {
			return nil, err
		}
		absent[number] = true
		numbersByShard[shard] = append(numbersByShard[shard], number)
	}
	shards := s.cluster.ListShardsInUse()
	for _, shard := range shards {
		if err := removeExisting(ctx, shard, numbersByShard[shard], absent); err != nil {
			return nil, err
		}
	}
	for _, shard := range shards {
		if err := removeExisting(ctx, shard, slices.Collect(maps.Keys(absent)), absent); err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(absent)), nil
}

// removeExisting deletes from absent those of numbers that shard holds.
func removeExisting(
	ctx context.Context, shard *sharding.Shard, numbers []order.Number, absent map[order.Number]bool,
) error {
	if len(numbers) == 0 {
		return nil
	}
	statement := "SELECT number FROM orders WHERE " + shardsql.MatchNumbers(numbers)
	existingNumbers, err := shardsql.SelectNumbers(ctx, shard, statement)
	if err != nil {
		return fmt.Errorf("look up order numbers: %w", err)
	}
	for _, number := range existingNumbers {
		delete(absent, number)
	}
	return nil
}

// HasOrders reports whether shard holds any order.
func (s *Store) HasOrders(ctx context.Context, shard *sharding.Shard) (bool, error) {
	numbers, err := shardsql.SelectNumbers(ctx, shard, "SELECT number FROM orders LIMIT 1")
	return len(numbers) > 0, err
}

// CountOrders counts the orders of shard. It scans the table, so it uses the maintenance pool.
func CountOrders(ctx context.Context, shard *sharding.Shard) (int, error) {
	var orderCount int
	if err := shard.MaintenanceDB.QueryRowContext(ctx, "SELECT COUNT(*) FROM orders").Scan(&orderCount); err != nil {
		return 0, fmt.Errorf("count orders: %w", err)
	}
	return orderCount, nil
}
