package orderstore

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"strconv"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/quota"
	"github.com/jumun/jumun/internal/shardsql"
	"github.com/jumun/jumun/sharding"
)

const (
	// maxSmallOrderBytes is the EstimateBytes above which an order is large. Large orders have their own queues,
	// and are never loaded or written in a batch with small ones.
	maxSmallOrderBytes = 16 << 10
	// A load of small orders takes baseEventLimit events, which exceeds those of any one small order, and
	// eventLimitPerOrder more for each order.
	baseEventLimit     = 512
	eventLimitPerOrder = 16
)

// lockClause ends the query for the state rows.
type lockClause string

const (
	// noLock reads in a read-only transaction, so that rows which disagree are corrupt, and never half updated.
	noLock lockClause = ""
	// The other clauses need an open transaction.
	lockOrWait lockClause = "FOR UPDATE"
	lockOrSkip lockClause = "FOR UPDATE SKIP LOCKED"
)

// largeOrderError means that an order was not loaded because it is large.
type largeOrderError struct{ sizeBytes int }

func (e largeOrderError) Error() string {
	return fmt.Sprintf("an order of %d bytes cannot be loaded in a batch", e.sizeBytes)
}

// orderLoader loads orders from their state rows, which hold the details snapshots, their delivery rows and their
// events. Call addQueries, then load, then orders.getOrder.
type orderLoader struct {
	// where is a condition on the column number.
	where string
	lock  lockClause
	// eventLimit, if positive, limits the event rows of the first round trip, and leaves large orders unloaded.
	eventLimit int
	// comparesTables also reads the normalised tables, and makes an order corrupt if its snapshot differs.
	comparesTables bool

	orders     rowsByOrder
	eventCount int
}

// computeEventLimit returns the eventLimit for orderCount orders.
func computeEventLimit(orderCount int) int { return baseEventLimit + eventLimitPerOrder*orderCount }

// addQueries adds the queries of the first round trip to reads.
func (l *orderLoader) addQueries(reads *shardsql.StatementBatch) {
	l.orders = rowsByOrder{}
	if l.lock == noLock {
		reads.Add("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ").Add("START TRANSACTION READ ONLY")
	}
	snapshotColumn, limitClause := "snapshot", ""
	if l.eventLimit > 0 {
		snapshotColumn = "IF(size_bytes > " + strconv.Itoa(maxSmallOrderBytes) + ", NULL, snapshot)"
		limitClause = " LIMIT " + strconv.Itoa(l.eventLimit)
	}
	reads.Add("SELECT " + stateColumns + ", " + snapshotColumn + " FROM orders FORCE INDEX (PRIMARY) WHERE " +
		l.where + " " + string(l.lock))
	reads.ScanRows(func(row *sql.Rows) error { return l.orders.scanState(row, l) })

	clauses := buildChildClauses(l.where)
	reads.Add("SELECT " + deliveryColumns + " FROM order_deliveries" + clauses).ScanRows(l.orders.scanDelivery)
	reads.Add("SELECT " + eventColumns + " FROM order_events" + clauses + ", version" + limitClause)
	reads.ScanRows(func(row *sql.Rows) error {
		l.eventCount++
		return l.orders.scanEvent(row)
	})
	if l.comparesTables {
		l.orders.addTableQueries(reads, l.where)
	}
	if l.lock == noLock {
		reads.Add("ROLLBACK")
	}
}

// load runs reads on conn. It needs a further round trip only if eventLimit was reached, or if an order has
// no snapshot.
func (l *orderLoader) load(ctx context.Context, conn *sql.Conn, reads *shardsql.StatementBatch) error {
	if err := reads.Query(ctx, conn); err != nil {
		return err
	}
	if l.eventLimit > 0 && l.eventCount == l.eventLimit {
		return l.reloadSmallOrders(ctx, conn)
	}
	numbers := l.orders.listNumbers(func(rows *orderRows) bool { return rows.snapshot == nil })
	if l.comparesTables || len(numbers) == 0 {
		return nil
	}
	// These rows never change, so they need not be read in the transaction of the state rows.
	var tableReads shardsql.StatementBatch
	l.orders.addTableQueries(&tableReads, shardsql.MatchNumbers(numbers))
	return tableReads.Query(ctx, conn)
}

// loadFromShard is load on a connection of shard.
func (l *orderLoader) loadFromShard(ctx context.Context, shard *sharding.Shard, reads *shardsql.StatementBatch) error {
	return shardsql.WithConnection(ctx, shard, func(conn *sql.Conn) error { return l.load(ctx, conn, reads) })
}

// reloadSmallOrders loads the small orders again without a limit, which may have omitted events of theirs.
func (l *orderLoader) reloadSmallOrders(ctx context.Context, conn *sql.Conn) error {
	numbers := l.orders.listNumbers(func(*orderRows) bool { return true })
	if len(numbers) == 0 {
		return nil
	}
	var reads shardsql.StatementBatch
	reloader := orderLoader{where: shardsql.MatchNumbers(numbers), lock: l.lock}
	reloader.addQueries(&reads)
	err := reloader.load(ctx, conn, &reads)
	maps.Copy(l.orders, reloader.orders)
	return err
}

// loadOrders reads the orders of numbers from shard, without locks. eventLimit is that of orderLoader.
func loadOrders(
	ctx context.Context, shard *sharding.Shard, numbers []order.Number, eventLimit int,
) (rowsByOrder, error) {
	var reads shardsql.StatementBatch
	loader := orderLoader{where: shardsql.MatchNumbers(numbers), eventLimit: eventLimit}
	loader.addQueries(&reads)
	if err := loader.loadFromShard(ctx, shard, &reads); err != nil {
		return nil, fmt.Errorf("load orders: %w", err)
	}
	return loader.orders, nil
}

// Get returns the order of number, or order.ErrNotFound, order.ErrUnsupportedSchema or order.ErrCorrupt. It reserves
// the memory of a large order before loading it.
func (s *Store) Get(ctx context.Context, number order.Number) (*order.Order, error) {
	shard, err := s.cluster.LocateShard(number)
	if err != nil {
		return nil, err
	}
	numbers := []order.Number{number}
	orders, err := loadOrders(ctx, shard, numbers, computeEventLimit(1))
	if err == nil && orders.isSkipped(number) {
		if err := reserveOrderMemory(ctx, orders[number].sizeBytes); err != nil {
			return nil, err
		}
		orders, err = loadOrders(ctx, shard, numbers, 0)
	}
	if err != nil {
		return nil, err
	}
	return orders.getOrder(number)
}

// reserveOrderMemory reserves memory for an order of sizeBytes and its response, if ctx belongs to an HTTP request.
func reserveOrderMemory(ctx context.Context, sizeBytes int) error {
	return quota.Reserve(ctx, 2*sizeBytes)
}
