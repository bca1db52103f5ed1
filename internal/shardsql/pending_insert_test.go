package shardsql

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAddInsert_OmitsOptionalColumnsThatNoRowSets(t *testing.T) {
	t.Parallel()
	batch := NewBatch("DO ?", 0)
	addRow := batch.AddInsert("unset", "a", "b", "c")
	addRow(1, "", nil)
	addRow(2, int64(0), false)
	batch.AddInsert("empty", "a")
	addRow = batch.AddInsert("used", "a", "b")
	addRow(3, nil)
	addRow(4, true)
	batch.Add("COMMIT")
	require.Equal(t, "DO ?;INSERT INTO unset (a) VALUES (?),(?);INSERT INTO used (a, b) VALUES (?,?),(?,?);COMMIT",
		batch.text.String())
	require.Equal(t, []any{0, 1, 2, 3, nil, 4, true}, batch.args)
}
