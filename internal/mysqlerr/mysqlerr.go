// Package mysqlerr classifies the errors that a MySQL server returns.
package mysqlerr

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// MySQL's error numbers.
const (
	fileWriteFailed   = 3
	diskFull          = 1021
	writeFailed       = 1026
	storageEngineFail = 1030
	accessDenied      = 1045
	nullNotAllowed    = 1048
	unknownDatabase   = 1049
	unknownColumn     = 1054
	duplicateKey      = 1062
	syntaxError       = 1064
	tableFull         = 1114
	unknownTable      = 1146
	deadlock          = 1213
	missingValue      = 1364
	incorrectValue    = 1366
)

// IsServerError reports whether the server returned err. After any other error, such as a broken connection,
// the outcome of a statement is unknown.
func IsServerError(err error) bool {
	_, isServerError := errors.AsType[*mysql.MySQLError](err)
	return isServerError
}

// IsInvalidStatement reports whether the server rejected a statement's text or values, so that a retry would fail too.
// SQLSTATE class 21 is a cardinality violation, and class 22 a data exception.
func IsInvalidStatement(err error) bool {
	serverError, isServerError := errors.AsType[*mysql.MySQLError](err)
	return isServerError && slices.Contains([]string{"21", "22"}, string(serverError.SQLState[:2])) ||
		hasNumber(err, nullNotAllowed, unknownColumn, syntaxError, missingValue, incorrectValue)
}

// IsAccessDenied reports whether the server rejected the credentials.
func IsAccessDenied(err error) bool { return hasNumber(err, accessDenied) }

// IsUnknownDatabase reports whether the database does not exist.
func IsUnknownDatabase(err error) bool { return hasNumber(err, unknownDatabase) }

// IsUnknownTable reports whether a table does not exist.
func IsUnknownTable(err error) bool { return hasNumber(err, unknownTable) }

// IsDuplicateKey reports whether a statement violated a unique key.
func IsDuplicateKey(err error) bool { return hasNumber(err, duplicateKey) }

// IsDeadlock reports whether the server rolled the transaction back to resolve a deadlock.
func IsDeadlock(err error) bool { return hasNumber(err, deadlock) }

// IsOutOfSpace reports whether the server could not extend a file.
func IsOutOfSpace(err error) bool {
	return hasNumber(err, fileWriteFailed, diskFull, writeFailed, storageEngineFail, tableFull)
}

func hasNumber(err error, numbers ...uint16) bool {
	serverError, isServerError := errors.AsType[*mysql.MySQLError](err)
	return isServerError && slices.Contains(numbers, serverError.Number)
}
