package export

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	// formulaCharacters start a formula in a spreadsheet. East Asian versions also accept the full-width forms.
	formulaCharacters = "=+-@＝＋－＠"
	// foreignSeparators end a cell when a spreadsheet expects another delimiter than the comma.
	foreignSeparators = ";\t\r\n"
)

var (
	// convertiblePattern matches text that a spreadsheet may convert to a number, a date or a time.
	convertiblePattern = regexp.MustCompile(`^(?i)(?:\PL|[etz년월일시분초]|[ap]m?|오[전후]|` +
		`(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)*$`)
	embeddedFormulaPattern = regexp.MustCompile(`([` + foreignSeparators + `])([\pZ\p{Cf}"]*[=+\-@＝＋－＠])`)
)

// escapeText returns text as a cell that a spreadsheet neither evaluates nor converts. Where needed, it inserts an
// apostrophe at the start and after a foreign separator. Text that starts with an apostrophe gets another, so a reader
// can always remove a leading one.
func escapeText(text string) string {
	if strings.ContainsAny(text, foreignSeparators) {
		text = embeddedFormulaPattern.ReplaceAllString(text, "$1'$2")
	}
	if hasUnsafePrefix(text) || isConvertible(text) {
		return "'" + text
	}
	return text
}

// hasUnsafePrefix reports whether text starts with a formula character, or with one that may be skipped before it.
func hasUnsafePrefix(text string) bool {
	for _, first := range text {
		return strings.ContainsRune(formulaCharacters+`'"#`, first) || unicode.IsSpace(first) || !unicode.IsPrint(first)
	}
	return false
}

// isConvertible reports whether a spreadsheet may read text as a Boolean, a number, a date or a time.
func isConvertible(text string) bool {
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return true
	}
	return strings.ContainsFunc(text, unicode.IsDigit) && convertiblePattern.MatchString(text)
}
