package upgrade

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/sharding/ordernum"
)

// checkErasure erases the release's ended orders, and expects a clean audit.
func (d *upgradedDeployment) checkErasure(t *testing.T) {
	const countEnded = "SELECT COUNT(*) FROM orders WHERE status IN ('cancelled', 'failed') AND customer_id <> ''"
	require.Positive(t, d.CountRows(t, countEnded))

	clock := config.Clock{Offset: d.fixture.getClockOffset()}
	zone, err := time.LoadLocation("Asia/Seoul")
	require.NoError(t, err)
	tomorrow := ordernum.GetDate(clock.Now(), zone).AddDays(1)
	result := d.RunOrderctl(t, "erase", "--before", tomorrow.String())
	require.Equal(t, 3, result.ExitCode, "%s%s", result.Stdout, result.Stderr)
	assert.Contains(t, result.Stdout, d.fixture.findOrder(t, "open-refund").Number)
	assert.Zero(t, d.CountRows(t, countEnded), result.Stdout)
	d.runAudit(t, 0)
}
