package sharding

import (
	"slices"
	"sync"
	"time"

	"github.com/jumun/jumun/sharding/ordernum"
)

// block is the range [next, end) of leased counter values. It is valid only for its date and layout.
type block struct {
	date      ordernum.Date
	layout    Layout
	next, end int64
	leasedAt  time.Time
}

// blockCache holds this process's latest lease on one shard for each recent date: around midnight, two are in use.
// An exhausted block stays, because its end is the date's high-water mark.
type blockCache struct {
	mutex   sync.Mutex
	entries [3]block
}

func (b *blockCache) findAvailable(date ordernum.Date, layout Layout) *block {
	for i := range b.entries {
		if entry := &b.entries[i]; entry.date == date && entry.layout == layout && entry.next < entry.end {
			return entry
		}
	}
	return nil
}

func (b *blockCache) hasValues(date ordernum.Date, layout Layout) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.findAvailable(date, layout) != nil
}

func (b *blockCache) takeValue(date ordernum.Date, layout Layout) (value int64, ok bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	entry := b.findAvailable(date, layout)
	if entry == nil {
		return 0, false
	}
	entry.next++
	return entry.next - 1, true
}

// getLatest returns the last block that was added for date and layout, or an empty one that ends at 0.
func (b *blockCache) getLatest(date ordernum.Date, layout Layout) block {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, entry := range b.entries {
		if entry.date == date && entry.layout == layout {
			return entry
		}
	}
	return block{date: date, layout: layout}
}

// add replaces the block of the same date or, if there is none, the least recently leased block.
func (b *blockCache) add(leased block) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	index := slices.IndexFunc(b.entries[:], func(entry block) bool { return entry.date == leased.date })
	if index < 0 {
		index = len(b.entries) - 1
	}
	copy(b.entries[1:index+1], b.entries[:index])
	b.entries[0] = leased
}

// discardValues exhausts every block, and keeps the high-water marks.
func (b *blockCache) discardValues() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for i := range b.entries {
		b.entries[i].next = b.entries[i].end
	}
}
