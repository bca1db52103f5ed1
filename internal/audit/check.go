package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/sharding"
)

var documentKinds = map[readmodel.DifferenceKind]Kind{
	readmodel.Missing: MissingDocument,
	readmodel.Older:   OlderDocument,
	readmodel.Newer:   NewerDocument,
	readmodel.Unequal: UnequalDocument,
}

// isDocumentDifference reports whether k is a difference between an order and its document.
func (k Kind) isDocumentDifference() bool {
	return k == MissingDocument || k == OlderDocument || k == NewerDocument || k == UnequalDocument
}

// checkResult holds the unconfirmed findings of one check, and the versions of the checked orders.
type checkResult struct {
	findings     []Finding
	versions     map[order.Number]int
	laggingCount int
}

// findingKey identifies a finding across checks. It omits the detail text, which contains ages.
type findingKey struct {
	number  order.Number
	version int
	kind    Kind
	handler outbox.Handler
}

func (r checkResult) getFindingKey(f Finding) findingKey {
	return findingKey{f.Number, r.versions[f.Number], f.Kind, f.Handler}
}

func (r checkResult) collectFindingKeys() map[findingKey]bool {
	keys := make(map[findingKey]bool, len(r.findings))
	for _, finding := range r.findings {
		keys[r.getFindingKey(finding)] = true
	}
	return keys
}

// entryKey identifies a handler's outbox entries for one order.
type entryKey struct {
	number  order.Number
	handler outbox.Handler
}

// checkPage checks the orders, outbox entries and documents of page. Documents are read after the entries, and an
// entry is deleted only after its document is written. So a lagging document without an entry is a finding at any
// load.
func (a auditor) checkPage(ctx context.Context, shard *sharding.Shard, page orderstore.Page) (checkResult, error) {
	valid, findings, err := a.partitionOrders(shard, page)
	if err != nil {
		return checkResult{}, err
	}
	differences, err := a.Documents.Compare(ctx, valid)
	if err != nil {
		return checkResult{}, err
	}

	result := checkResult{findings: findings, versions: make(map[order.Number]int, len(valid))}
	hasEntry, isActive := map[entryKey]bool{}, map[entryKey]bool{}
	for _, record := range page.Entries {
		key := entryKey{record.Number, record.Handler}
		hasEntry[key] = true
		isActive[key] = isActive[key] || record.State != outbox.StateParked
		result.findings = append(result.findings, a.checkEntry(record)...)
	}
	for _, o := range valid {
		result.versions[o.Number] = o.Version
		result.findings = append(result.findings, a.checkOrder(o, hasEntry)...)
	}
	for _, difference := range differences {
		isLagging := difference.Kind == readmodel.Missing || difference.Kind == readmodel.Older
		if isLagging && isActive[entryKey{difference.Number, outbox.ReadModel}] {
			result.laggingCount++
		} else {
			result.findings = append(result.findings,
				newDocumentFinding(difference, result.versions[difference.Number]))
		}
	}
	return result, nil
}

// partitionOrders returns the valid orders of page, and a finding for each that is corrupt or on the wrong shard.
func (d Deployment) partitionOrders(
	shard *sharding.Shard, page orderstore.Page,
) (valid []*order.Order, findings []Finding, err error) {
	for number, cause := range page.CorruptOrders {
		detail := fmt.Sprintf("on shard %d, %v", shard.Index, cause)
		findings = append(findings, Finding{Number: number, Kind: Corrupt, Detail: detail})
	}
	for _, o := range page.Orders {
		targetShard, err := d.Cluster.LocateShard(o.Number)
		switch {
		case err != nil:
			return nil, nil, err
		case targetShard != shard:
			detail := fmt.Sprintf("it lies on shard %d, and belongs on %d", shard.Index, targetShard.Index)
			findings = append(findings, Finding{Number: o.Number, Kind: Misplaced, Detail: detail})
		default:
			valid = append(valid, o)
		}
	}
	return valid, findings, nil
}

// checkEntry returns a finding if record is parked or overdue.
func (a auditor) checkEntry(record outbox.Record) []Finding {
	finding := Finding{Number: record.Number, Kind: ParkedEvent, Handler: record.Handler}
	switch {
	case record.State == outbox.StateParked:
		finding.Detail = fmt.Sprintf("version %d is parked", record.Version)
	case record.Age > a.OverdueAfter:
		finding.Kind = OverdueEvent
		finding.Detail = fmt.Sprintf("version %d has been owed for %s", record.Version, record.Age.Round(time.Second))
	default:
		return nil
	}
	if record.LastError != "" {
		finding.Detail += ": " + record.LastError
	}
	return []Finding{finding}
}

// checkOrder returns findings for an overdue timer or failed delivery of o, and for provider work without an outbox
// entry.
func (a auditor) checkOrder(o *order.Order, hasEntry map[entryKey]bool) (findings []Finding) {
	if timer, since := o.GetTimer(); timer != "" {
		overdueBy := a.Clock.Now().Sub(since.Add(a.Policy.GetTimeout(timer)))
		if overdueBy > a.OverdueAfter {
			detail := fmt.Sprintf("its wait for %s ran out %s ago", timer, overdueBy.Round(time.Second))
			findings = append(findings, Finding{Number: o.Number, Kind: OverdueTimer, Detail: detail})
		}
	}
	failure, _ := o.FindFirstEvent(order.EventDeliveryFailed)
	if age := a.Clock.Now().Sub(failure.At); o.HasUnresolvedDeliveryFailure() && age > a.Policy.CompletionTimeout {
		detail := fmt.Sprintf("its delivery failed %s ago: cancel or complete it", age.Round(time.Second))
		findings = append(findings, Finding{Number: o.Number, Kind: OverdueTimer, Detail: detail})
	}
	for _, provider := range outbox.ProviderHandlers {
		if o.HasWorkFor(provider.GetProvider(), a.Policy) && !hasEntry[entryKey{o.Number, provider}] {
			detail := "it needs a call to the provider, and the outbox has no row for that"
			findings = append(findings,
				Finding{Number: o.Number, Kind: MissingEntry, Handler: provider, Detail: detail})
		}
	}
	return findings
}

func newDocumentFinding(difference readmodel.Difference, version int) Finding {
	finding := Finding{Number: difference.Number, Kind: documentKinds[difference.Kind]}
	switch difference.Kind {
	case readmodel.Missing:
		finding.Detail = "it has no document"
	case readmodel.Unequal:
		finding.Detail = fmt.Sprintf("its document is not what version %d gives", version)
	default:
		finding.Detail = fmt.Sprintf("it is at version %d, and its document at %d", version, difference.StoredVersion)
	}
	return finding
}
