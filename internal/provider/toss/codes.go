package toss

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/jumun/jumun/internal/provider"
)

// The codes of a provider.RejectionError.
const (
	CodeAlreadyProcessedPayment = "ALREADY_PROCESSED_PAYMENT"
	CodeAlreadyCanceledPayment  = "ALREADY_CANCELED_PAYMENT"
	CodeNotFoundPayment         = "NOT_FOUND_PAYMENT"
	CodeNotFoundPaymentSession  = "NOT_FOUND_PAYMENT_SESSION"
	CodeRejectCardPayment       = "REJECT_CARD_PAYMENT"
	CodeRejectCardCompany       = "REJECT_CARD_COMPANY"
	CodeBelowMinimumAmount      = "BELOW_MINIMUM_AMOUNT"
	CodeNotCancelableAmount     = "NOT_CANCELABLE_AMOUNT"
	CodeNotCancelablePayment    = "NOT_CANCELABLE_PAYMENT"
	CodeDuplicatedOrderID       = "DUPLICATED_ORDER_ID"
	CodeInvalidRequest          = "INVALID_REQUEST"
)

// The codes that never yield a provider.RejectionError.
const (
	CodeRequestProcessing = "IDEMPOTENT_REQUEST_PROCESSING"
	CodeUnauthorizedKey   = "UNAUTHORIZED_KEY"

	codeConsecutiveRequest = "FORBIDDEN_CONSECUTIVE_REQUEST"
)

var (
	// configurationCodes concern the merchant's account or key, and never one payment.
	configurationCodes = []string{
		CodeUnauthorizedKey, "INVALID_API_KEY", "INCORRECT_BASIC_AUTH_FORMAT", "NOT_FOUND_TERMINAL_ID",
		"NOT_REGISTERED_BUSINESS", "NOT_FOUND_MERCHANT_BUSINESS_NUMBER", "NOT_FOUND_MERCHANT",
		"NOT_FOUND_MERCHANT_INTEGRATION", "NOT_FOUND_HTTP_METHOD", "API_VERSION_UPDATE_NEEDED",
	}
	// inProgressCodes mean that an earlier request is still running, and may still take effect.
	inProgressCodes = []string{CodeRequestProcessing, "ALREADY_PROCESSING_REQUEST", "ALREADY_REFUNDING_PAYMENT"}
	// unknownOutcomeCodes mean that this request failed for a transient reason, or duplicated an earlier request.
	unknownOutcomeCodes = []string{
		"PROVIDER_ERROR", "CARD_PROCESSING_ERROR", "NOT_AVAILABLE_BANK", codeConsecutiveRequest,
		"FORBIDDEN_REQUEST", "FAILED_REFUND_PROCESS", "FAILED_PARTIAL_REFUND", "NOT_MATCHES_REFUNDABLE_AMOUNT",
		"ALREADY_COMPLETED_PAYMENT", "ALREADY_REFUND_PAYMENT", "DUPLICATED_REQUEST", "DUPLICATED_CASH_RECEIPT",
	}
)

// IsPaymentNotFound reports whether err is a rejection because the payment does not exist at Toss.
func IsPaymentNotFound(err error) bool {
	return provider.IsRejection(err, CodeNotFoundPayment, CodeNotFoundPaymentSession)
}

// IsRateLimited reports whether err is a response that asks for a lower request rate.
func IsRateLimited(err error) bool {
	response, isResponse := errors.AsType[*provider.ResponseError](err)
	return isResponse && (response.StatusCode == http.StatusTooManyRequests || response.Code == codeConsecutiveRequest)
}

// isInProgress reports whether err is a response with one of inProgressCodes.
func isInProgress(err error) bool {
	response, isResponse := errors.AsType[*provider.ResponseError](err)
	return isResponse && slices.Contains(inProgressCodes, response.Code)
}

// GetReplayableCode returns the code of an error response with which Toss has finished a request without a final
// result. The request's idempotency key may replay that response for KeyLifetime. For any other err it returns "".
func GetReplayableCode(err error) string {
	response, isResponse := errors.AsType[*provider.ResponseError](err)
	if !isResponse || isInProgress(err) {
		return ""
	}
	// Toss's codes are in upper case. After a proxy's 5xx, the upstream request may still be running.
	isTossServerError := response.StatusCode >= http.StatusInternalServerError &&
		response.Code == strings.ToUpper(response.Code)
	isConfigurationError := slices.Contains(configurationCodes, response.Code)
	if isTossServerError || isConfigurationError || response.Class == provider.OutcomeUnknown {
		return response.Code
	}
	return ""
}

// ClassifyFailure translates the error of a request to Toss into a vendor-neutral provider.Failure.
func ClassifyFailure(err error) provider.Failure {
	return provider.Failure{Err: err, IsInProgress: isInProgress(err), ReplayableCode: GetReplayableCode(err)}
}
