package orderstore

import (
	"database/sql"
	"fmt"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/shardsql"
)

// insertDetailRows adds the rows of orders in the normalised tables that the snapshot copies. They never change.
func insertDetailRows(writes *shardsql.StatementBatch, orders []*order.Order) {
	addRow := writes.AddInsert("order_lines", "number, line_index, menu_id, name, unit_price, quantity", "tax_free")
	for _, o := range orders {
		for i, line := range o.Lines {
			addRow(int64(o.Number), int64(i), line.MenuID, line.Name, int64(line.UnitPrice), int64(line.Quantity),
				line.IsTaxFree)
		}
	}
	addRow = writes.AddInsert("order_options", "number, line_index, option_index, option_id, name, price",
		"group_name", "quantity")
	for _, o := range orders {
		for i, line := range o.Lines {
			for j, option := range line.Options {
				addRow(int64(o.Number), int64(i), int64(j), option.ID, option.Name, int64(option.Price), option.Group,
					int64(option.Quantity))
			}
		}
	}
	addRow = writes.AddInsert("order_payments", "number, payment_index, method, amount, payment_key, gateway_order_id")
	for _, o := range orders {
		for i, payment := range o.Payments {
			addRow(int64(o.Number), int64(i), string(payment.Method), int64(payment.Amount), payment.Key,
				payment.GatewayOrderID)
		}
	}
	addRow = writes.AddInsert("order_fees", "number, fee_index, name, amount, tax_free")
	for _, o := range orders {
		for i, fee := range o.Fees {
			addRow(int64(o.Number), int64(i), fee.Name, int64(fee.Amount), fee.IsTaxFree)
		}
	}
	addRow = writes.AddInsert("order_discounts", "number, discount_index, name, amount, funded_by, target, line_index")
	for _, o := range orders {
		for i, d := range o.Discounts {
			addRow(int64(o.Number), int64(i), d.Name, int64(d.Amount), string(d.FundedBy), string(d.Target),
				d.LineIndex)
		}
	}
}

// addTableQueries adds the queries that fill orderRows.tables for the orders that match where.
func (l rowsByOrder) addTableQueries(reads *shardsql.StatementBatch, where string) {
	addQuery := func(columnsAndTable, sortColumns string, scanRow func(*sql.Rows) error) {
		reads.Add("SELECT number, " + columnsAndTable + buildChildClauses(where) + ", " + sortColumns).ScanRows(scanRow)
	}
	addQuery("menu_id, name, unit_price, quantity, tax_free FROM order_lines", "line_index", l.scanLine)
	addQuery("line_index, option_id, name, price, group_name, quantity FROM order_options", "line_index, option_index",
		l.scanOption)
	addQuery("method, amount, payment_key, gateway_order_id FROM order_payments", "payment_index", l.scanPayment)
	addQuery("name, amount, tax_free FROM order_fees", "fee_index", l.scanFee)
	addQuery("name, amount, funded_by, target, line_index FROM order_discounts", "discount_index", l.scanDiscount)
}

func (l rowsByOrder) scanLine(row *sql.Rows) error {
	var number order.Number
	var line snapshotLine
	err := row.Scan((*int64)(&number), &line.MenuID, &line.Name, (*int64)(&line.UnitPrice), &line.Quantity,
		&line.IsTaxFree)
	if r := l[number]; r != nil {
		r.tables.Lines = append(r.tables.Lines, line)
	}
	return err
}

func (l rowsByOrder) scanOption(row *sql.Rows) error {
	var number order.Number
	var lineIndex uint
	var option snapshotOption
	err := row.Scan((*int64)(&number), &lineIndex, &option.ID, &option.Name, (*int64)(&option.Price), &option.Group,
		&option.Quantity)
	r := l[number]
	if err != nil || r == nil {
		return err
	}
	if lineIndex >= uint(len(r.tables.Lines)) {
		r.setError(fmt.Errorf("it has an option for line %d, which is missing", lineIndex))
		return nil
	}
	line := &r.tables.Lines[lineIndex]
	line.Options = append(line.Options, option)
	return nil
}

func (l rowsByOrder) scanPayment(row *sql.Rows) error {
	var number order.Number
	var p snapshotPayment
	err := row.Scan((*int64)(&number), (*string)(&p.Method), (*int64)(&p.Amount), &p.Key, &p.GatewayOrderID)
	if r := l[number]; r != nil {
		r.tables.Payments = append(r.tables.Payments, p)
	}
	return err
}

func (l rowsByOrder) scanFee(row *sql.Rows) error {
	var number order.Number
	var fee snapshotFee
	err := row.Scan(&number, &fee.Name, &fee.Amount, &fee.IsTaxFree)
	if r := l[number]; r != nil {
		r.tables.Fees = append(r.tables.Fees, fee)
	}
	return err
}

func (l rowsByOrder) scanDiscount(row *sql.Rows) error {
	var number order.Number
	var d snapshotDiscount
	err := row.Scan(&number, &d.Name, &d.Amount, &d.Scope.FundedBy, &d.Scope.Target, &d.Scope.LineIndex)
	if r := l[number]; r != nil {
		r.tables.Discounts = append(r.tables.Discounts, d)
	}
	return err
}
