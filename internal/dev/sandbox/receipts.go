package sandbox

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// Mobile numbers that trigger a failure when they are the identity of a cash receipt.
const (
	// RejectedIdentity is rejected immediately.
	RejectedIdentity = "01044440001"
	// FailingIdentity is accepted, and is listed as failed a second later.
	FailingIdentity = "01044440002"
)

const (
	// receiptProcessingDelay simulates the one or two days until the tax office confirms or rejects a receipt.
	receiptProcessingDelay = time.Second

	defaultPageSize = "100"
	maxPageSize     = 10_000
)

// receipt is the journal record of an issue or a cancellation. Its key is its date and its index within that date.
type receipt struct {
	Receipt receiptObject `json:"receipt"`
	// FinalAt is when the status changes from IN_PROGRESS to COMPLETED, or to FAILED if Fails is set.
	FinalAt time.Time `json:"settles_at"`
	Fails   bool      `json:"fails,omitzero"`
	// Balance is the amount that can still be cancelled, and TaxFreeBalance its tax-free part.
	Balance        int64 `json:"balance,omitzero"`
	TaxFreeBalance int64 `json:"tax_free_balance,omitzero"`
}

const (
	receipts          table[receipt] = "receipt"
	receiptCountByDay table[int]     = "receipts-on"
)

var (
	mobileOrCardPattern   = regexp.MustCompile(`^(01\d{8,9}|\d{13,19})$`)
	businessNumberPattern = regexp.MustCompile(`^\d{10}$`)
)

func formatReceiptKey(day string, index int) string { return day + "-" + strconv.Itoa(index) }

// getCurrentObject returns the receipt's API object with its status at the current time.
func (r receipt) getCurrentObject() receiptObject {
	switch {
	case time.Now().Before(r.FinalAt):
		r.Receipt.IssueStatus = issueInProgress
	case r.Fails:
		r.Receipt.IssueStatus = issueFailed
		r.Receipt.Failure = &failureObject{
			Code: codeInvalidCashReceiptInfo, Message: "The tax office did not accept the identity number.",
		}
	default:
		r.Receipt.IssueStatus = issueCompleted
	}
	return r.Receipt
}

// isValidIdentity reports whether identity can be the customerIdentityNumber of a receipt of receiptType.
func isValidIdentity(identity, receiptType string) bool {
	return mobileOrCardPattern.MatchString(identity) ||
		(receiptType == typeBusinessExpense && businessNumberPattern.MatchString(identity))
}

// issueReceipt serves POST /v1/cash-receipts.
func issueReceipt(tx *transaction, r request) response {
	var body issueReceiptRequest
	err := json.Unmarshal(r.body, &body)
	identity := body.IdentityNumber
	switch {
	case err != nil || body.Amount <= 0 || !orderIDPattern.MatchString(body.OrderID):
		return rejectInvalidRequest("Send an orderId of 6 to 64 letters, digits, - and _, and an amount above zero.")
	case !isValidTaxFreeAmount(body.TaxFreeAmount, body.Amount):
		return rejectTaxFreeAmount()
	case body.OrderName == "" || utf8.RuneCountInString(body.OrderName) > maxOrderNameLength:
		return rejectInvalidRequest("Send an orderName of up to 100 characters.")
	case body.Type != typeIncomeDeduction && body.Type != typeBusinessExpense:
		return rejectInvalidRequest("The type is 소득공제 or 지출증빙.")
	case identity == RejectedIdentity || !isValidIdentity(identity, body.Type):
		return rejectInvalidRequest("The customerIdentityNumber cannot be used for this type.")
	}
	updateStats(tx, func(stats *Stats) { stats.Receipts++ })
	result := storeReceipt(tx, receipt{
		Receipt: receiptObject{
			OrderID: body.OrderID, OrderName: body.OrderName, Type: body.Type,
			TransactionType: transactionConfirm, Amount: body.Amount, TaxFreeAmount: body.TaxFreeAmount,
		},
		Fails: identity == FailingIdentity, Balance: body.Amount, TaxFreeBalance: body.TaxFreeAmount,
	}, Receipt{body.Amount, body.TaxFreeAmount})
	return injectError(result, r.mode, codeCommonError)
}

// cancelReceipt serves POST /v1/cash-receipts/{key}/cancel. Without an amount it cancels the whole balance.
func cancelReceipt(tx *transaction, r request) response {
	issued, found := receipts.get(tx, r.PathValue("key"))
	var body cancelReceiptRequest
	isMalformed := len(r.body) > 0 && json.Unmarshal(r.body, &body) != nil
	amount, taxFreeAmount := issued.Balance, issued.TaxFreeBalance
	if body.Amount != nil {
		amount, taxFreeAmount = *body.Amount, body.TaxFreeAmount
	}
	switch {
	case !found:
		return respondError(http.StatusNotFound, codeNotFoundCashReceipt, "There is no such receipt.")
	case isMalformed, amount <= 0, amount > issued.Balance:
		return rejectInvalidRequest("The amount must be above zero, and at most the receipt's balance.")
	case !isValidTaxFreeAmount(taxFreeAmount, amount):
		return rejectTaxFreeAmount()
	case !isValidTaxFreeAmount(issued.TaxFreeBalance-taxFreeAmount, issued.Balance-amount):
		return rejectInvalidRequest("The cancellation exceeds the receipt's taxable or tax-free balance.")
	case issued.getCurrentObject().IssueStatus == issueFailed:
		return rejectInvalidRequest("A receipt that failed cannot be cancelled.")
	}
	issued.Balance -= amount
	issued.TaxFreeBalance -= taxFreeAmount
	receipts.put(tx, issued.Receipt.ReceiptKey, issued)

	cancellation := receipt{Receipt: issued.Receipt, Fails: issued.Fails}
	cancellation.Receipt.TransactionType = transactionCancel
	cancellation.Receipt.Amount, cancellation.Receipt.TaxFreeAmount = amount, taxFreeAmount
	if issued.Fails {
		cancellation.FinalAt = issued.FinalAt // The cancellation fails at the same time as the receipt.
	}
	updateStats(tx, func(stats *Stats) { stats.ReceiptCancellations++ })
	return injectError(storeReceipt(tx, cancellation, Receipt{-amount, -taxFreeAmount}), r.mode, codeCommonError)
}

// storeReceipt assigns the next key of the current date to r, stores it, adds signedAmounts to its order's ledger, and
// returns the response.
func storeReceipt(tx *transaction, r receipt, signedAmounts Receipt) response {
	r.Receipt.RequestedAt = getSeoulTime()
	if r.FinalAt.IsZero() {
		r.FinalAt = time.Now().Add(receiptProcessingDelay)
	}
	day := r.Receipt.RequestedAt.Format(time.DateOnly)
	receiptCountByDay.update(tx, day, func(index *int) {
		*index++
		r.Receipt.ReceiptKey, r.Receipt.IssueNumber = formatReceiptKey(day, *index), fmt.Sprintf("%09d", *index)
	})
	r.Receipt.ReceiptURL = "https://sandbox.invalid/receipts/" + r.Receipt.ReceiptKey
	receipts.put(tx, r.Receipt.ReceiptKey, r)

	entry := receiptEntry{Receipt: signedAmounts}
	if r.Fails {
		entry.FailsAt = r.FinalAt
	}
	accounts.update(tx, r.Receipt.OrderID, func(orderAccount *account) {
		orderAccount.Receipts = append(orderAccount.Receipts, entry)
	})
	return respondOK(r.getCurrentObject())
}

// listReceipts serves GET /v1/cash-receipts: one page of the receipts of one date.
func listReceipts(tx *transaction, r request) response {
	query := r.URL.Query()
	day := query.Get("requestDate")
	_, dayErr := time.Parse(time.DateOnly, day)
	cursor, cursorErr := strconv.Atoi(cmp.Or(query.Get("cursor"), "0"))
	limit, limitErr := strconv.Atoi(cmp.Or(query.Get("limit"), defaultPageSize))
	if cmp.Or(dayErr, cursorErr, limitErr) != nil || cursor < 0 || limit < 1 || limit > maxPageSize {
		return rejectInvalidRequest("Send requestDate as YYYY-MM-DD, the last page's lastCursor as cursor, " +
			"and a limit of 1 to 10000.")
	}
	receiptCount, _ := receiptCountByDay.get(tx, day)
	var listed []receiptObject
	for cursor < receiptCount && len(listed) < limit {
		cursor++
		entry, _ := receipts.get(tx, formatReceiptKey(day, cursor))
		listed = append(listed, entry.getCurrentObject())
	}
	return respondOK(receiptPage{HasNext: cursor < receiptCount, LastCursor: cursor, Data: listed})
}
