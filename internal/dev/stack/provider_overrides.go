package stack

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"
)

// exportDigestsVariable lists a digest of each provider variable that ListExports returned. It identifies
// those values after their stack has moved or been deleted. It has no ORDER_ prefix, so no service inherits it.
const exportDigestsVariable = "ORDERCTL_EXPORT_DIGESTS"

var providerVariables = []string{
	"ORDER_BENEFITS_KEY", "ORDER_BENEFITS_URL",
	"ORDER_DELIVERY_KEY", "ORDER_DELIVERY_URL",
	"ORDER_NOTIFICATIONS_KEY", "ORDER_NOTIFICATIONS_URL",
	"ORDER_PAYMENTS_KEY", "ORDER_PAYMENTS_URL",
	"ORDER_RECEIPTS_KEY", "ORDER_RECEIPTS_URL",
}

// ListExports returns the NAME=value pairs for a shell: the settings, and the digests by which FindProviderOverrides
// distinguishes them from the user's own values.
func (s *Stack) ListExports() []string {
	values := s.buildSettings()
	digests := make([]string, len(providerVariables))
	for i, name := range providerVariables {
		digests[i] = hashVariable(name, values[name])
	}
	values[exportDigestsVariable] = strings.Join(digests, ",")
	return formatEnviron(values)
}

func hashVariable(name, value string) string {
	digest := sha256.Sum256([]byte(name + "=" + value))
	return hex.EncodeToString(digest[:6])
}

// FindProviderOverrides returns the provider addresses and keys in environ that the user set, as sorted
// NAME=value pairs. It omits this stack's own values and those that any stack exported to the shell.
// An empty address is an override: it turns the provider off.
func (s *Stack) FindProviderOverrides(environ []string) []string {
	values, stackValues := env.ToMap(environ), s.buildSettings()
	exportDigests := strings.Split(values[exportDigestsVariable], ",")
	sandboxURL := values["ORDER_SANDBOX_URL"]
	var overrides []string
	for _, name := range providerVariables {
		value, isSet := values[name]
		isExported := value == stackValues[name] || slices.Contains(exportDigests, hashVariable(name, value))
		isSandboxURL := sandboxURL != "" && strings.TrimSuffix(value, notificationsPath) == sandboxURL
		if isSet && !isExported && !isSandboxURL {
			overrides = append(overrides, name+"="+value)
		}
	}
	return overrides
}

// buildSandboxEnviron returns the sandbox's environment. Of ProviderOverrides it includes only a key whose
// address is not overridden, because the services then send that key to the sandbox.
func (s *Stack) buildSandboxEnviron() []string {
	values, overrides := s.buildBaseEnviron(), env.ToMap(s.ProviderOverrides)
	for name, value := range overrides {
		prefix, isKey := strings.CutSuffix(name, "_KEY")
		if _, hasAddress := overrides[prefix+"_URL"]; isKey && !hasAddress {
			values[name] = value
		}
	}
	return FilterEnviron(Sandbox, formatEnviron(values))
}

// ListOverriddenVariables returns the sorted names of the ProviderOverrides that the running services were
// started with. It returns none if no service is running. The values are never stored.
func (s *Stack) ListOverriddenVariables() ([]string, error) {
	if s.GetPID(API) == 0 && s.GetPID(InternalAPI) == 0 && s.GetPID(Processor) == 0 {
		return nil, nil
	}
	content, err := os.ReadFile(s.getOverridesPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(content)), err
}

// recordOverriddenVariables stores the names of ProviderOverrides, and previousNames, for ListOverriddenVariables.
func (s *Stack) recordOverriddenVariables(previousNames []string) error {
	names := slices.AppendSeq(slices.Clone(previousNames), maps.Keys(env.ToMap(s.ProviderOverrides)))
	slices.Sort(names)
	path := s.getOverridesPath()
	if err := os.WriteFile(path+".new", []byte(strings.Join(slices.Compact(names), "\n")), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (s *Stack) getOverridesPath() string { return s.joinPath("run", "overridden-variables") }
