package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"
)

// Load reads T from NAME=value pairs, in the format of os.Environ. A later pair overrides an earlier one.
// The error names every variable that is missing or invalid.
func Load[T any](environ []string) (T, error) {
	values := env.ToMap(environ)
	for name, value := range values {
		values[name] = strings.TrimSpace(value)
	}
	settings, err := env.ParseAsWithOptions[T](env.Options{Environment: values})

	var errs []error
	names := ListVariables[T]()
	for _, name := range names {
		prefix, isURL := strings.CutSuffix(name, "_URL")
		keyName := prefix + "_KEY"
		if isURL && values[name] != "" && values[keyName] == "" && slices.Contains(names, keyName) {
			errs = append(errs, fmt.Errorf("%s must be set, since %s is", keyName, name))
		}
		if err != nil {
			errs = append(errs, validateVariable[T](name, values[name]))
		}
	}
	return settings, errors.Join(errs...)
}

// validateVariable returns an error that names the variable if its value is invalid, or is required and empty. It
// parses the variable in isolation, because the library's errors name struct fields instead of variables.
func validateVariable[T any](name, value string) error {
	_, err := env.ParseAsWithOptions[T](env.Options{Environment: env.ToMap([]string{name + "=" + value})})
	if parseErr, ok := errors.AsType[env.ParseError](err); ok {
		return fmt.Errorf("%s: %w", name, parseErr.Err)
	}
	aggregateErr, isAggregate := errors.AsType[env.AggregateError](err)
	if isAggregate && slices.Contains(aggregateErr.Errors, error(env.EmptyVarError{Key: name})) {
		return fmt.Errorf("%s must be set", name)
	}
	return nil
}

// ListVariables lists the variables that T reads.
func ListVariables[T any]() []string {
	fields, err := env.GetFieldParams(new(T))
	if err != nil {
		panic(err) // Only an invalid struct tag causes this error.
	}
	var names []string
	for _, field := range fields {
		if !slices.Contains(names, field.Key) {
			names = append(names, field.Key)
		}
	}
	return names
}
