package orderstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/shardsql"
)

// ErrNotParked means that the handler has no parked entry for the order.
var ErrNotParked = errors.New("no such event is parked")

// ResolveParked records a resolution and deletes the handler's parked entries of the order, in one transaction,
// so that a repeat cannot resolve later work. It returns the updated order, ErrNotParked, or order.Resolve's error.
func (s *Store) ResolveParked(
	ctx context.Context, number order.Number, handler outbox.Handler, actor order.Actor, resolution order.Resolution,
) (*order.Order, error) {
	shard, err := s.cluster.LocateShard(number)
	if err != nil {
		return nil, err
	}
	handlers := []outbox.Handler{handler}
	filter := outbox.ParkedFilter{Numbers: []order.Number{number}, Handlers: handlers}

	var resolved order.Order
	var rejection error
	err = shardsql.WithConnection(ctx, shard, func(conn *sql.Conn) error {
		var parkedEntries []outbox.Record
		reads := shardsql.NewBatch("BEGIN")
		loader := orderLoader{where: shardsql.MatchNumbers(filter.Numbers), lock: lockOrWait}
		loader.addQueries(reads)
		outbox.AddLockParked(reads, &parkedEntries, filter)
		if err := loader.load(ctx, conn, reads); err != nil {
			return err
		}
		var before *order.Order
		before, rejection = loader.orders.getOrder(number)
		if rejection == nil && len(parkedEntries) == 0 {
			rejection = ErrNotParked
		}
		if rejection == nil {
			resolved = *before
			command := order.CommandContext{Actor: actor, At: s.config.Now()}
			rejection = resolved.Resolve(command, resolution, s.config.Policy)
		}
		if rejection != nil {
			return shardsql.NewBatch("ROLLBACK").Exec(ctx, conn)
		}

		writes := new(shardsql.StatementBatch)
		outbox.AddDeleteParked(writes, filter)
		change := revision{before, &resolved}
		inserted := s.addWrites(writes, []revision{change})
		// addWrites omits the entry of a provider that had one, but that entry is deleted here.
		entries := s.listEntries(&resolved, change.listNewEvents(), handlers)
		entries = slices.DeleteFunc(entries, func(entry outbox.Entry) bool { return slices.Contains(inserted, entry) })
		outbox.AddInsert(writes, entries, 0)
		return writes.Add("COMMIT").Exec(ctx, conn)
	})
	if err := errors.Join(err, rejection); err != nil {
		return nil, err
	}
	return &resolved, nil
}
