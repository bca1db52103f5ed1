package config_test

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
)

func TestKeys_ParsesListAndNamesInvalidPosition(t *testing.T) {
	t.Parallel()
	expected := config.Keys{{1}, {2}}
	first := base64.StdEncoding.EncodeToString(expected[0][:])
	second := base64.StdEncoding.EncodeToString(expected[1][:])
	settings, err := config.Load[config.Identity]([]string{"ORDER_IDENTITY_KEY=" + first + " , " + second})
	require.NoError(t, err)
	require.Equal(t, expected, settings.IdentityKeys)
	require.Equal(t, "{[[secret] [secret]]}", fmt.Sprint(settings))

	for value, expectedMessage := range map[string]string{
		"," + first: "key 1 is empty",
		first + ",": "key 2 is empty",

		first + ",canary": "key 2 must be 32 bytes in base64, as `openssl rand -base64 32` prints them",

		first + "," + second + "," + first: "key 3 repeats key 1",
	} {
		_, err := config.Load[config.Identity]([]string{"ORDER_IDENTITY_KEY=" + value})
		require.EqualError(t, err, "ORDER_IDENTITY_KEY: "+expectedMessage)
	}
}
