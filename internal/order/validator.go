package order

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The input limits. Lengths count characters.
const (
	maxLines           = 100
	maxOptions         = 50
	maxPayments        = 4
	maxFees            = 20
	maxDiscounts       = 120
	maxMetadataEntries = 20
	maxQuantity        = 999
	maxRefunds         = 200
	maxWon             = 100_000_000
	maxIDLength        = 64
	maxNameLength      = 200
	maxNoteLength      = 500
	maxFieldErrors     = 50
)

// fieldPath is a JSON pointer in parts. It is formatted only for an invalid field, so valid input allocates nothing.
type fieldPath struct {
	// object is the pointer of a parent that is no element of a list.
	object            string
	list, innerList   string
	index, innerIndex int
	field             string
}

func (p fieldPath) withField(field string) fieldPath {
	p.field = field
	return p
}

func (p fieldPath) String() string {
	pointer := p.object
	if p.list != "" {
		pointer = fmt.Sprintf("%s/%d", p.list, p.index)
	}
	if p.innerList != "" {
		pointer += fmt.Sprintf("%s/%d", p.innerList, p.innerIndex)
	}
	return pointer + p.field
}

// validator collects up to maxFieldErrors field errors, so that one Error reports them all.
type validator struct{ fieldErrors []FieldError }

// getError returns a CodeInvalid error with the collected field errors, or nil if there are none.
func (v *validator) getError() error {
	if len(v.fieldErrors) == 0 {
		return nil
	}
	return NewValidationError(v.fieldErrors...)
}

func (v *validator) addError(path fieldPath, detail string) {
	if len(v.fieldErrors) < maxFieldErrors {
		v.fieldErrors = append(v.fieldErrors, FieldError{Pointer: path.String(), Detail: detail})
	}
}

func (v *validator) addErrorUnless(isValid bool, path fieldPath, detail string) {
	if !isValid {
		v.addError(path, detail)
	}
}

// validateText validates optional text, which may contain line breaks and tabs but no other control character.
func (v *validator) validateText(path fieldPath, text string, maxLength int) {
	if len(text) > maxLength && utf8.RuneCountInString(text) > maxLength {
		v.addError(path, fmt.Sprintf("must be at most %d characters", maxLength))
	}
	isForbidden := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' }
	isValid := utf8.ValidString(text) && !strings.ContainsFunc(text, isForbidden)
	v.addErrorUnless(isValid, path, "must not hold control characters")
}

func (v *validator) validateRequiredText(path fieldPath, text string, maxLength int) {
	v.addErrorUnless(strings.TrimSpace(text) != "", path, "is required")
	v.validateText(path, text, maxLength)
}

// validateID also rejects surrounding whitespace, line breaks and tabs, because ids are compared byte for byte.
func (v *validator) validateID(path fieldPath, id string, maxLength int) {
	v.validateRequiredText(path, id, maxLength)
	trimmed := strings.TrimSpace(id)
	if trimmed != "" && (trimmed != id || strings.ContainsAny(id, "\n\r\t")) {
		v.addError(path, "must not begin or end with a space, or hold a line break or tab")
	}
}

// ValidateID returns a CodeInvalid error for jsonPointer unless id is a valid customer, shop or actor id.
func ValidateID(jsonPointer, id string) error {
	var v validator
	v.validateID(fieldPath{field: jsonPointer}, id, maxIDLength)
	return v.getError()
}

func validateRange[N int | Won](v *validator, path fieldPath, value, minimum, maximum N) {
	if value < minimum || value > maximum {
		v.addError(path, fmt.Sprintf("must be a whole number from %d to %d", minimum, maximum))
	}
}

func validateEnum[T ~string](v *validator, path fieldPath, value T, allowedValues ...T) {
	if !slices.Contains(allowedValues, value) {
		v.addError(path, "must be one of "+joinNames(allowedValues, ", "))
	}
}

func joinNames[T ~string](values []T, separator string) string {
	names := make([]string, len(values))
	for i, name := range values {
		names[i] = string(name)
	}
	return strings.Join(names, separator)
}

// validateListLength returns items for further validation, or nil if there are more than maxLength.
func validateListLength[T any](v *validator, path fieldPath, items []T, maxLength int) []T {
	if len(items) > maxLength {
		v.addError(path, fmt.Sprintf("must have at most %d entries", maxLength))
		return nil
	}
	return items
}
