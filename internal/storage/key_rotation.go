package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/vault"
	"github.com/jumun/jumun/sharding"
)

// maxUnreadableNumbers is the most order numbers in a RotationReport.
const maxUnreadableNumbers = 1000

// ErrUnsafeRotation means that the keys probably differ from those of the services, so RotateKeys changed nothing.
var ErrUnsafeRotation = errors.New("the rotation was not started")

// RotationReport is the result of RotateKeys.
type RotationReport struct {
	OrderCount, ReencryptedCount int
	// UnreadableCount counts the orders whose identity number no key decrypts. UnreadableNumbers has the lowest.
	UnreadableCount   int
	UnreadableNumbers []order.Number
}

func (r *RotationReport) addPage(page orderstore.ReencryptionResult) {
	r.OrderCount += page.OrderCount
	r.ReencryptedCount += page.ReencryptedCount
	r.UnreadableCount += len(page.UnreadableNumbers)
	numbers := slices.Concat(r.UnreadableNumbers, page.UnreadableNumbers)
	slices.Sort(numbers)
	r.UnreadableNumbers = numbers[:min(len(numbers), maxUnreadableNumbers)]
}

// RotateKeys retires all keys of identities but the first, re-encrypts every identity number, and then records that
// only the first key is required. It calls onProgress with the order count of each page. After an error the other
// keys stay required, and it can be called again. Unless skipChecks is set, it first returns ErrUnsafeRotation if
// identities fails checkRotationKeys.
//
// Unreadable identity numbers do not prevent the last step, because the retired keys cannot decrypt them either.
func RotateKeys(
	ctx context.Context, settings config.Store, identities *vault.Vault, skipChecks bool,
	onProgress func(orderCount int),
) (RotationReport, error) {
	var report RotationReport
	stores, err := OpenForService(ctx, settings, identities, nil)
	if err != nil {
		return report, err
	}
	defer stores.Close()
	startRotation := func(record vault.KeyRecord, databases []*sql.DB) (vault.KeyRecord, error) {
		if !skipChecks {
			if err := checkRotationKeys(ctx, identities, record, databases); err != nil {
				return vault.KeyRecord{}, err
			}
		}
		return identities.StartRotation(record)
	}
	if err := updateKeyRecord(ctx, settings, startRotation); err != nil {
		return report, fmt.Errorf("retire the previous keys: %w", err)
	}
	var reportMutex sync.Mutex
	err = stores.Cluster.ForEachShardUntilError(ctx, func(ctx context.Context, shard *sharding.Shard) error {
		return stores.Orders.ReencryptIdentities(ctx, shard, identities, func(page orderstore.ReencryptionResult) {
			reportMutex.Lock()
			defer reportMutex.Unlock()
			report.addPage(page)
			onProgress(page.OrderCount)
		})
	})
	if err != nil {
		return report, err
	}
	finishRotation := func(record vault.KeyRecord, _ []*sql.DB) (vault.KeyRecord, error) {
		return identities.FinishRotation(record)
	}
	if err := updateKeyRecord(ctx, settings, finishRotation); err != nil {
		return report, fmt.Errorf("record the end of the rotation: %w", err)
	}
	return report, nil
}

// checkRotationKeys returns ErrUnsafeRotation if identities fails Vault.CheckKeyOrder, or lacks the key of one of a
// shard's latest identity numbers. In both cases a rotation would probably stop the services.
func checkRotationKeys(
	ctx context.Context, identities *vault.Vault, record vault.KeyRecord, databases []*sql.DB,
) error {
	if err := identities.CheckKeyOrder(record); err != nil {
		return fmt.Errorf("%w: %w", ErrUnsafeRotation, err)
	}
	for shardIndex, db := range databases {
		ciphertexts, err := listCiphertexts(ctx, db, newestFirst)
		if err != nil {
			return fmt.Errorf("shard %d: read the latest identity numbers: %w", shardIndex, err)
		}
		for _, ciphertext := range ciphertexts {
			if _, err := identities.Open(ciphertext); errors.Is(err, vault.ErrMissingKey) {
				return fmt.Errorf("%w: %w of a recent order on shard %d: use the services' keys",
					ErrUnsafeRotation, err, shardIndex)
			}
		}
	}
	return nil
}

// updateKeyRecord replaces the key record on every shard with the result of update.
func updateKeyRecord(
	ctx context.Context, settings config.Store, update func(vault.KeyRecord, []*sql.DB) (vault.KeyRecord, error),
) error {
	resolve := func(_ context.Context, recordedValues []string, databases []*sql.DB) (string, error) {
		record, err := vault.DecodeRecord(recordedValues...)
		if err != nil {
			return "", err
		}
		updated, err := update(record, databases)
		if err != nil {
			return "", err
		}
		return updated.Encode()
	}
	rule := sharding.SettingRule{Name: vault.SettingName, Resolve: resolve}
	return sharding.UpdateSettings(ctx, settings.Shards, settings.Zone, rule)
}
