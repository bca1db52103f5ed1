package order

import (
	"strings"

	"github.com/nyaruka/phonenumbers"
)

const (
	koreaRegion      = "KR"
	koreaCountryCode = 82
	// safeNumberPrefix starts a Korean relay number (안심번호), whose first group has four digits.
	safeNumberPrefix = "050"
)

// formatPhone returns a Korean number as 010-1234-5678, any other as +14155550100, and "" if input is not a
// phone number. Letters and extensions are not accepted.
func formatPhone(input string) string {
	digits := toNationalDigits(extractDigits(input))
	if len(digits) == 11 && strings.HasPrefix(digits, "010") {
		return groupDigits(digits, 3) // Nearly every order has such a number, and parsing costs about 15 µs.
	}
	number, err := phonenumbers.Parse(digits, koreaRegion)
	switch {
	case err != nil:
		return ""
	case number.GetCountryCode() != koreaCountryCode && phonenumbers.IsPossibleNumber(number):
		return phonenumbers.Format(number, phonenumbers.E164)
	case !phonenumbers.IsValidNumber(number):
		return ""
	}
	national := phonenumbers.Format(number, phonenumbers.NATIONAL)
	if strings.HasPrefix(national, safeNumberPrefix) {
		return groupDigits(extractDigits(national), 4) // The library puts the hyphen after three digits.
	}
	return national
}

// groupDigits puts hyphens after the first prefixLength digits and before the last four.
func groupDigits(digits string, prefixLength int) string {
	suffixIndex := len(digits) - 4
	return digits[:prefixLength] + "-" + digits[prefixLength:suffixIndex] + "-" + digits[suffixIndex:]
}
