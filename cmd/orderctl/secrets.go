package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jumun/jumun/internal/dev/stack"
)

type secretsCommand struct {
	SplitInto string `placeholder:"DIR" help:"Instead, write the environment's secrets to DIR/SERVICE/env by service."`
}

func (c secretsCommand) Run(out Printer) error {
	if c.SplitInto == "" {
		printExports(out, stack.GenerateSecrets())
		return nil
	}
	for service, secrets := range stack.SplitSecrets(os.Environ()) {
		if err := writeExports(filepath.Join(c.SplitInto, service, "env"), secrets); err != nil {
			return fmt.Errorf("write the secrets of %s: %w", service, err)
		}
	}
	return nil
}

// writeExports atomically replaces the file at path with the exports of environ. Only its owner can read the file.
func writeExports(path string, environ []string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	var exports bytes.Buffer
	printExports(Printer{&exports}, environ)
	if err := os.WriteFile(path+".new", exports.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
