package upgrade

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// rotateIdentityKey replaces the release's ORDER_IDENTITY_KEY by the steps in docs/deploying.md.
func (d *upgradedDeployment) rotateIdentityKey(t *testing.T) {
	restartWithKeys := func(keys string) {
		d.Set("ORDER_IDENTITY_KEY=" + keys)
		d.API.Restart(t)
		d.Processor.Restart(t)
	}
	identityCount := d.CountRows(t, "SELECT COUNT(*) FROM orders WHERE LENGTH(identity_sealed) > 0")
	require.Positive(t, identityCount)
	newKey := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("n", 32)))

	restartWithKeys(newKey + "," + d.GetSetting("ORDER_IDENTITY_KEY"))
	require.Contains(t, d.MustRunOrderctl(t, "keys", "rotate"), fmt.Sprintf("re-encrypted %d identity", identityCount))
	restartWithKeys(newKey)
}
