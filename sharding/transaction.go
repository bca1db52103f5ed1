package sharding

import (
	"context"
	"database/sql"
)

// transactionStarter is a pool or a connection.
type transactionStarter interface {
	BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error)
}

// runTransaction calls callback in a transaction, and commits unless it returns an error.
func runTransaction(ctx context.Context, db transactionStarter, callback func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It does nothing after a commit.
	if err := callback(tx); err != nil {
		return err
	}
	return tx.Commit()
}
