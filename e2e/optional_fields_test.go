package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
)

func TestValidation_RejectsInvalidOptionalFields(t *testing.T) {
	f := newFixture(t, harness.Options{Shards: 1})
	f.startProcesses(f.API)
	const fee = `"fee": 3000`
	addTime := func(name string, delay time.Duration, layout string) string {
		return fmt.Sprintf(`, %q: %q`, name, time.Now().Add(delay).Format(layout))
	}
	inTwoHours := fee + addTime("scheduled_for", 2*time.Hour, time.RFC3339)
	var metadataPairs strings.Builder
	for i := range 19 { // The example has two more.
		fmt.Fprintf(&metadataPairs, `"key-%d": "value", `, i)
	}
	body := readFullOrder(t)
	for _, c := range []struct{ pointer, text, replacement string }{
		{"/discounts/0/amount", `3000, "target": "delivery"`, `3001, "target": "delivery"`},
		{"/discounts/1/amount", `"amount": 2000`, `"amount": 22001`},
		{"/discounts/1/line_index", `"line_index": 0`, `"line_index": 2`},
		{"/fulfillment/scheduled_for", fee, fee + addTime("scheduled_for", -time.Minute, time.RFC3339)},
		{"/fulfillment/scheduled_for", fee, fee + addTime("scheduled_for", 8*24*time.Hour, time.RFC3339)},
		{"/fulfillment/scheduled_for", fee, fee + addTime("scheduled_for", 48*time.Hour, "2006-01-02T15:04:05")},
		{"/fulfillment/release_at", fee, inTwoHours + addTime("release_at", -time.Minute, time.RFC3339)},
		{"/fulfillment/release_at", fee, inTwoHours + addTime("release_at", 3*time.Hour, time.RFC3339)},
		{"/fulfillment/location/latitude", `"latitude": 37.5561, `, ``},
		{"/fulfillment/location/latitude", `37.5561`, `null`},
		{"/fulfillment/location/latitude", `37.5561`, `126.9059`},
		{"/lines/0/options/1/price", `, "price": -1000`, ``},
		{"/lines/0/options/0/quantity", `1500, "quantity": 2`, `1500, "quantity": 0`},
		{"/lines/1/tax_free", `"tax_free": true`, `"tax_free": "yes"`},
		{"/fees/0/name", `{ "name": "포장비", "amount": 500 }`, `null`},
		{"/metadata", `"channel"`, metadataPairs.String() + `"channel"`},
	} {
		response := f.sendRequest(newEditedRequest(t, body, c.text, c.replacement))
		assert.Equal(t, http.StatusUnprocessableEntity, response.status, c.replacement)
		assert.Contains(t, listErrorPointers(response.problem), c.pointer, "%s: %s", c.replacement, response.body)
	}
	f.requireNoOrderStored()
	require.EqualValues(t, 28_500, f.requireStatus(http.StatusCreated, newEditedRequest(t, body, "", "")).order.Total)
}
