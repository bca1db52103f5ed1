package stacktest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"golang.org/x/sync/errgroup"

	"github.com/jumun/jumun/internal/dev/stack"
)

// StartMongos starts a private sharded cluster with two shards, and returns the URI of an empty database in it.
func StartMongos(t testing.TB) string {
	t.Helper()
	s := NewPrivateStack(t)
	sets := []replicaSet{
		{name: "config", roleFlag: "--configsvr", ports: []int{s.GetSparePort(0)}},
		{name: "shard0", roleFlag: "--shardsvr", ports: []int{s.GetSparePort(1)}},
		{name: "shard1", roleFlag: "--shardsvr", ports: []int{s.GetSparePort(2)}},
	}
	group, ctx := errgroup.WithContext(t.Context())
	for _, set := range sets {
		group.Go(func() error { return set.start(ctx, s) })
	}
	require.NoError(t, group.Wait())

	port := s.GetSparePort(3)
	require.NoError(t, s.StartMongos(t.Context(), "mongos", port, "--configdb=config/"+sets[0].joinHosts()))
	for _, shard := range sets[1:] {
		require.NoError(t, runDirectAdminCommand(t.Context(), port, "addShard", shard.name+"/"+shard.joinHosts()))
	}
	return "mongodb://" + formatAddress(port) + "/" + generateResourceName()
}

// StartStandaloneMongod starts a private mongod that is in no replica set, and so has no change streams. It returns the
// URI of an empty database on it.
func StartStandaloneMongod(t testing.TB) string {
	t.Helper()
	s := NewPrivateStack(t)
	port := s.GetSparePort(0)
	require.NoError(t, s.StartMongod(t.Context(), "standalone", port))
	return "mongodb://" + formatAddress(port) + "/" + generateResourceName()
}

// StartMongoReplicaSet starts a private replica set, and returns the URI of an empty database on it. Its members are
// the stack's processes mongo-0, mongo-1 and mongo-2, in descending order of election priority.
func StartMongoReplicaSet(t testing.TB) (string, *stack.Stack) {
	t.Helper()
	s := NewPrivateStack(t)
	set := replicaSet{name: "mongo", ports: []int{s.GetSparePort(0), s.GetSparePort(1), s.GetSparePort(2)}}
	require.NoError(t, set.start(t.Context(), s))
	return "mongodb://" + set.joinHosts() + "/" + generateResourceName() + "?replicaSet=" + set.name, s
}

type replicaSet struct {
	name string
	// roleFlag is --configsvr or --shardsvr in a sharded cluster, and otherwise empty.
	roleFlag string
	ports    []int
}

func (r replicaSet) joinHosts() string {
	hosts := make([]string, len(r.ports))
	for i, port := range r.ports {
		hosts[i] = formatAddress(port)
	}
	return strings.Join(hosts, ",")
}

// start starts and initiates the replica set, and returns once a majority has acknowledged a write.
func (r replicaSet) start(ctx context.Context, s *stack.Stack) error {
	args := append(strings.Fields(r.roleFlag), "--replSet="+r.name, "--oplogSize=256")
	var members []bson.M
	var group errgroup.Group
	for i, port := range r.ports {
		members = append(members, bson.M{"_id": i, "host": formatAddress(port), "priority": len(r.ports) - i})
		group.Go(func() error { return s.StartMongod(ctx, fmt.Sprintf("%s-%d", r.name, i), port, args...) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	config := bson.M{"_id": r.name, "members": members, "configsvr": r.roleFlag == "--configsvr",
		"settings": bson.M{"electionTimeoutMillis": 3000, "heartbeatIntervalMillis": 500}}
	if err := runDirectAdminCommand(ctx, r.ports[0], "replSetInitiate", config); err != nil {
		return err
	}
	// Without a direct connection, the driver waits for a primary.
	clientOptions := options.Client().SetHosts(strings.Split(r.joinHosts(), ",")).SetReplicaSet(r.name)
	return runAdminCommand(ctx, clientOptions, bson.D{
		{Key: "appendOplogNote", Value: 1}, {Key: "data", Value: bson.M{"ready": true}},
		{Key: "writeConcern", Value: bson.M{"w": "majority"}},
	})
}

func runDirectAdminCommand(ctx context.Context, port int, command string, argument any) error {
	clientOptions := options.Client().SetHosts([]string{formatAddress(port)}).SetDirect(true)
	return runAdminCommand(ctx, clientOptions, bson.D{{Key: command, Value: argument}})
}

func runAdminCommand(ctx context.Context, clientOptions *options.ClientOptions, command bson.D) error {
	client, err := mongo.Connect(clientOptions.SetServerSelectionTimeout(2 * time.Minute))
	if err != nil {
		return err
	}
	return errors.Join(client.Database("admin").RunCommand(ctx, command).Err(), client.Disconnect(ctx))
}

func formatAddress(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
