package readmodel_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	fixture "github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

const benchCustomers, benchShops = 1000, 100

// newDistributedOrders returns count orders, distributed over all customers and shops.
func newDistributedOrders(first, count int) []*order.Order {
	orders := make([]*order.Order, count)
	for i := range orders {
		n := first + i
		orders[i] = fixture.NewOrder(n, fixture.WithCreatedAt(fixture.Noon.Add(time.Duration(n)*time.Millisecond)),
			fixture.WithOwners(strconv.Itoa(n*7919%benchCustomers), strconv.Itoa(n/7%benchShops)))
	}
	return orders
}

// BenchmarkShardKey compares keys through mongos, with eight callers for each core.
// The servers' CPU time is more meaningful than the rate if they share one machine.
func BenchmarkShardKey(b *testing.B) {
	const stored, batch = 25 * benchCustomers, 50
	cluster := stacktest.StartMongos(b)
	for _, field := range []string{"_id", "customer.id", "shop.id"} {
		uri := cluster + strings.ReplaceAll(field, ".", "_")
		model, err := readmodel.Open(config.ReadModel{MongoURI: config.Secret(uri)})
		require.NoError(b, err)
		b.Cleanup(model.Close)
		require.NoError(b, model.CreateIndexes(b.Context(), bson.D{{Key: field, Value: "hashed"}}))
		for first := 0; first < stored; first += 1000 {
			fixture.Write(b, model, newDistributedOrders(first, 1000)...)
		}
		runBenchmark := func(name string, itemCount int, operation func(context.Context) error) {
			b.Run(fmt.Sprintf("%s/%s", field, name), func(b *testing.B) {
				before := getClusterCPUMicroseconds(b, model)
				b.SetParallelism(8)
				b.ResetTimer()
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						if err := operation(b.Context()); err != nil {
							b.Error(err)
						}
					}
				})
				b.StopTimer()
				b.ReportMetric(float64(b.N*itemCount)/b.Elapsed().Seconds(), "items/s")
				cpuMicroseconds := getClusterCPUMicroseconds(b, model) - before
				b.ReportMetric(float64(cpuMicroseconds)/float64(b.N*itemCount), "server-µs/item")
			})
		}
		newHistoryOperation := func(role order.Role, owners int) func(context.Context) error {
			return func(ctx context.Context) error {
				owner := order.Actor{Role: role, ID: strconv.Itoa(rand.IntN(owners))}
				_, err := model.List(ctx, readmodel.Query{Owner: owner, Viewer: owner, Limit: 20}, new(bytes.Buffer))
				return err
			}
		}
		runBenchmark("customer_history", 1, newHistoryOperation(order.RoleCustomer, benchCustomers))
		runBenchmark("shop_history", 1, newHistoryOperation(order.RoleShop, benchShops))
		runBenchmark("by_number", 1, func(ctx context.Context) error {
			_, err := model.Get(ctx, fixture.Support, fixture.NewNumber(rand.IntN(stored)))
			return err
		})
		var written atomic.Int64
		runBenchmark("new_orders", batch, func(ctx context.Context) error {
			orders := newDistributedOrders(stored+int(written.Add(batch)), batch)
			return errors.Join(model.Write(ctx, orders)...)
		})
	}
}

// getClusterCPUMicroseconds returns the CPU time of mongos and the shards, which they report only on Linux.
func getClusterCPUMicroseconds(b *testing.B, model *readmodel.Model) int64 {
	getCPUMicroseconds := func(server *mongo.Client) int64 {
		var status struct {
			Extra struct {
				User   int64 `bson:"user_time_us"`
				System int64 `bson:"system_time_us"`
			} `bson:"extra_info"`
		}
		require.NoError(b, server.Database("admin").RunCommand(b.Context(), bson.M{"serverStatus": 1}).Decode(&status))
		return status.Extra.User + status.Extra.System
	}
	mongos := model.GetCollection().Database().Client()
	var cluster struct{ Shards []struct{ Host string } }
	require.NoError(b, mongos.Database("admin").RunCommand(b.Context(), bson.M{"listShards": 1}).Decode(&cluster))
	total := getCPUMicroseconds(mongos)
	for _, shard := range cluster.Shards {
		_, host, _ := strings.Cut(shard.Host, "/")
		server, err := mongo.Connect(options.Client().SetHosts([]string{host}).SetDirect(true))
		require.NoError(b, err)
		total += getCPUMicroseconds(server)
		require.NoError(b, server.Disconnect(b.Context()))
	}
	return total
}

func BenchmarkEncodeDocument(b *testing.B) {
	o := fixture.NewOrder(1)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := readmodel.EncodeDocument(o, readmodel.CurrentSchema); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRepairIntoEmpty(b *testing.B) {
	model, sequence := openModel(b), 0
	for b.Loop() {
		require.NoError(b, errors.Join(model.Repair(b.Context(), newDistributedOrders(sequence, 500))...))
		sequence += 500
	}
	b.ReportMetric(float64(sequence)/b.Elapsed().Seconds(), "orders/s")
}
