package shardsql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

// minRangeLength is the count of adjacent numbers from which MatchNumberRanges uses BETWEEN.
const minRangeLength = 8

// MatchNumbers returns a condition that selects numbers, which must not be empty.
func MatchNumbers(numbers []ordernum.Number) string {
	text := append(make([]byte, 0, 12+18*len(numbers)), "number IN ("...)
	for _, number := range numbers {
		text = append(strconv.AppendInt(text, int64(number), 10), ',')
	}
	text[len(text)-1] = ')'
	return string(text)
}

// MatchNumberRanges is like MatchNumbers, but uses BETWEEN for numbers that are adjacent on their shard.
// New orders have such numbers, and a range scan costs MySQL half as much as one look-up for each number.
func MatchNumberRanges(cluster *sharding.Cluster, numbers []ordernum.Number) string {
	remaining := slices.Compact(slices.Sorted(slices.Values(numbers)))
	var terms []string
	var singleNumbers []ordernum.Number
	for len(remaining) > 0 {
		length := 1
		for length < len(remaining) && cluster.AreAdjacent(remaining[length-1], remaining[length]) {
			length++
		}
		if length >= minRangeLength {
			terms = append(terms, fmt.Sprintf("number BETWEEN %d AND %d", remaining[0], remaining[length-1]))
		} else {
			singleNumbers = append(singleNumbers, remaining[:length]...)
		}
		remaining = remaining[length:]
	}
	if len(singleNumbers) > 0 {
		terms = append(terms, MatchNumbers(singleNumbers))
	}
	return "(" + strings.Join(terms, " OR ") + ")"
}

// Placeholders returns a parenthesised list of count placeholders. count must be positive.
func Placeholders(count int) string { return "(?" + strings.Repeat(",?", count-1) + ")" }
