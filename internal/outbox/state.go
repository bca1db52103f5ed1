package outbox

// State is the stage of an entry. An entry whose handler has succeeded is deleted, so it has no state.
//
//	insert ──▶ sent ── retryable error ──▶ waiting ── ClaimDueEntries ──▶ sent
//	           sent ── permanent error ──▶ parked ─── RetryParked ──────▶ waiting
type State string

const (
	// StateSent means that the event was published, and its handler may run. An entry that gets no result within
	// the republish delay is claimed and published again.
	StateSent State = "sent"
	// StateWaiting means that the entry waits to be claimed, after a retryable error or an operator's retry.
	// Messages for it are ignored until then.
	StateWaiting State = "waiting"
	// StateParked means that the handler failed permanently. Only an operator retries or resolves the entry.
	StateParked State = "parked"
)

// The state is derived from the columns due_at and sent, by these expressions only. A state column would repeat
// due_at, which the index of due entries needs anyway.
const (
	isSentSQL   = "sent"
	isParkedSQL = "due_at IS NULL"
	stateSQL    = "CASE WHEN " + isParkedSQL + " THEN '" + string(StateParked) +
		"' WHEN " + isSentSQL + " THEN '" + string(StateSent) + "' ELSE '" + string(StateWaiting) + "' END"
)
