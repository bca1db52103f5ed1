package generator

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/sandbox"
)

// faultProxy injects faults between the processor and the sandbox. The sandbox does not store them,
// so a request that is sent again after the upgrade succeeds.
type faultProxy struct {
	mutex sync.Mutex
	rules []*faultRule
}

// faultRule applies to requests whose path ends with pathSuffix, and whose path or body contains marker.
type faultRule struct {
	pathSuffix, marker string
	inject             harness.Interceptor
	triggered          atomic.Bool
}

func (p *faultProxy) addRule(pathSuffix, marker string, inject harness.Interceptor) *faultRule {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	rule := &faultRule{pathSuffix: pathSuffix, marker: marker, inject: inject}
	p.rules = append(p.rules, rule)
	return rule
}

func (p *faultProxy) findRule(path string, body []byte) *faultRule {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, rule := range p.rules {
		if strings.HasSuffix(path, rule.pathSuffix) && strings.Contains(path+string(body), rule.marker) {
			return rule
		}
	}
	return nil
}

// handleRequest is a harness.Interceptor. A request that a rule does not respond to blocks until its client exits.
func (p *faultProxy) handleRequest(w http.ResponseWriter, r *http.Request, body []byte, forward http.Handler) {
	rule := p.findRule(r.URL.Path, body)
	if rule == nil {
		forward.ServeHTTP(w, r)
		return
	}
	rule.inject(w, r, body, forward)
	rule.triggered.Store(true)
	if w.Header().Get("Content-Type") == "" {
		<-r.Context().Done()
	}
}

// dropResponse lets the sandbox execute the request, and discards its response.
func dropResponse(_ http.ResponseWriter, r *http.Request, _ []byte, forward http.Handler) {
	forward.ServeHTTP(httptest.NewRecorder(), r)
}

// rejectRequest responds with status and the error code. The sandbox does not receive the request.
func rejectRequest(status int, code string) harness.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ []byte, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"code":%q,"message":"Injected fault."}`, code)
	}
}

// failReceiptAfterAcceptance substitutes the identity whose receipt the sandbox accepts and later lists as failed.
func failReceiptAfterAcceptance(w http.ResponseWriter, r *http.Request, body []byte, forward http.Handler) {
	failingBody := bytes.ReplaceAll(body, []byte(mobileNumber), []byte(sandbox.FailingIdentity))
	r.Body = io.NopCloser(bytes.NewReader(failingBody))
	forward.ServeHTTP(w, r)
}
