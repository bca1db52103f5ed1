package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
)

type tokenCommand struct {
	Role     order.Role    `arg:"" enum:"${roles}" help:"One of ${enum}."`
	Subject  string        `arg:"" optional:"" help:"The customer's or shop's id, or a name for the history."`
	Lifetime time.Duration `default:"24h" help:"Time until the token expires."`
}

func (tokenCommand) Help() string {
	return `The token is signed with ORDER_JWT_SECRET.

Examples:

	orderctl token checkout
	orderctl token shop s-42`
}

func (c tokenCommand) Run(environ Environ, out Printer) error {
	if c.Subject == "" && (c.Role == order.RoleCustomer || c.Role == order.RoleShop) {
		return usageErrorf("a %[1]s's token needs the %[1]s's id: orderctl token %[1]s ID", c.Role)
	}
	settings, err := config.Load[config.Tokens](environ)
	if err != nil {
		return err
	}
	actor := order.Actor{Role: c.Role, ID: cmp.Or(c.Subject, string(c.Role))}
	token, err := auth.SignToken(settings, actor, c.Lifetime)
	if err != nil {
		return err
	}
	out.PrintLinef("%s", token)
	return nil
}

// formatRoleNames returns the value of an enum tag that accepts order.Roles.
func formatRoleNames() string {
	return strings.Join(lo.Map(order.Roles, func(role order.Role, _ int) string { return string(role) }), ",")
}
