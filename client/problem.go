package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/jumun/jumun/api"
)

// ErrNoResponse means that a request got no response, so it may or may not have been applied.
var ErrNoResponse = errors.New("no response")

// ProblemError is an error response. If its body is not a problem document, Code has the form "http_502".
type ProblemError struct {
	api.Problem
	RetryAfter time.Duration
}

func (p *ProblemError) Error() string { return fmt.Sprintf("%d %s: %s", p.Status, p.Code, p.Detail) }

// GetProblem returns the ProblemError in err's chain, or the zero value if there is none.
func GetProblem(err error) ProblemError {
	if problem, ok := errors.AsType[*ProblemError](err); ok {
		return *problem
	}
	return ProblemError{}
}

// ParseProblem converts the status, the Retry-After header in seconds and the body of an error response.
func ParseProblem(status int, retryAfter string, body []byte) *ProblemError {
	problem := new(ProblemError)
	if err := json.Unmarshal(body, &problem.Problem); err != nil || problem.Code == "" {
		problem.Problem = api.Problem{Code: "http_" + strconv.Itoa(status), Detail: http.StatusText(status)}
	}
	problem.Status = status
	if seconds, err := strconv.Atoi(retryAfter); err == nil {
		problem.RetryAfter = time.Duration(seconds) * time.Second
	}
	return problem
}
