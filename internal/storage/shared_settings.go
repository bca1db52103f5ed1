package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/jumun/jumun/internal/vault"
	"github.com/jumun/jumun/sharding"
)

// topicSetting is the name under which the shards record the topic.
const topicSetting = "ORDER_TOPIC_ARN"

// NewTopicRule records topicARN, which is empty for no topic. It does not remove a recorded topic unless
// allowRemoval is set, because an unset variable is empty too.
func NewTopicRule(topicARN string, allowRemoval bool) sharding.SettingRule {
	resolve := func(_ context.Context, recordedARNs []string, _ []*sql.DB) (string, error) {
		for _, recordedARN := range recordedARNs {
			if topicARN == "" && recordedARN != "" && !allowRemoval {
				return "", fmt.Errorf("%s is not set, but the deployment publishes to %s: "+
					"set it, or pass --remove-topic to stop publishing", topicSetting, recordedARN)
			}
		}
		return topicARN, nil
	}
	return sharding.SettingRule{Name: topicSetting, Resolve: resolve}
}

// NewIdentityKeyRule records the id of the last key of identities once, and afterwards checks identities against the
// record. With allowCorrection it replaces a record that rejects identities, if that key decrypts the stored identity
// numbers and no rotation has started. identities is nil if no key is set, which is an error only without a record.
func NewIdentityKeyRule(identities *vault.Vault, allowCorrection bool) sharding.SettingRule {
	resolve := func(ctx context.Context, recordedValues []string, databases []*sql.DB) (string, error) {
		if len(recordedValues) == 0 {
			return createKeyRecord(ctx, identities, databases)
		}
		record, err := vault.DecodeRecord(recordedValues...)
		if err != nil {
			return "", err
		}
		if identities == nil {
			return record.Encode()
		}
		err = identities.CheckRecord(record)
		switch {
		case err == nil:
			return record.Encode()
		case record.HasRotated(): // A new record would lose the fingerprint key and the retired ids.
			return "", err
		case allowCorrection:
			if err := checkKeyDecryptsOldest(ctx, identities.SelectOldestKey(), databases); err != nil {
				return "", err
			}
			return createKeyRecord(ctx, identities, databases)
		default:
			return "", fmt.Errorf("%w: use the services' keys, or pass --correct-identity-key "+
				"if a wrong one was recorded", err)
		}
	}
	return sharding.SettingRule{Name: vault.SettingName, Resolve: resolve}
}

// createKeyRecord returns an encoded record that requires the last key of identities. It returns an error if
// identities is nil, or if that key fails checkKeyDecrypts.
func createKeyRecord(ctx context.Context, identities *vault.Vault, databases []*sql.DB) (string, error) {
	if identities == nil {
		return "", fmt.Errorf("%s must be set, so that its id can be recorded on the shards", vault.SettingName)
	}
	if err := checkKeyDecrypts(ctx, identities.SelectOldestKey(), databases); err != nil {
		return "", err
	}
	return identities.NewRecord().Encode()
}

// checkKeyDecrypts returns an error if recent orders have encrypted identity numbers and identities decrypts none.
func checkKeyDecrypts(ctx context.Context, identities *vault.Vault, databases []*sql.DB) error {
	var ciphertextCount int
	for shardIndex, db := range databases {
		ciphertexts, err := listCiphertexts(ctx, db, newestFirst)
		if err != nil {
			return fmt.Errorf("shard %d: reading identity numbers to check %s: %w", shardIndex, vault.SettingName, err)
		}
		if canDecryptAny(identities, ciphertexts) {
			return nil
		}
		ciphertextCount += len(ciphertexts)
	}
	if ciphertextCount > 0 {
		return fmt.Errorf("the last key of %s decrypts none of the %d latest identity numbers on the shards: "+
			"use the services' key", vault.SettingName, ciphertextCount)
	}
	return nil
}

// checkKeyDecryptsOldest returns an error if identities cannot decrypt a shard's oldest identity number. That
// rejects the new key of an unfinished rotation, which passes checkKeyDecrypts.
func checkKeyDecryptsOldest(ctx context.Context, identities *vault.Vault, databases []*sql.DB) error {
	for shardIndex, db := range databases {
		ciphertexts, err := listCiphertexts(ctx, db, oldestFirst)
		if err != nil {
			return fmt.Errorf("shard %d: reading identity numbers to check %s: %w", shardIndex, vault.SettingName, err)
		}
		if len(ciphertexts) > 0 && !canDecryptAny(identities, ciphertexts[:1]) {
			return fmt.Errorf("the last key of %s cannot decrypt the oldest identity number on shard %d: "+
				"to change the key, use `orderctl keys rotate`", vault.SettingName, shardIndex)
		}
	}
	return nil
}

func canDecryptAny(identities *vault.Vault, ciphertexts [][]byte) bool {
	return slices.ContainsFunc(ciphertexts, func(ciphertext []byte) bool {
		_, err := identities.Open(ciphertext)
		return err == nil
	})
}

// sortClause is an SQL clause that sorts orders.
type sortClause string

const (
	oldestFirst sortClause = "ORDER BY number"
	newestFirst sortClause = "ORDER BY number DESC"
)

// listCiphertexts returns the first 10 encrypted identity numbers among a shard's first 100,000 orders by orderBy.
// The query must work on every schema version.
func listCiphertexts(ctx context.Context, db *sql.DB, orderBy sortClause) (ciphertexts [][]byte, err error) {
	rows, err := db.QueryContext(ctx, fmt.Sprintf(`
		SELECT identity_sealed
		FROM (SELECT number, identity_sealed FROM orders %[1]s LIMIT 100000) AS sample
		WHERE LENGTH(identity_sealed) > 0 %[1]s LIMIT 10`, orderBy))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var ciphertext []byte
		if err := rows.Scan(&ciphertext); err != nil {
			return nil, err
		}
		ciphertexts = append(ciphertexts, ciphertext)
	}
	return ciphertexts, rows.Err()
}
