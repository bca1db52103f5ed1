package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/provider/webhook"
	"github.com/jumun/jumun/sharding/ordernum"
)

// upCommand has pointer fields: an omitted flag is nil, and the stack keeps its stored value.
type upCommand struct {
	ShardCount *int `name:"shards" placeholder:"N" help:"MySQL servers (initially 2). Added ones need \"shards grow\"."`

	PortBase    *int    `placeholder:"N" help:"Use the ports N..N+99 (initially 8080). 0 finds a free range."`
	Clock       *string `placeholder:"TIME" help:"Set the business clock to an RFC 3339 time, or reset it to \"now\"."`
	Topic       *bool   `negatable:"" help:"Publish external events (initially on)."`
	Gateway     *bool   `negatable:"" help:"Serve both APIs on one address, port base + 9 (initially off)."`
	ServersOnly *bool   `negatable:"with-services" help:"Run only MySQL, MongoDB and LocalStack, for the tests."`
}

func (upCommand) Help() string {
	return `The stack keeps its data and stores these flags. A service is restarted when its executable or its
settings have changed. ORDER_ variables that the stack does not set itself go to the services that read them.

A provider's address or key in the environment replaces the sandbox's for this start only.

Examples:

	orderctl up
	orderctl up --shards 3 --port-base 9000
	orderctl up --clock 2030-01-31T23:59:00+09:00
	ORDER_ACCEPT_WITHIN=30s orderctl up
	ORDER_GATEWAY_ORIGINS=http://127.0.0.1:8000 orderctl up --gateway
	ORDER_PAYMENTS_URL=https://api.tosspayments.com ORDER_PAYMENTS_KEY=test_sk_… orderctl up`
}

func (c upCommand) Run(ctx context.Context, s *stack.Stack, out Printer) error {
	if err := c.applyFlags(&s.Options); err != nil {
		return err
	}
	if err := s.ValidateGatewaySettings(); err != nil {
		return usageErrorf("%w", err)
	}
	if c.PortBase != nil && *c.PortBase == 0 && !s.IsRunning() {
		portBase, releasePorts, err := stack.ReservePorts(ctx)
		if err != nil {
			return err
		}
		defer releasePorts()
		s.PortBase = portBase
	}
	if err := applyProviderOverrides(s); err != nil {
		return err
	}
	previousOverrides, err := s.ListOverriddenVariables()
	if err != nil {
		return err
	}
	executablePath, err := os.Executable()
	if err != nil {
		return err
	}
	executablePath, err = filepath.EvalSymlinks(executablePath)
	if err != nil {
		return err
	}
	s.BinDir = filepath.Dir(executablePath)
	if err := s.Up(ctx); err != nil {
		return err
	}
	warnAboutStaleExports(s, Printer{os.Stderr})
	out.PrintLinef("The stack in %s is ready.", s.Dir)
	if s.ServersOnly {
		return nil
	}
	if err := reportProviderOverrides(s, previousOverrides, out); err != nil {
		return err
	}
	out.PrintLinef("")
	rows := [][]string{
		{stack.API, s.GetSetting("ORDER_API_URL") + "/docs"},
		{stack.InternalAPI, s.GetSetting("ORDER_INTERNAL_API_URL") + "/docs"},
		{stack.Processor, s.GetSetting("ORDER_PROCESSOR_URL") + "/metrics"},
		{stack.Sandbox, s.GetSetting("ORDER_SANDBOX_URL")},
	}
	if s.RunsGateway() {
		rows = append(rows, []string{stack.Gateway, s.GetSetting("ORDER_GATEWAY_URL")})
	}
	rows = append(rows, []string{"logs", filepath.Dir(s.GetLogPath(stack.API))})
	return out.PrintTable([]string{"COMPONENT", "LOCATION"}, rows)
}

// applyFlags copies the given flags into options. It returns a usage error if the result is invalid.
func (c upCommand) applyFlags(options *stack.Options) error {
	if c.ShardCount != nil {
		options.ShardCount = *c.ShardCount
	}
	if c.PortBase != nil && *c.PortBase != 0 {
		options.PortBase = *c.PortBase
	}
	if c.Topic != nil {
		options.NoTopic = !*c.Topic
	}
	if c.Gateway != nil {
		options.HasGateway = *c.Gateway
	}
	if c.ServersOnly != nil {
		options.ServersOnly = *c.ServersOnly
	}
	if c.Clock != nil {
		if err := applyClockFlag(options, *c.Clock); err != nil {
			return err
		}
	}
	if err := options.Validate(); err != nil {
		return usageErrorf("%w", err)
	}
	return nil
}

const maxClockOffset = 100 * 365 * 24 * time.Hour

// applyClockFlag sets the business clock to flagValue, which is "now" or a time with a UTC offset.
func applyClockFlag(options *stack.Options, flagValue string) error {
	text := strings.ToUpper(strings.TrimSpace(flagValue))
	if text == "NOW" {
		options.ClockOffsetMillis = 0
		return nil
	}
	businessTime, _, err := ordernum.ParseOffsetTime(text)
	if err != nil || time.Until(businessTime).Abs() >= maxClockOffset {
		return usageErrorf(`--clock must be "now" or a time within 100 years, `+
			`such as 2030-01-31T23:59:00+09:00, not %q`, flagValue)
	}
	options.SetClock(businessTime)
	return nil
}

// applyProviderOverrides sets s.ProviderOverrides from s.InheritedEnviron. It returns a usage error that names each
// invalid variable, so that no running service is stopped for a configuration that cannot start.
func applyProviderOverrides(s *stack.Stack) error {
	if s.ServersOnly {
		return nil
	}
	overrides := s.FindProviderOverrides(s.InheritedEnviron)
	// config.Sandbox is the one type that has all five providers.
	providers, err := config.Load[config.Sandbox](append(s.ListSettings(), overrides...))
	if err == nil && providers.Notifications.IsSet() {
		_, err = webhook.NewSigner(providers.Notifications.Key)
	}
	if err != nil {
		return usageErrorf("%w", err)
	}
	s.ProviderOverrides = overrides
	return nil
}

// reportProviderOverrides prints the names of the provider variables that the services take from the
// environment, and those of previousNames that are the sandbox's again. It never prints a value.
func reportProviderOverrides(s *stack.Stack, previousNames []string, out Printer) error {
	names, err := s.ListOverriddenVariables()
	if err != nil {
		return err
	}
	if len(names) > 0 {
		out.PrintLinef("From the environment, for this start only: %s.", strings.Join(names, ", "))
	}
	revertedNames := slices.DeleteFunc(previousNames, func(name string) bool { return slices.Contains(names, name) })
	if len(revertedNames) > 0 {
		out.PrintLinef("Reset to the sandbox's values: %s.", strings.Join(revertedNames, ", "))
	}
	return nil
}

// warnAboutStaleExports prints a warning if an inherited ORDER_ variable differs from the value that the services
// have, because the other commands use the inherited value.
func warnAboutStaleExports(s *stack.Stack, out Printer) {
	inherited := env.ToMap(s.InheritedEnviron)
	for _, pair := range s.ListSettings() {
		name, value, _ := strings.Cut(pair, "=")
		inheritedValue, isSet := inherited[name]
		isOverride := slices.Contains(s.ProviderOverrides, name+"="+inheritedValue)
		if isSet && inheritedValue != value && !isOverride && strings.HasPrefix(name, "ORDER_") {
			out.PrintLinef(`This shell's %s differs from the stack's value. To update it, run: eval "$(%s env)"`,
				name, os.Args[0])
			return
		}
	}
}
