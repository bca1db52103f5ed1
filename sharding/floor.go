package sharding

import (
	"time"

	"github.com/jumun/jumun/sharding/ordernum"
)

const (
	// sequencesPerMillisecond is the slope of the floor over all shards. A 25-hour date ends at 900 million.
	sequencesPerMillisecond = 10
	// maxTimeOfDay keeps the floor of a past date below ordernum.MaxSequence.
	maxTimeOfDay = 26 * time.Hour

	// blockDuration is the time in which the floor passes one block, whatever the shard count.
	blockDuration = 200 * time.Millisecond
	maxBlockSize  = 1000
	// minBlockSize keeps a run of adjacent numbers long enough to be read as a range.
	minBlockSize = 8
	// While the counter leads the floor by more than smallBlockLead, a process that has not leased within
	// busyLeaseInterval gets a block of smallBlockDuration. This bounds the lead when many processes lease at once.
	smallBlockLead     = 500 * time.Millisecond
	smallBlockDuration = blockDuration / 10
	busyLeaseInterval  = time.Second

	// restoreGap is added to a process's high-water mark if the shard has lost it and the floor is still below it.
	// It covers what other processes leased after the mark.
	restoreGap = 20 * time.Second
)

// countValues returns how many counter values the floor of one shard advances in duration.
func (l Layout) countValues(duration time.Duration) int64 {
	return duration.Milliseconds() * sequencesPerMillisecond / int64(l.ShardCount)
}

// computeFloor returns the lowest counter value that may be leased for date at the business time now.
// It depends on no stored state, so a restored shard resumes above the leases that it has lost.
func computeFloor(date ordernum.Date, layout Layout, now time.Time, zone *time.Location) int64 {
	timeOfDay := now.Sub(date.Start(zone))
	return layout.countValues(min(max(timeOfDay, 0), maxTimeOfDay))
}

// planBlock returns the block that follows previous, this process's last block of the same date and layout,
// given the shard's counter and the floor. The block is empty if the date's numbers are exhausted.
func planBlock(previous block, counter, floor int64, shardIndex int) block {
	layout := previous.layout
	start := max(counter, floor)
	if start < previous.end {
		start = previous.end + layout.countValues(restoreGap)
	}
	duration := blockDuration
	if start-floor > layout.countValues(smallBlockLead) && time.Since(previous.leasedAt) > busyLeaseInterval {
		duration = smallBlockDuration
	}
	size := min(max(layout.countValues(duration), minBlockSize), maxBlockSize)
	valueCount := int64((ordernum.MaxSequence-shardIndex)/layout.ShardCount + 1)
	end := min(start+size, valueCount)
	return block{date: previous.date, layout: layout, next: start, end: end, leasedAt: time.Now()}
}
