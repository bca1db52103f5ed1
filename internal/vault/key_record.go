package vault

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// maxRetiredIDCount keeps an encoded KeyRecord within the 1,024 characters of its column.
const maxRetiredIDCount = 20

// KeyRecord is the state of a deployment's keys, which every shard stores. It holds no plaintext secret.
// A rotation from the key old to the key new has three states:
//
//	                      RequiredIDs  RetiredIDs  Accepted keys
//	initially             old                      "old", "new,old"
//	after StartRotation   new, old     old         "new,old"
//	after FinishRotation  new          old         "new,old", "new"
type KeyRecord struct {
	// RequiredIDs are the keys that every process must have.
	RequiredIDs []string `json:"required"`
	// RetiredIDs are the keys that no process may encrypt with, most recently retired first.
	RetiredIDs []string `json:"retired"`
	// EncryptedFingerprintKey is encrypted with a required key. It is empty before the first rotation, while the
	// fingerprint key is derived from the required key.
	EncryptedFingerprintKey []byte `json:"fingerprint_key"`
}

// DecodeRecord parses results of Encode and merges them, so that the result has the restrictions of each.
// Shards have different values after an interrupted update or a restore from a backup.
func DecodeRecord(values ...string) (KeyRecord, error) {
	var merged KeyRecord
	for _, value := range values {
		record := KeyRecord{RequiredIDs: []string{value}}
		if strings.HasPrefix(value, "{") {
			if err := json.Unmarshal([]byte(value), &record); err != nil {
				return KeyRecord{}, fmt.Errorf("decode the record of %s: %w", SettingName, err)
			}
		}
		merged.RequiredIDs = mergeIDs(merged.RequiredIDs, record.RequiredIDs)
		merged.RetiredIDs = mergeIDs(merged.RetiredIDs, record.RetiredIDs)
		if !merged.HasRotated() {
			merged.EncryptedFingerprintKey = record.EncryptedFingerprintKey
		}
	}
	if len(merged.RequiredIDs) == 0 {
		return KeyRecord{}, errors.New("the shards record no id of " + SettingName + ": run `orderctl migrate`")
	}
	return merged, nil
}

// HasRotated reports whether a rotation has ever started.
func (r KeyRecord) HasRotated() bool { return len(r.EncryptedFingerprintKey) > 0 }

// Encode returns the stored form of r: the id of the required key before the first rotation, and JSON afterwards.
func (r KeyRecord) Encode() (string, error) {
	if !r.HasRotated() {
		return r.RequiredIDs[0], nil
	}
	encoded, err := json.Marshal(r)
	return string(encoded), err
}

// NewRecord returns the record of a deployment that has only used the last key of v.
func (v *Vault) NewRecord() KeyRecord {
	return KeyRecord{RequiredIDs: v.SelectOldestKey().listIDs()}
}

// CheckRecord returns an error if v lacks a key that record requires, or encrypts with a key that it retires.
func (v *Vault) CheckRecord(record KeyRecord) error {
	ids := v.listIDs()
	if slices.Contains(record.RetiredIDs, ids[0]) {
		return fmt.Errorf("the first key of %s is %q, which `orderctl keys rotate` has retired: put %q first",
			SettingName, ids[0], record.RequiredIDs[0])
	}
	for _, requiredID := range record.RequiredIDs {
		if !slices.Contains(ids, requiredID) {
			return fmt.Errorf("%s is %q here, but the shards require %q until `orderctl keys rotate` has replaced it",
				SettingName, ids, requiredID)
		}
	}
	return nil
}

// CheckKeyOrder returns an error if record already requires the first key of v, and has never listed one of its other
// keys. Such a list is usually "old,new", and a rotation with it retires the key that the services encrypt with.
func (v *Vault) CheckKeyOrder(record KeyRecord) error {
	ids := v.listIDs()
	if !slices.Contains(record.RequiredIDs, ids[0]) {
		return nil
	}
	for _, id := range ids[1:] {
		if !slices.Contains(record.RequiredIDs, id) && !slices.Contains(record.RetiredIDs, id) {
			return fmt.Errorf("the first key of %s is already recorded, and %q is not: put the new key first",
				SettingName, id)
		}
	}
	return nil
}

// LoadRecord checks v against a shard's encoded record, and takes the fingerprint key from it. value is empty if
// the shard has no record, which accepts any keys. Its errors are those of DecodeRecord and CheckRecord.
func (v *Vault) LoadRecord(value string) error {
	if value == "" {
		v.fingerprintKey.CompareAndSwap(nil, &v.keys[len(v.keys)-1].fingerprintKey)
		return nil
	}
	record, err := DecodeRecord(value)
	if err != nil {
		return err
	}
	fingerprintKey, err := v.extractFingerprintKey(record)
	if err != nil {
		return err
	}
	v.fingerprintKey.Store(&fingerprintKey)
	return nil
}

// StartRotation returns the successor of record that requires the first key of v and retires its other keys.
// Its errors are those of CheckRecord.
func (v *Vault) StartRotation(record KeyRecord) (KeyRecord, error) {
	fingerprintKey, err := v.extractFingerprintKey(record)
	if err != nil {
		return KeyRecord{}, err
	}
	ids := v.listIDs()
	retiredIDs := mergeIDs(ids[1:], record.RetiredIDs)
	return KeyRecord{
		RequiredIDs:             mergeIDs(ids[:1], record.RequiredIDs),
		RetiredIDs:              retiredIDs[:min(len(retiredIDs), maxRetiredIDCount)],
		EncryptedFingerprintKey: v.keys[0].encrypt(fingerprintKey),
	}, nil
}

// FinishRotation is like StartRotation, but its result requires only the first key of v. Call it once every
// stored identity number is encrypted with that key.
func (v *Vault) FinishRotation(record KeyRecord) (KeyRecord, error) {
	finished, err := v.StartRotation(record)
	if err != nil {
		return KeyRecord{}, err
	}
	finished.RequiredIDs = finished.RequiredIDs[:1]
	return finished, nil
}

// extractFingerprintKey calls CheckRecord, and returns the fingerprint key that record specifies.
func (v *Vault) extractFingerprintKey(record KeyRecord) ([]byte, error) {
	if err := v.CheckRecord(record); err != nil {
		return nil, err
	}
	if !record.HasRotated() {
		return v.keys[slices.Index(v.listIDs(), record.RequiredIDs[0])].fingerprintKey, nil
	}
	fingerprintKey, err := v.Open(record.EncryptedFingerprintKey)
	if err != nil {
		return nil, errors.New(SettingName + " cannot decrypt the recorded fingerprint key")
	}
	return []byte(fingerprintKey), nil
}

func (v *Vault) listIDs() []string {
	ids := make([]string, len(v.keys))
	for index, key := range v.keys {
		ids[index] = key.id
	}
	return ids
}

// mergeIDs returns a new slice with the elements of first, followed by those of second that first lacks.
func mergeIDs(first, second []string) []string {
	merged := slices.Clone(first)
	for _, id := range second {
		if !slices.Contains(merged, id) {
			merged = append(merged, id)
		}
	}
	return merged
}
