package shardsql

import (
	"slices"
	"strings"
)

// pendingInsert is a multi-row INSERT whose values are the arguments of its batch from firstArgIndex on.
type pendingInsert struct {
	table, columns          string
	optionalColumns         []string
	firstArgIndex, rowCount int
	hasOptionalValue        bool
}

// AddInsert returns a function that adds one row to a multi-row INSERT, which is omitted if it gets no rows. Add all
// rows before the next statement. A row has the values of columns, followed by those of optionalColumns.
//
// The default of an optional column must be NULL, empty, 0 or FALSE. The statement omits optionalColumns if no row sets
// one, because MySQL's time grows with the number of values.
func (b *StatementBatch) AddInsert(table, columns string, optionalColumns ...string) (addRow func(values ...any)) {
	b.finishInsert()
	insert := &pendingInsert{
		table: table, columns: columns, optionalColumns: optionalColumns, firstArgIndex: len(b.args),
	}
	b.insert = insert
	return func(values ...any) {
		optionalValues := values[len(values)-len(optionalColumns):]
		insert.hasOptionalValue = insert.hasOptionalValue || slices.ContainsFunc(optionalValues, isNotDefault)
		insert.rowCount++
		b.args = append(b.args, values...)
	}
}

func isNotDefault(value any) bool {
	return value != nil && value != any("") && value != any(int64(0)) && value != any(false)
}

// finishInsert writes the text of the pending INSERT, if there is one with rows.
func (b *StatementBatch) finishInsert() {
	insert := b.insert
	b.insert = nil
	if insert == nil || insert.rowCount == 0 {
		return
	}
	values, columns := b.args[insert.firstArgIndex:], insert.columns
	valueCount := len(values) / insert.rowCount
	if insert.hasOptionalValue {
		columns += ", " + strings.Join(insert.optionalColumns, ", ")
	} else {
		// Each row moves towards the start of the same array.
		rows := slices.Chunk(values, valueCount)
		b.args, valueCount = b.args[:insert.firstArgIndex], valueCount-len(insert.optionalColumns)
		for row := range rows {
			b.args = append(b.args, row[:valueCount]...)
		}
	}
	rowsText := strings.Repeat(","+Placeholders(valueCount), insert.rowCount)[1:]
	b.Add("INSERT INTO " + insert.table + " (" + columns + ") VALUES " + rowsText)
}
