package audit

import (
	"cmp"
	"slices"
	"sync"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/outbox"
)

// Kind classifies a finding.
type Kind string

// The kinds that concern a shard, which no repair touches.
const (
	Misplaced    Kind = "misplaced"
	Corrupt      Kind = "damaged"
	OverdueEvent Kind = "overdue_event"
	ParkedEvent  Kind = "parked_event"
	OverdueTimer Kind = "overdue_timer"
	MissingEntry Kind = "unowed_work"
)

// The kinds that concern the read model.
const (
	MissingDocument  Kind = "missing_document"
	OlderDocument    Kind = "older_document"
	NewerDocument    Kind = "newer_document"
	UnequalDocument  Kind = "unequal_document"
	OrphanDocument   Kind = "stray_document"
	RejectedDocument Kind = "rejected_document"
)

// Finding is one inconsistency of one order. It holds no personal data.
type Finding struct {
	Number   order.Number   `json:"number"`
	Kind     Kind           `json:"kind"`
	Handler  outbox.Handler `json:"handler,omitzero"`
	Detail   string         `json:"detail"`
	Repaired bool           `json:"repaired,omitzero"`
}

// Report is the result of an audit or a rebuild.
type Report struct {
	// OrderCount counts the checked orders.
	OrderCount int `json:"orders"`
	// LaggingCount counts documents that lag their order while the event is pending. They are not findings.
	LaggingCount int `json:"behind"`
	// CountsByKind counts every finding by kind. Each is either Repaired or Unresolved.
	CountsByKind    map[Kind]int `json:"found"`
	RepairedCount   int          `json:"repaired"`
	UnresolvedCount int          `json:"unresolved"`
	// Findings lists as many as the options allow, the unresolved ones first.
	Findings []Finding `json:"findings"`
}

// Reporting configures the output of an audit or a rebuild.
type Reporting struct {
	// FindingLimit is how many findings the report lists. All are counted.
	FindingLimit int
	// OnProgress, if set, is called with the order count of each page, by one goroutine at a time.
	OnProgress func(orderCount int)
}

// reportBuilder collects a Report from several goroutines, in bounded memory.
type reportBuilder struct {
	reporting Reporting
	mutex     sync.Mutex
	report    Report
}

func newReportBuilder(reporting Reporting) *reportBuilder {
	return &reportBuilder{reporting: reporting, report: Report{CountsByKind: map[Kind]int{}}}
}

func (b *reportBuilder) add(orderCount, laggingCount int, findings []Finding) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	r := &b.report
	r.OrderCount += orderCount
	r.LaggingCount += laggingCount
	for _, finding := range findings {
		r.CountsByKind[finding.Kind]++
		if finding.Repaired {
			r.RepairedCount++
		} else {
			r.UnresolvedCount++
		}
	}
	r.Findings = append(r.Findings, findings...)
	if len(r.Findings) > 2*b.reporting.FindingLimit {
		b.truncateFindings()
	}
	if b.reporting.OnProgress != nil {
		b.reporting.OnProgress(orderCount)
	}
}

func (b *reportBuilder) truncateFindings() {
	rank := map[bool]int{true: 1}
	slices.SortFunc(b.report.Findings, func(x, y Finding) int {
		return cmp.Or(rank[x.Repaired]-rank[y.Repaired], cmp.Compare(x.Number, y.Number),
			cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Handler, y.Handler))
	})
	b.report.Findings = b.report.Findings[:min(len(b.report.Findings), b.reporting.FindingLimit)]
}

func (b *reportBuilder) finish() Report {
	b.truncateFindings()
	return b.report
}
