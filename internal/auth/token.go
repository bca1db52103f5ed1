package auth

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
)

type claims struct {
	jwt.RegisteredClaims
	Role order.Role `json:"role"`
}

// Validate implements jwt.ClaimsValidator. It checks the role and the subject.
func (c claims) Validate() error {
	if !slices.Contains(order.Roles, c.Role) {
		return fmt.Errorf("role must be one of %v", order.Roles)
	}
	return order.ValidateID("sub", c.Subject)
}

// SignToken returns an HS256 token for actor that a Verifier with the same cfg accepts until lifetime has passed.
// It fails if cfg has no secret or if actor is invalid.
func SignToken(cfg config.Tokens, actor order.Actor, lifetime time.Duration) (string, error) {
	if cfg.JWTSecret == "" {
		return "", errors.New("ORDER_JWT_SECRET must be set to sign a token")
	}
	tokenClaims := claims{Role: actor.Role, RegisteredClaims: jwt.RegisteredClaims{
		Subject: actor.ID, Issuer: cfg.JWTIssuer, ExpiresAt: jwt.NewNumericDate(time.Now().Add(lifetime)),
	}}
	if cfg.JWTAudience != "" {
		tokenClaims.Audience = jwt.ClaimStrings{cfg.JWTAudience}
	}
	if err := tokenClaims.Validate(); err != nil {
		return "", err
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, tokenClaims).SignedString([]byte(cfg.JWTSecret))
}
