package saga

import (
	"errors"
	"fmt"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/provider"
)

// retryPeriod is how long a request that keeps failing at an available provider is retried before it is parked.
const retryPeriod = time.Hour

// ToResult returns a final result if err is nil or a provider.RejectionError. It returns any other err unchanged.
func ToResult(err error) (order.ProviderResult, error) {
	if rejection, isRejection := errors.AsType[*provider.RejectionError](err); isRejection {
		return order.ProviderResult{RejectionCode: rejection.Code}, nil
	}
	return order.ProviderResult{}, err
}

// ResolveFailure returns the result of a failed request that a look-up shows to have had no effect.
// If its idempotency key may replay the error, the request is retried under a new key, and after retryPeriod it
// counts as rejected. A request still in progress after retryPeriod is parked. Other errors go through ToResult.
func ResolveFailure(request order.ProviderRequest, failure provider.Failure) (order.ProviderResult, error) {
	isOverdue := time.Since(request.RecordedAt) > retryPeriod
	switch {
	case isOverdue && failure.IsInProgress:
		// The request stays pending, since it may still take effect.
		return order.ProviderResult{}, outbox.Permanent(failure.Err)
	case failure.ReplayableCode == "":
		return ToResult(failure.Err)
	case isOverdue && request.RetiredKeyCount > 0:
		return order.ProviderResult{RejectionCode: failure.ReplayableCode}, nil
	default:
		return order.ProviderResult{}, RetireKey(failure.Err)
	}
}

// RetireKey wraps cause in order.ErrKeyRetired. The result does not unwrap to cause, because the look-up that
// preceded it has shown that the provider is available.
func RetireKey(cause error) error { return fmt.Errorf("%s: %w", cause.Error(), order.ErrKeyRetired) }
