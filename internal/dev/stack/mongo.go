package stack

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
)

// mongoTuningFlags limit mongod's cache, which defaults to about half of the memory, and disable its diagnostic data
// collection. docker-compose.yml passes the same flags.
var mongoTuningFlags = []string{
	"--quiet", "--wiredTigerCacheSizeGB=2", "--setParameter=diagnosticDataCollectionEnabled=false",
}

// StartMongod starts an additional mongod, which is standalone unless args has --replSet. Down stops it too.
func (s *Stack) StartMongod(ctx context.Context, name string, port int, args ...string) error {
	return s.startExtraProcess(ctx, func(serverBinDir string) process {
		return s.describeMongod(serverBinDir, name, port, args...)
	})
}

// StartMongos starts a router for a sharded cluster, whose config servers must be up. Down stops it too.
func (s *Stack) StartMongos(ctx context.Context, name string, port int, args ...string) error {
	return s.startExtraProcess(ctx, func(serverBinDir string) process {
		return describeMongoProcess(filepath.Join(serverBinDir, "mongos"), name, port, args)
	})
}

func (s *Stack) describeMongod(serverBinDir, name string, port int, extraArgs ...string) process {
	dataDirectory := s.joinPath("data", name)
	args := slices.Concat([]string{"--dbpath=" + dataDirectory}, mongoTuningFlags, extraArgs)
	p := describeMongoProcess(filepath.Join(serverBinDir, "mongod"), name, port, args)
	p.prepare = func(context.Context) error { return os.MkdirAll(dataDirectory, 0o700) }
	return p
}

func describeMongoProcess(path, name string, port int, args []string) process {
	return process{
		name: name, port: port, path: path,
		args: append([]string{"--bind_ip=127.0.0.1", "--port=" + strconv.Itoa(port), "--nounixsocket"}, args...),
		checkReady: func(ctx context.Context) error {
			client, err := connectToMongod(port)
			if err != nil {
				return err
			}
			defer client.Disconnect(ctx) //nolint:errcheck // Only the result of Ping matters.
			return client.Ping(ctx, readpref.Nearest())
		},
	}
}

// connectToMongod returns a client that uses the server at port whatever its replica set state.
func connectToMongod(port int) (*mongo.Client, error) {
	return mongo.Connect(options.Client().SetHosts([]string{formatAddress(port)}).SetDirect(true))
}
