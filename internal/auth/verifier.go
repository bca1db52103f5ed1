package auth

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
)

const (
	minSecretLength = 32
	tokenCacheSize  = 20_000
	// tokenCacheTTL bounds how long a cached token stays valid after its signing key was removed from the key set.
	tokenCacheTTL = time.Minute
)

// ErrKeysUnavailable means that a token could not be verified because the key set could not be fetched.
var ErrKeysUnavailable = errors.New("the keys at ORDER_JWKS_URL could not be fetched")

// Verifier verifies bearer tokens and caches the results. It is safe for concurrent use.
type Verifier struct {
	parser *jwt.Parser
	getKey jwt.Keyfunc
	cache  *lru.Cache[string, cachedToken]
	// keySet is nil if tokens are signed with a shared secret.
	keySet *keySet
	// hasAudience is true if parser checks the aud claim against ORDER_JWT_AUDIENCE.
	hasAudience bool
}

// Token is the content of a verified token.
type Token struct {
	Actor     order.Actor
	ExpiresAt time.Time
}

type cachedToken struct {
	Token
	cachedUntil time.Time
}

// NewVerifier returns a Verifier for the secret or the JWKS URL of cfg, exactly one of which must be set.
// A JWKS URL requires an audience, because its keys also sign tokens for other systems. The Verifier refreshes the
// key set until ctx ends.
func NewVerifier(ctx context.Context, cfg config.Tokens) (*Verifier, error) {
	v := &Verifier{hasAudience: cfg.JWTAudience != ""}
	v.cache, _ = lru.New[string, cachedToken](tokenCacheSize) // Fails only for a size below one.
	methods := []string{"HS256", "HS384", "HS512"}
	switch {
	case (cfg.JWTSecret == "") == (cfg.JWKSURL == ""):
		return nil, errors.New("exactly one of ORDER_JWT_SECRET and ORDER_JWKS_URL must be set")
	case cfg.JWKSURL != "" && !v.hasAudience:
		return nil, errors.New("ORDER_JWT_AUDIENCE must be set, since ORDER_JWKS_URL is: " +
			"set it to the aud claim of the tokens for this deployment")
	case cfg.JWKSURL != "":
		keySet, err := newKeySet(ctx, cfg.JWKSURL)
		if err != nil {
			return nil, err
		}
		v.keySet, v.getKey = keySet, keySet.keys.Keyfunc
		methods = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}
	case len(cfg.JWTSecret) < minSecretLength:
		return nil, fmt.Errorf("ORDER_JWT_SECRET must have at least %d characters", minSecretLength)
	default:
		v.getKey = func(*jwt.Token) (any, error) { return []byte(cfg.JWTSecret), nil }
	}

	options := []jwt.ParserOption{
		jwt.WithValidMethods(methods), jwt.WithExpirationRequired(), jwt.WithIssuer(cfg.JWTIssuer),
	}
	if v.hasAudience {
		options = append(options, jwt.WithAudience(cfg.JWTAudience))
	}
	v.parser = jwt.NewParser(options...)
	return v, nil
}

// CheckReady returns ErrKeysUnavailable until a key has been fetched from ORDER_JWKS_URL, if that is set.
func (v *Verifier) CheckReady(ctx context.Context) error {
	if v.keySet != nil && v.keySet.isEmpty(ctx) {
		return ErrKeysUnavailable
	}
	return nil
}

// Authenticate returns the token in authorization, the value of an Authorization header. Any error but
// ErrKeysUnavailable means that the token is missing or invalid, and its text may be shown to the caller.
func (v *Verifier) Authenticate(ctx context.Context, authorization string) (Token, error) {
	now := time.Now()
	if cached, isCached := v.cache.Get(authorization); isCached && now.Before(cached.cachedUntil) {
		return cached.Token, nil
	}
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return Token{}, errors.New("send the header Authorization: Bearer TOKEN")
	}
	var tokenClaims claims
	if _, err := v.parser.ParseWithClaims(strings.TrimSpace(token), &tokenClaims, v.getKey); err != nil {
		if v.keySet != nil && errors.Is(err, keyfunc.ErrKeyfunc) && v.keySet.isPossiblyStale(ctx) {
			return Token{}, ErrKeysUnavailable
		}
		return Token{}, err
	}
	// The parser ignores aud unless it has an expected audience. RFC 7519, section 4.1.3, requires the rejection.
	if !v.hasAudience && len(tokenClaims.Audience) > 0 {
		return Token{}, fmt.Errorf("%w: it has an aud claim, but ORDER_JWT_AUDIENCE is not set",
			jwt.ErrTokenInvalidAudience)
	}
	verified := Token{order.Actor{Role: tokenClaims.Role, ID: tokenClaims.Subject}, tokenClaims.ExpiresAt.Time}
	v.cache.Add(authorization, cachedToken{verified, now.Add(min(tokenCacheTTL, tokenClaims.ExpiresAt.Sub(now)))})
	return verified, nil
}
