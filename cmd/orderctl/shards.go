package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/sharding"
	"github.com/jumun/jumun/sharding/ordernum"
)

type shardsCommand struct {
	List     shardsListCommand     `cmd:"" help:"Show the layouts, and each shard's health, orders and backlog."`
	Locate   shardsLocateCommand   `cmd:"" help:"Print the index of the shard that an order number belongs to."`
	Grow     shardsGrowCommand     `cmd:"" help:"Activate every shard in ORDER_SHARDS from a future date."`
	Withdraw shardsWithdrawCommand `cmd:"" help:"Remove a layout whose start date has not been reached."`
}

func (shardsCommand) Help() string {
	return `An order's shard is its sequence modulo the shard count on its date, so growing moves no order.

Examples:

	orderctl shards list
	orderctl shards locate 20270104-000012345
	orderctl shards grow --from 2027-02-01
	orderctl shards withdraw --from 2027-02-01`
}

type shardsListCommand struct{ jsonFlag }

type shardList struct {
	Layouts []sharding.Layout `json:"layouts"`
	Shards  []shardStatus     `json:"shards"`
}

type shardStatus struct {
	Index int `json:"index"`
	// State is up, down or spare.
	State  string       `json:"state"`
	Counts *shardCounts `json:"counts,omitzero"`
	Error  string       `json:"error,omitempty"`
}

type shardCounts struct {
	OrderCount   int `json:"orders"`
	PendingCount int `json:"owed_events"`
	ParkedCount  int `json:"parked_events"`
}

func (c shardsListCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	cluster, err := openCluster(ctx, environ)
	if err != nil {
		return err
	}
	defer cluster.Close()
	list := shardList{Layouts: cluster.ListLayouts(), Shards: make([]shardStatus, len(cluster.ListShards()))}
	for i := range list.Shards {
		list.Shards[i] = shardStatus{Index: i, State: "spare"}
	}
	err = cluster.ForEachShard(func(shard *sharding.Shard) error {
		list.Shards[shard.Index] = getShardStatus(ctx, shard)
		return nil
	})
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if c.JSON {
		return out.PrintJSON(list)
	}
	return list.printTables(out)
}

func getShardStatus(ctx context.Context, shard *sharding.Shard) shardStatus {
	status := shardStatus{Index: shard.Index, State: "up"}
	err := shard.Err()
	switch {
	case !shard.IsInUse():
		status.State = "spare"
	case err != nil:
		status.State = "down"
	default:
		status.Counts, err = getShardCounts(ctx, shard)
	}
	if err != nil {
		status.Error = err.Error()
	}
	return status
}

func getShardCounts(ctx context.Context, shard *sharding.Shard) (*shardCounts, error) {
	pendingCount, parkedCount, err := outbox.CountEntries(ctx, shard.MaintenanceDB)
	if err != nil {
		return nil, err
	}
	orderCount, err := orderstore.CountOrders(ctx, shard)
	if err != nil {
		return nil, err
	}
	return &shardCounts{OrderCount: orderCount, PendingCount: pendingCount, ParkedCount: parkedCount}, nil
}

func (l shardList) printTables(out Printer) error {
	var layoutRows, shardRows [][]string
	for _, layout := range l.Layouts {
		from, state := "the start", "proposed"
		if layout.From != 0 {
			from = layout.From.String()
		}
		if layout.Active {
			state = "active"
		}
		layoutRows = append(layoutRows, []string{from, strconv.Itoa(layout.ShardCount), state})
	}
	if err := out.PrintTable([]string{"FROM", "SHARDS", "LAYOUT"}, layoutRows); err != nil {
		return err
	}
	for _, shard := range l.Shards {
		countCells := []string{"-", "-", "-"}
		if counts := shard.Counts; counts != nil {
			countCells = []string{
				strconv.Itoa(counts.OrderCount), strconv.Itoa(counts.PendingCount), strconv.Itoa(counts.ParkedCount),
			}
		}
		row := append([]string{strconv.Itoa(shard.Index), shard.State}, countCells...)
		shardRows = append(shardRows, append(row, shard.Error))
	}
	out.PrintLinef("")
	return out.PrintTable([]string{"SHARD", "STATE", "ORDERS", "OWED", "PARKED", "NOTE"}, shardRows)
}

type shardsLocateCommand struct {
	Number ordernum.Number `arg:"" help:"An order number, such as 20270104-000012345. The order need not exist."`
}

func (c shardsLocateCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	cluster, err := openCluster(ctx, environ)
	if err != nil {
		return err
	}
	defer cluster.Close()
	shard, err := cluster.LocateShard(c.Number)
	if err != nil {
		return err
	}
	out.PrintLinef("%d", shard.Index)
	return nil
}

type shardsGrowCommand struct {
	From ordernum.Date `required:"" placeholder:"DATE" help:"The first business date of the new layout, after today."`
}

func (shardsGrowCommand) Help() string {
	return `Add the new shards' DSNs at the end of ORDER_SHARDS, here and in every service, before that date.
If the command is interrupted, run it again.

Example:

	orderctl shards grow --from 2027-02-01`
}

func (c shardsGrowCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	settings, err := config.Load[config.Store](environ)
	if err != nil {
		return err
	}
	today := ordernum.GetDate(settings.Now(), settings.Zone)
	layout, err := sharding.Grow(ctx, settings.Shards, settings.Zone, c.From, today)
	if err != nil {
		return fmt.Errorf("cannot grow: %w", err)
	}
	out.PrintLinef("Orders spread over %d shards from %s (%s). By then, every service needs them all in ORDER_SHARDS.",
		layout.ShardCount, layout.From, settings.Zone)
	return nil
}

type shardsWithdrawCommand struct {
	From ordernum.Date `required:"" placeholder:"DATE" help:"The first date of the layout, as given to grow."`
}

func (c shardsWithdrawCommand) Run(ctx context.Context, environ Environ, out Printer) error {
	settings, err := config.Load[config.Store](environ)
	if err != nil {
		return err
	}
	today := ordernum.GetDate(settings.Now(), settings.Zone)
	if err := sharding.Withdraw(ctx, settings.Shards, settings.Zone, c.From, today); err != nil {
		return fmt.Errorf("cannot withdraw: %w", err)
	}
	out.PrintLinef("The layout from %s is withdrawn. Its new shards are spare again.", c.From)
	return nil
}
