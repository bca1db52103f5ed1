package httpserver

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/quota"
)

const (
	actorKey         = "actor"
	limiterCacheSize = 20_000
)

// accessController authenticates, authorizes and limits every request under /v1/, before its body is read.
type accessController struct {
	service           auth.Service
	verifier          *auth.Verifier
	inFlight          *semaphore.Weighted
	memoryBudget      *quota.Budget
	requestsPerSecond int
	limiters          *lru.Cache[order.Actor, *rate.Limiter]
}

func newAccessController(service auth.Service, verifier *auth.Verifier, requestsPerSecond uint32) *accessController {
	limiters, _ := lru.New[order.Actor, *rate.Limiter](limiterCacheSize) // Fails only for a size below one.
	return &accessController{
		service: service, verifier: verifier, inFlight: semaphore.NewWeighted(MaxInFlight),
		memoryBudget: quota.NewBudget(), requestsPerSecond: int(requestsPerSecond), limiters: limiters,
	}
}

// GetActor returns the authenticated caller of a request under /v1/.
func GetActor(c echo.Context) order.Actor {
	actor, _ := c.Get(actorKey).(order.Actor)
	return actor
}

// admitRequest is the middleware. It calls next with the actor, RequestTimeout and a memory reservation attached.
// A stream has its own limit in place of MaxInFlight, and ends when its token expires.
func (a *accessController) admitRequest(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if !strings.HasPrefix(c.Path(), "/v1/") {
			return next(c)
		}
		if !isStream(c) {
			if !a.inFlight.TryAcquire(1) {
				return order.ErrOverloaded
			}
			defer a.inFlight.Release(1)
		}

		token, err := a.authenticateRequest(c.Request())
		if err != nil {
			return err
		}
		actor := token.Actor
		if !a.isWithinRateLimit(actor) {
			return order.Errorf(CodeRateLimited, "the limit is %d requests a second", a.requestsPerSecond)
		}
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		if err := a.authorizeRequest(c, actor.Role); err != nil {
			return err
		}
		c.Set(actorKey, actor)

		deadline := time.Now().Add(RequestTimeout)
		if isStream(c) {
			deadline = token.ExpiresAt
		}
		ctx, cancel := context.WithDeadline(c.Request().Context(), deadline)
		defer cancel()
		ctx, reservation := a.memoryBudget.Attach(ctx, actor)
		defer reservation.Release()
		c.SetRequest(c.Request().WithContext(ctx))
		return next(c)
	}
}

func isStream(c echo.Context) bool { return strings.HasSuffix(c.Path(), "/stream") }

// authenticateRequest returns the token of request, auth.ErrKeysUnavailable, or a CodeUnauthorized error.
func (a *accessController) authenticateRequest(request *http.Request) (auth.Token, error) {
	token, err := a.verifier.Authenticate(request.Context(), request.Header.Get(echo.HeaderAuthorization))
	if err != nil && !errors.Is(err, auth.ErrKeysUnavailable) {
		return token, order.Errorf(CodeUnauthorized, "%v", err)
	}
	return token, err
}

// authorizeRequest returns a CodeForbidden error unless auth allows role the matched route. HEAD counts as GET.
func (a *accessController) authorizeRequest(c echo.Context, role order.Role) error {
	if c.Get(echo.ContextKeyHeaderAllow) != nil {
		return nil // The path has no handler for this method, so the router itself responds with the Allow header.
	}
	action := auth.Action{Service: a.service, Method: c.Request().Method, Path: c.Path()}
	if action.Method == http.MethodHead {
		action.Method = http.MethodGet
	}
	if !auth.IsAllowed(role, action) {
		return order.Errorf(order.CodeForbidden, "the role %s may not do this", role)
	}
	return nil
}

// isWithinRateLimit counts a request of actor. Only customers and shops are limited, with a burst of two seconds.
func (a *accessController) isWithinRateLimit(actor order.Actor) bool {
	if a.requestsPerSecond == 0 || actor.Role != order.RoleCustomer && actor.Role != order.RoleShop {
		return true
	}
	limiter, isCached := a.limiters.Get(actor)
	if !isCached {
		limiter = rate.NewLimiter(rate.Limit(a.requestsPerSecond), 2*a.requestsPerSecond)
		a.limiters.Add(actor, limiter)
	}
	return limiter.Allow()
}
