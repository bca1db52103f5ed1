package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/storage"
	"github.com/jumun/jumun/internal/vault"
)

type keysCommand struct {
	Rotate keysRotateCommand `cmd:"" help:"Re-encrypt every identity number with the first key of ORDER_IDENTITY_KEY."`
}

type keysRotateCommand struct {
	Force bool `help:"Rotate even if the keys appear to be in the wrong order, or to differ from the services' keys."`
}

type keysRotateSettings struct {
	config.Store
	config.Identity
}

func (keysRotateCommand) Help() string {
	return `Run it once order-api and all processors have ORDER_IDENTITY_KEY=new,old: it retires the old key, and a
process that still encrypts with that key stops serving. When it has finished, restart them with the new key alone.

Orders are served meanwhile. It can be interrupted and run again. It exits with code 3 and lists the orders if
no key decrypts their identity numbers.

Example:

	ORDER_IDENTITY_KEY="$new,$old" orderctl keys rotate`
}

func (c keysRotateCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	settings, err := config.Load[keysRotateSettings](environ)
	if err != nil {
		return err
	}
	identities, err := vault.New(settings.IdentityKeys)
	if err != nil {
		return err
	}
	progress := startProgressBar("Re-encrypting")
	report, err := storage.RotateKeys(ctx, settings.Store, identities, c.Force, progress.addOrders)
	progress.stop()
	if errors.Is(err, storage.ErrUnsafeRotation) {
		return fmt.Errorf("%w, or pass --force if this list is intended", err)
	}
	if err != nil {
		return fmt.Errorf("the rotation stopped after %s, so keep every key and run it again: %w",
			formatCount(report.OrderCount, "order"), cmp.Or(context.Cause(ctx), err))
	}
	out.PrintLinef("Checked %s, and re-encrypted %s. Only the first key of ORDER_IDENTITY_KEY is required now.",
		formatCount(report.OrderCount, "order"), formatCount(report.ReencryptedCount, "identity number"))
	if report.UnreadableCount == 0 {
		return nil
	}
	out.PrintLinef("Unreadable, %d of %d:", len(report.UnreadableNumbers), report.UnreadableCount)
	for _, number := range report.UnreadableNumbers {
		out.PrintLinef("%s", number)
	}
	return checkErrorf(
		"no key decrypts the identity number of %s: if a key is missing, append it and run this again with --force",
		formatCount(report.UnreadableCount, "order"))
}
