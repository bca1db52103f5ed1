package readmodel

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/event"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
)

var (
	majorityJournaled = &writeconcern.WriteConcern{W: writeconcern.WCMajority, Journal: new(true)}
	// standaloneJournaled is for a standalone server, which does not wait for its journal with majorityJournaled.
	standaloneJournaled = &writeconcern.WriteConcern{W: 1, Journal: new(true)}
)

// topology is the kind of server that answered a hello command sent at checkedAt.
type topology struct {
	isStandalone, isSharded bool
	checkedAt               time.Time
}

// recordPoolEvent updates reconnectedAt. A new connection may reach another server, or other data, than the last.
func (m *Model) recordPoolEvent(poolEvent *event.PoolEvent) {
	if poolEvent.Type == event.ConnectionReady || poolEvent.Type == event.ConnectionPoolCleared {
		m.reconnectedAt.Store(new(time.Now()))
	}
}

// getTopology queries the server on first contact and after each reconnect, and otherwise does no I/O.
func (m *Model) getTopology(ctx context.Context) (*topology, error) {
	if cached := m.topology.Load(); cached != nil && cached.checkedAt.After(*m.reconnectedAt.Load()) {
		return cached, nil
	}
	checkedAt := time.Now()
	var hello struct {
		Msg     string `bson:"msg"`
		SetName string `bson:"setName"`
	}
	if err := m.client.Database("admin").RunCommand(ctx, bsonField("hello", 1)).Decode(&hello); err != nil {
		return nil, wrapMongoError("read topology", err)
	}
	isSharded := hello.Msg == "isdbgrid"
	current := &topology{isStandalone: !isSharded && hello.SetName == "", isSharded: isSharded, checkedAt: checkedAt}
	m.topology.Store(current)
	return current, nil
}

// getDurableCollection returns the named collection with the write concern that waits for the server's journal.
func (m *Model) getDurableCollection(ctx context.Context, name string) (*mongo.Collection, error) {
	current, err := m.getTopology(ctx)
	if err != nil {
		return nil, err
	}
	concern := majorityJournaled
	if current.isStandalone {
		concern = standaloneJournaled
	}
	return m.orders.Database().Collection(name, options.Collection().SetWriteConcern(concern)), nil
}
