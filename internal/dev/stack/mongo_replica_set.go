package stack

import (
	"context"
	"errors"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
)

const mongoReplicaSetName = "jumun"

// mongoReplicaSetFlags make mongod a replica set member, which change streams require. They limit the oplog, which
// defaults to 5% of the free disk space, and the snapshot history, and skip the 15 s quiesce period of a shutdown.
// docker-compose.yml passes the same flags.
var mongoReplicaSetFlags = []string{
	"--replSet=" + mongoReplicaSetName, "--oplogSize=512",
	"--setParameter=minSnapshotHistoryWindowInSeconds=5",
	"--setParameter=shutdownTimeoutMillisForSignaledShutdown=0",
}

// The error codes of replSetGetStatus on a server that is not a member of a replica set.
const (
	codeInvalidReplicaSetConfig = 93
	codeNotYetInitialized       = 94
)

type replicaSetConfig struct {
	Name    string             `bson:"_id"`
	Version int                `bson:"version"`
	Members []replicaSetMember `bson:"members"`
}

type replicaSetMember struct {
	ID   int    `bson:"_id"`
	Host string `bson:"host"`
}

// describeMongoReplicaSet returns the stack's own mongod, the only member of its replica set. The readiness check
// configures the set, so that the next Up completes an interrupted conversion.
func (s *Stack) describeMongoReplicaSet(serverBinDir string) process {
	port := s.PortBase + mongoPortOffset
	p := s.describeMongod(serverBinDir, MongoDB, port, mongoReplicaSetFlags...)
	p.checkReady = func(ctx context.Context) error { return ensureMongoPrimary(ctx, port) }
	return p
}

// ensureMongoPrimary configures the mongod at port if necessary, and returns an error until it accepts writes.
func ensureMongoPrimary(ctx context.Context, port int) error {
	client, err := connectToMongod(port)
	if err != nil {
		return err
	}
	defer client.Disconnect(ctx) //nolint:errcheck // Only the results of the commands matter.
	admin := client.Database("admin")
	if err := configureReplicaSet(ctx, admin, formatAddress(port)); err != nil {
		return err
	}
	var hello struct {
		IsWritablePrimary bool `bson:"isWritablePrimary"`
	}
	if err := admin.RunCommand(ctx, bson.D{{Key: "hello", Value: 1}}).Decode(&hello); err != nil {
		return err
	}
	if !hello.IsWritablePrimary {
		return errors.New("the replica set has no primary")
	}
	return nil
}

// configureReplicaSet makes address the only member, unless the server is a member already. It initiates the set on
// new or standalone data, and replaces a stored configuration that has the address of another port base.
func configureReplicaSet(ctx context.Context, admin *mongo.Database, address string) error {
	err := admin.RunCommand(ctx, bson.D{{Key: "replSetGetStatus", Value: 1}}).Err()
	var commandErr mongo.CommandError
	if !errors.As(err, &commandErr) {
		return err
	}
	config := replicaSetConfig{Name: mongoReplicaSetName, Version: 1, Members: []replicaSetMember{{Host: address}}}
	switch commandErr.Code {
	case codeNotYetInitialized:
		return admin.RunCommand(ctx, bson.D{{Key: "replSetInitiate", Value: config}}).Err()
	case codeInvalidReplicaSetConfig:
		// With force, the server needs no primary, and assigns a version above the stored one.
		return admin.RunCommand(ctx, bson.D{{Key: "replSetReconfig", Value: config}, {Key: "force", Value: true}}).Err()
	default:
		return err
	}
}
