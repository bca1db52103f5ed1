package auth_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
)

func TestVerifier_ChecksAudience(t *testing.T) {
	t.Parallel()
	const secret = "0123456789abcdef0123456789abcdef"
	for name, testCase := range map[string]struct {
		// claimJSON is the value of aud. The token has no aud if it is empty.
		audience, claimJSON string
		expectedErr         error
	}{
		"UnsetWithoutClaim":    {"", "", nil},
		"UnsetWithEmptyList":   {"", `[]`, nil},
		"UnsetWithString":      {"", `"helpdesk"`, jwt.ErrTokenInvalidAudience},
		"UnsetWithList":        {"", `["helpdesk"]`, jwt.ErrTokenInvalidAudience},
		"UnsetWithEmptyString": {"", `""`, jwt.ErrTokenInvalidAudience},
		"UnsetWithNumber":      {"", `7`, jwt.ErrTokenMalformed},
		"SetWithSameString":    {"orders", `"orders"`, nil},
		"SetWithIncludingList": {"orders", `["helpdesk","orders"]`, nil},
		"SetWithOtherString":   {"orders", `"helpdesk"`, jwt.ErrTokenInvalidAudience},
		"SetWithOtherList":     {"orders", `["helpdesk","payroll"]`, jwt.ErrTokenInvalidAudience},
		"SetWithEmptyList":     {"orders", `[]`, jwt.ErrTokenRequiredClaimMissing},
		"SetWithoutClaim":      {"orders", "", jwt.ErrTokenRequiredClaimMissing},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			verifier, err := auth.NewVerifier(t.Context(),
				config.Tokens{JWTSecret: secret, JWTAudience: testCase.audience})
			require.NoError(t, err)
			claims := jwt.MapClaims{"role": "support", "sub": "agent-1", "exp": time.Now().Add(time.Hour).Unix()}
			if testCase.claimJSON != "" {
				claims["aud"] = json.RawMessage(testCase.claimJSON)
			}
			token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
			require.NoError(t, err)

			_, err = verifier.Authenticate(t.Context(), "Bearer "+token)
			require.ErrorIs(t, err, testCase.expectedErr)
		})
	}
}

func TestNewVerifier_RequiresAudienceWithJWKS(t *testing.T) {
	t.Parallel()
	keyServer := httptest.NewServer(http.NotFoundHandler())
	defer keyServer.Close()
	_, err := auth.NewVerifier(t.Context(), config.Tokens{JWKSURL: config.URL(keyServer.URL)})
	require.ErrorContains(t, err, "ORDER_JWT_AUDIENCE must be set, since ORDER_JWKS_URL is")
}
