// Package client calls order-api, order-internal-api and the processor's overview, for the load tool and the tests.
// It signs its own tokens, so it needs the deployment's JWT secret. Unlike the public client, it uses fasthttp and can
// skip decoding, so that a load test spends little CPU time in the client.
//
// Each method makes one attempt: wrap it in Retry to resend. A request in flight ends at its context's deadline or
// after Timeout. Cancelling the context does not abort it.
package client

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/valyala/fasthttp"

	public "github.com/jumun/jumun/client"
	"github.com/jumun/jumun/internal/auth"
	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/order"
)

// Timeout is the time limit of one request. It exceeds every service's own request timeout.
const Timeout = 15 * time.Second

const (
	tokenLifetime    = time.Hour
	tokenCacheSize   = 1 << 14
	maxResponseBytes = 64 << 20
)

// Config holds the URLs of the services and the token settings. config.Load fills it. Unused URLs may be empty.
type Config struct {
	APIURL         config.URL `env:"ORDER_API_URL"`
	InternalAPIURL config.URL `env:"ORDER_INTERNAL_API_URL"`
	ProcessorURL   config.URL `env:"ORDER_PROCESSOR_URL"`
	config.Tokens
}

// Client holds the connection pool and the token cache. It is safe for concurrent use, and does not follow redirects.
type Client struct {
	api, internalAPI, processor service

	http        *fasthttp.Client
	tokenConfig config.Tokens
	tokens      *lru.Cache[order.Actor, token]
}

type service struct {
	url         config.URL
	settingName string
}

type token struct {
	authorization string
	renewAt       time.Time
}

// New returns a Client that opens one connection for each concurrent request, without a limit.
func New(cfg Config) *Client {
	tokens, _ := lru.New[order.Actor, token](tokenCacheSize) // Fails only for a size below one.
	return &Client{
		api:         service{cfg.APIURL, "ORDER_API_URL"},
		internalAPI: service{cfg.InternalAPIURL, "ORDER_INTERNAL_API_URL"},
		processor:   service{cfg.ProcessorURL, "ORDER_PROCESSOR_URL"},
		tokenConfig: cfg.Tokens,
		tokens:      tokens,
		http: &fasthttp.Client{
			MaxConnsPerHost:           math.MaxInt,
			ConnPoolStrategy:          fasthttp.LIFO,
			MaxIdemponentCallAttempts: 1,
			MaxResponseBodySize:       maxResponseBytes,
			ReadBufferSize:            32 << 10,
			DialDualStack:             true,
			DisablePathNormalizing:    true,
			NoDefaultUserAgentHeader:  true,
		},
	}
}

// Close closes the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Session sends requests as one actor. It is passed by value: IfVersion and HeadersOnly return modified copies.
type Session struct {
	client      *Client
	actor       order.Actor
	ifVersion   int
	headersOnly bool
}

// As returns a Session for role. id is the customer id or shop id, or any name for the other roles.
func (c *Client) As(role order.Role, id string) Session {
	return Session{client: c, actor: order.Actor{Role: role, ID: id}}
}

// IfVersion returns a copy of s that sends version in the If-Match header.
func (s Session) IfVersion(version int) Session {
	s.ifVersion = version
	return s
}

// HeadersOnly returns a copy of s that does not decode the bodies of successful responses, which saves most of a
// request's CPU time. A Response then holds only Number, Version and Replayed.
func (s Session) HeadersOnly() Session {
	s.headersOnly = true
	return s
}

// getAuthorization returns the actor's Authorization header. It caches each token for half of its lifetime.
func (s Session) getAuthorization() (string, error) {
	now := time.Now()
	if cached, ok := s.client.tokens.Get(s.actor); ok && now.Before(cached.renewAt) {
		return cached.authorization, nil
	}
	signed, err := auth.SignToken(s.client.tokenConfig, s.actor, tokenLifetime)
	if err != nil {
		return "", fmt.Errorf("sign token: %w", err)
	}
	newToken := token{"Bearer " + signed, now.Add(tokenLifetime / 2)}
	s.client.tokens.Add(s.actor, newToken)
	return newToken.authorization, nil
}

type request struct {
	service        service
	method, path   string
	idempotencyKey string
	body           any
}

// sendRequest sends r once, and decodes the response body into result unless result is nil. It returns a *ProblemError
// for a status of 300 or above, and an error that wraps ErrNoResponse for a transport failure.
func (s Session) sendRequest(ctx context.Context, r request, result any) error {
	req, resp := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(req)
	defer fasthttp.ReleaseResponse(resp)
	if err := s.buildRequest(req, r); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	deadline := time.Now().Add(Timeout)
	if contextDeadline, ok := ctx.Deadline(); ok && contextDeadline.Before(deadline) {
		deadline = contextDeadline
	}
	if err := s.client.http.DoDeadline(req, resp, deadline); err != nil {
		return fmt.Errorf("%w from %s: %w", ErrNoResponse, r.service.settingName, err)
	}
	if resp.StatusCode() >= http.StatusMultipleChoices {
		return public.ParseProblem(resp.StatusCode(), string(resp.Header.Peek("Retry-After")), resp.Body())
	}
	if response, ok := result.(*Response); ok {
		response.readHeaders(&resp.Header)
	}
	if result == nil || s.headersOnly {
		return nil
	}
	if err := json.Unmarshal(resp.Body(), result); err != nil {
		return fmt.Errorf("decode response from %s: %w", r.service.settingName, err)
	}
	return nil
}

func (s Session) buildRequest(req *fasthttp.Request, r request) error {
	if r.service.url == "" {
		return fmt.Errorf("%s must be set", r.service.settingName)
	}
	authorization, err := s.getAuthorization()
	if err != nil {
		return err
	}
	req.Header.SetMethod(r.method)
	req.SetRequestURI(r.service.url.Join(r.path))
	req.Header.Set("Authorization", authorization)
	if r.idempotencyKey != "" {
		req.Header.Set("Idempotency-Key", r.idempotencyKey)
	}
	if s.ifVersion != 0 {
		req.Header.Set("If-Match", fmt.Sprintf(`"%d"`, s.ifVersion))
	}
	if r.body == nil {
		return nil
	}
	req.Header.SetContentType("application/json")
	return json.MarshalWrite(req.BodyWriter(), r.body)
}

func getJSON[T any](ctx context.Context, s Session, target service, path string) (result T, err error) {
	err = s.sendRequest(ctx, request{service: target, method: http.MethodGet, path: path}, &result)
	return result, err
}
