package sandbox

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
)

// journal is the sandbox's key-value store: an append-only file with one line per transaction, made of tab-separated
// quoted keys and JSON values. Memory holds only the file position of each key's latest value. That index has no
// pointers, so the garbage collector does not scan it. Writes are not synced: they survive kill -9, but not an
// operating system crash.
//
// It does not use bbolt, because the sandbox shares its CPU with the system under a load test. bbolt rewrites a path
// of B+tree pages on every commit: for a transaction of four 300-byte records among 300,000, it used about 145 µs of
// CPU with syncing disabled, against 10 µs for an append. Existing journal files would also still need this parser.
type journal struct {
	mutex sync.Mutex
	lock  *flock.Flock
	file  *os.File
	size  int64
	seed  maphash.Seed
	// index maps the 64-bit hash of a key to its latest value. Collisions are not detected: their probability among ten
	// million keys is about 1 in 400,000.
	index map[uint64]byteRange
	// paymentKeys locates the key of every payment record, in order of creation: index cannot be enumerated.
	paymentKeys []byteRange
}

// byteRange locates a key or value in the journal file.
type byteRange struct{ offset, length int64 }

// openJournal locks directory and loads its journal, creating both if needed. It returns an error if another process
// holds the lock or the file is corrupt.
func openJournal(directory string) (*journal, error) {
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return nil, fmt.Errorf("create journal directory: %w", err)
	}
	lock := flock.New(filepath.Join(directory, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock journal: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another sandbox is using %s", directory)
	}
	file, err := os.OpenFile(filepath.Join(directory, "journal"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open journal: %w", err), lock.Unlock())
	}
	j := &journal{lock: lock, file: file, seed: maphash.MakeSeed(), index: map[uint64]byteRange{}}
	if err := j.loadIndex(); err != nil {
		return nil, errors.Join(fmt.Errorf("load journal: %w", err), j.close())
	}
	return j, nil
}

func (j *journal) close() error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return errors.Join(j.file.Close(), j.lock.Unlock())
}

// loadIndex indexes every complete line of the file, and truncates a partial last line.
func (j *journal) loadIndex() error {
	reader := bufio.NewReaderSize(j.file, 1<<20)
	for {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return j.file.Truncate(j.size) // No response was sent for a partial line, so it is safe to drop.
		}
		if err == nil {
			err = j.indexLine(line)
		}
		if err != nil {
			return err
		}
	}
}

// indexLine indexes the keys of line, which starts at offset j.size, and advances j.size past it.
func (j *journal) indexLine(line []byte) error {
	for rest := line[:len(line)-1]; len(rest) > 0; {
		key, afterKey, _ := bytes.Cut(rest, []byte{'\t'})
		value, next, hasValue := bytes.Cut(afterKey, []byte{'\t'})
		if !hasValue || !bytes.HasPrefix(key, []byte{'"'}) {
			return fmt.Errorf("%s is corrupt at byte %d; delete it to start with an empty ledger",
				j.file.Name(), j.size)
		}
		hash := maphash.Bytes(j.seed, key)
		if _, exists := j.index[hash]; !exists && bytes.HasPrefix(key, []byte(`"`+payments+"/")) {
			j.paymentKeys = append(j.paymentKeys, byteRange{j.size + int64(len(line)-1-len(rest)), int64(len(key))})
		}
		j.index[hash] = byteRange{j.size + int64(len(line)-1-len(afterKey)), int64(len(value))}
		rest = next
	}
	j.size += int64(len(line))
	return nil
}

// transaction buffers writes, and reads its own writes. Once err is set, its reads are invalid and it does not commit.
type transaction struct {
	journal *journal
	writes  map[string][]byte
	err     error
}

// runTransaction calls callback under the journal's mutex, and then appends all of its writes as one line. It returns
// the transaction's first error, in which case nothing is committed.
func (j *journal) runTransaction(callback func(*transaction)) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	tx := transaction{journal: j, writes: map[string][]byte{}}
	callback(&tx)
	if tx.err != nil || len(tx.writes) == 0 {
		return tx.err
	}
	var line []byte
	for key, value := range tx.writes {
		line = append(append(line, key...), '\t')
		line = append(append(line, value...), '\t')
	}
	line = append(line, '\n')
	if _, err := j.file.WriteAt(line, j.size); err != nil {
		return fmt.Errorf("append to journal: %w", err) // The next line overwrites any partial write.
	}
	return j.indexLine(line)
}

// table is the key prefix of the records of type T.
type table[T any] string

func (t table[T]) encodeKey(id string) string { return strconv.Quote(string(t) + "/" + id) }

// get returns the record with id, or the zero value and false if there is none.
func (t table[T]) get(tx *transaction, id string) (record T, found bool) {
	key := t.encodeKey(id)
	value, found := tx.writes[key]
	if !found {
		location, stored := tx.journal.index[maphash.String(tx.journal.seed, key)]
		if !stored {
			return record, false
		}
		value = tx.readRange(location)
	}
	tx.recordError(json.Unmarshal(value, &record))
	return record, true
}

func (t table[T]) put(tx *transaction, id string, record T) {
	value, err := json.Marshal(&record)
	tx.recordError(err)
	tx.writes[t.encodeKey(id)] = value
}

// update applies modify to the record with id, or to the zero value if there is none, and stores the result.
func (t table[T]) update(tx *transaction, id string, modify func(*T)) {
	record, _ := t.get(tx, id)
	modify(&record)
	t.put(tx, id, record)
}

// listPaymentKeys returns up to limit committed payment keys from index start, and whether more follow.
func (tx *transaction) listPaymentKeys(start, limit int) (paymentKeys []string, hasMore bool) {
	remaining := tx.journal.paymentKeys[min(start, len(tx.journal.paymentKeys)):]
	for _, location := range remaining[:min(limit, len(remaining))] {
		key, err := strconv.Unquote(string(tx.readRange(location)))
		tx.recordError(err)
		paymentKeys = append(paymentKeys, strings.TrimPrefix(key, string(payments)+"/"))
	}
	return paymentKeys, len(remaining) > limit
}

func (tx *transaction) readRange(location byteRange) []byte {
	data := make([]byte, location.length)
	_, err := tx.journal.file.ReadAt(data, location.offset)
	tx.recordError(err)
	return data
}

// recordError keeps err if it is the transaction's first error.
func (tx *transaction) recordError(err error) {
	if tx.err == nil {
		tx.err = err
	}
}
