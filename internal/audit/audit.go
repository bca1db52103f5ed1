// Package audit checks that the shards, the outbox and the read model agree, and rebuilds the read model.
// Both work a page at a time while orders are being taken, and neither changes an order.
// The package also detects, by checkpoints, that MongoDB or a shard has lost data.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/internal/storage"
	"github.com/jumun/jumun/sharding"
)

// DefaultOverdue is longer than any backlog of a working deployment.
const DefaultOverdue = 5 * time.Minute

// Deployment is the shards and the read model of one installation.
type Deployment struct {
	*storage.Storage
	Documents *readmodel.Model
}

// Migrate brings the read model's indexes up to date and starts its checkpoints, unless it belongs to other shards.
func (d Deployment) Migrate(ctx context.Context) error {
	if err := d.claimReadModel(ctx); err != nil {
		return err
	}
	if err := d.Documents.Migrate(ctx); err != nil {
		return fmt.Errorf("migrate the read model: %w", err)
	}
	if err := d.adoptReadModel(ctx); err != nil {
		return fmt.Errorf("write the first checkpoints: %w", err)
	}
	_, err := d.compareAllCheckpoints(ctx)
	return err
}

// VerifyOwner returns readmodel.ErrOtherDeployment if MongoDB belongs to other shards. It does I/O only on
// first contact and after a reconnect.
func (d Deployment) VerifyOwner(ctx context.Context) error {
	id, err := d.Cluster.GetDeploymentID()
	if err != nil {
		return err
	}
	return d.Documents.EnsureClaimed(ctx, id)
}

// claimReadModel assigns an unclaimed read model to these shards. It returns readmodel.ErrOtherDeployment for that of
// other shards, which a repair would empty.
func (d Deployment) claimReadModel(ctx context.Context) error {
	id, err := d.Cluster.GetDeploymentID()
	if err != nil {
		return err
	}
	return d.Documents.Claim(ctx, id)
}

// Options configure an audit. The zero Options check everything, change nothing and only count what they find.
type Options struct {
	// NumberRange, unless zero, limits the audit to the order numbers in it.
	NumberRange orderstore.NumberRange
	// OverdueAfter is how long an event may be pending, or a timer be expired. Zero is DefaultOverdue.
	OverdueAfter time.Duration
	// Repair corrects the read model. Without a NumberRange, it also acknowledges that a shard has lost data.
	Repair bool
	Reporting
}

type auditor struct {
	Deployment
	Options
	*reportBuilder
}

// Audit checks every order in options.NumberRange and returns the findings. With an error the report is incomplete.
// It stops with order.ErrUnsupportedSchema at an order that only a later release can check.
func (d Deployment) Audit(ctx context.Context, options Options) (Report, error) {
	options.NumberRange = cmp.Or(options.NumberRange, orderstore.AllNumbers)
	options.OverdueAfter = cmp.Or(options.OverdueAfter, DefaultOverdue)
	if options.Repair {
		if err := d.claimReadModel(ctx); err != nil {
			return Report{}, err
		}
	}
	var states []readmodel.ShardState
	if options.Repair && options.NumberRange == orderstore.AllNumbers {
		var err error
		states, err = d.compareAllCheckpoints(ctx)
		if err != nil {
			return Report{}, err
		}
	}
	a := auditor{d, options, newReportBuilder(options.Reporting)}
	err := d.Cluster.ForEachShardUntilError(ctx, a.auditShard)
	if err == nil {
		_, err = d.findOrphanDocuments(ctx, a.NumberRange, a.Repair, a.reportBuilder)
	}
	for shardIndex, state := range states {
		if err == nil {
			err = d.acknowledgeShardLoss(ctx, shardIndex, state)
		}
	}
	return a.finish(), err
}

func (a auditor) auditShard(ctx context.Context, shard *sharding.Shard) error {
	for pageRange, err := range a.Orders.SplitRange(ctx, shard, a.NumberRange) {
		if err == nil {
			err = a.auditPage(ctx, shard, pageRange)
		}
		if err != nil {
			return fmt.Errorf("audit shard %d: %w", shard.Index, err)
		}
	}
	return nil
}

// auditPage checks the orders in pageRange, repairs their documents if Repair is set, and reports the findings.
func (a auditor) auditPage(ctx context.Context, shard *sharding.Shard, pageRange orderstore.NumberRange) error {
	page, err := a.Orders.ReadRange(ctx, shard, pageRange)
	if err != nil {
		return err
	}
	firstResult, err := a.checkPage(ctx, shard, page)
	if err != nil {
		return fmt.Errorf("compare documents: %w", err)
	}
	findings, err := a.confirmFindings(ctx, shard, firstResult)
	if err != nil {
		return fmt.Errorf("confirm findings: %w", err)
	}
	if a.Repair {
		if err := a.repairFindings(ctx, shard, findings); err != nil {
			return fmt.Errorf("repair documents: %w", err)
		}
	}
	a.add(page.CountOrders(), firstResult.laggingCount, findings)
	return nil
}

// confirmFindings returns the findings that two consecutive checks report for the same version of an order. The
// servers are read one after another, so an order that changed between two checks is checked again. The loop ends
// because every order reaches a final version.
func (a auditor) confirmFindings(
	ctx context.Context, shard *sharding.Shard, previous checkResult,
) (confirmed []Finding, err error) {
	for len(previous.findings) > 0 {
		current, err := a.checkNumbers(ctx, shard, listNumbers(previous.findings))
		if err != nil {
			return nil, err
		}
		previousKeys := previous.collectFindingKeys()
		var unconfirmed []Finding
		for _, finding := range current.findings {
			if previousKeys[current.getFindingKey(finding)] {
				confirmed = append(confirmed, finding)
			} else {
				unconfirmed = append(unconfirmed, finding)
			}
		}
		recheckNumbers := listNumbers(unconfirmed)
		confirmed = slices.DeleteFunc(confirmed, func(f Finding) bool {
			return slices.Contains(recheckNumbers, f.Number)
		})
		previous = current
		previous.findings = slices.DeleteFunc(current.findings, func(f Finding) bool {
			return !slices.Contains(recheckNumbers, f.Number)
		})
	}
	return confirmed, nil
}

func (a auditor) checkNumbers(ctx context.Context, shard *sharding.Shard, numbers []order.Number) (checkResult, error) {
	page, err := a.Orders.ReadNumbers(ctx, shard, numbers)
	if err != nil {
		return checkResult{}, err
	}
	return a.checkPage(ctx, shard, page)
}

// repairFindings rewrites the documents that findings name, and sets Repaired where a new check passes.
func (a auditor) repairFindings(ctx context.Context, shard *sharding.Shard, findings []Finding) error {
	numbers := listNumbers(slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool {
		return !f.Kind.isDocumentDifference()
	}))
	page, err := a.Orders.ReadNumbers(ctx, shard, numbers)
	if err != nil {
		return err
	}
	if _, _, err := a.repairDocuments(ctx, shard, page.Orders); err != nil {
		return err
	}
	after, err := a.checkNumbers(ctx, shard, numbers)
	if err != nil {
		return err
	}
	remaining, err := a.confirmFindings(ctx, shard, after)
	for i, finding := range findings {
		findings[i].Repaired = finding.Kind.isDocumentDifference() &&
			!slices.ContainsFunc(remaining, func(f Finding) bool {
				return f.Number == finding.Number && f.Kind.isDocumentDifference()
			})
	}
	return err
}

// listNumbers returns the distinct order numbers of findings, in ascending order.
func listNumbers(findings []Finding) []order.Number {
	numbers := make([]order.Number, len(findings))
	for i, finding := range findings {
		numbers[i] = finding.Number
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}
