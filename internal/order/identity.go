package order

import (
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"
)

// ReceiptRequest is a request for a cash receipt (현금영수증).
type ReceiptRequest struct {
	Purpose  Purpose
	Identity Identity
}

// Purpose is the tax purpose of a receipt.
type Purpose string

// The purposes: 소득공제 and 지출증빙.
const (
	IncomeDeduction Purpose = "income_deduction"
	BusinessExpense Purpose = "business_expense"
)

// Identity identifies the recipient of a receipt.
type Identity struct {
	Kind IdentityKind
	// Number is masked by Encrypt, which runs before the order is created.
	Number     string
	Ciphertext []byte
}

// IdentityKind is a kind of number that identifies a taxpayer.
type IdentityKind string

// The identity kinds. Resident registration numbers are not accepted.
const (
	MobileIdentity   IdentityKind = "mobile"
	BusinessIdentity IdentityKind = "business"
	CardIdentity     IdentityKind = "card"
)

// SelfIssueNumber is the tax service's number for a receipt that the customer did not request.
const SelfIssueNumber = "0100001234"

// SelfIssue is the ReceiptRequest of a receipt for SelfIssueNumber.
var SelfIssue = ReceiptRequest{
	Purpose: IncomeDeduction, Identity: Identity{Kind: MobileIdentity, Number: "******1234"},
}

// Encrypt sets Ciphertext to the result of encrypt, and masks all but the last four digits of Number.
func (i *Identity) Encrypt(encrypt func(number string) []byte) {
	maskedLength := len(i.Number) - 4
	i.Ciphertext = encrypt(i.Number)
	i.Number = strings.Repeat("*", maskedLength) + i.Number[maskedLength:]
}

func (r *ReceiptRequest) normalize(v *validator) {
	validateEnum(v, fieldPath{field: "/cash_receipt/purpose"}, r.Purpose, IncomeDeduction, BusinessExpense)
	kindPath := fieldPath{field: "/cash_receipt/identity/kind"}
	numberPath := fieldPath{field: "/cash_receipt/identity/number"}
	digits := extractDigits(r.Identity.Number)
	switch r.Identity.Kind {
	case MobileIdentity:
		digits = toNationalDigits(digits)
		v.addErrorUnless(isMobileNumber(digits), numberPath, "must be a Korean mobile number, such as 010-1234-5678")
	case CardIdentity:
		v.addErrorUnless(len(digits) >= 13 && len(digits) <= 19 && digits[0] != '+', numberPath,
			"must be a card number of 13 to 19 digits")
		v.addErrorUnless(!isResidentNumber(digits), numberPath,
			"looks like a resident registration number, which is not taken")
	case BusinessIdentity:
		v.addErrorUnless(isBusinessNumber(digits), numberPath,
			"must be a business number of 10 digits with a right check digit")
		v.addErrorUnless(r.Purpose != IncomeDeduction, kindPath, "cannot be business for an income deduction")
	default:
		validateEnum(v, kindPath, r.Identity.Kind, MobileIdentity, BusinessIdentity, CardIdentity)
	}
	r.Identity.Number = digits
}

// extractDigits returns the digits and any leading plus of input. It returns "" if input has any other character
// that is not a separator.
func extractDigits(input string) string {
	digits := make([]byte, 0, 20)
	for _, r := range width.Narrow.String(input) {
		switch {
		case r >= '0' && r <= '9', r == '+' && len(digits) == 0:
			digits = append(digits, byte(r))
		case !isSeparator(r):
			return ""
		}
	}
	return string(digits)
}

func isSeparator(r rune) bool {
	return strings.ContainsRune(".()−", r) ||
		unicode.In(r, unicode.White_Space, unicode.Pd, unicode.Cf, unicode.Variation_Selector)
}

// toNationalDigits converts +82 10… and +82 (0)10… to 010…, with or without the plus.
func toNationalDigits(digits string) string {
	if subscriberDigits, found := strings.CutPrefix(strings.TrimPrefix(digits, "+"), "82"); found {
		return "0" + strings.TrimPrefix(subscriberDigits, "0")
	}
	return digits
}

func isMobileNumber(digits string) bool {
	return (len(digits) == 10 || len(digits) == 11) &&
		strings.HasPrefix(digits, "01") && strings.ContainsAny(digits[2:3], "016789")
}

// isResidentNumber reports whether digits has the form of a resident registration number: a date of birth, and
// a valid digit for sex and century.
func isResidentNumber(digits string) bool {
	if len(digits) != 13 || digits[6] < '1' || digits[6] > '8' {
		return false
	}
	_, err := time.Parse("060102", digits[:6])
	return err == nil
}

func isBusinessNumber(digits string) bool {
	if len(digits) != 10 || digits[0] == '+' || digits == "0000000000" {
		return false
	}
	sum := int(digits[8]-'0') * 5 / 10
	for i, weight := range []int{1, 3, 7, 1, 3, 7, 1, 3, 5, 1} {
		sum += int(digits[i]-'0') * weight
	}
	return sum%10 == 0
}
