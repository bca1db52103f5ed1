package faults

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
)

// network holds separate links for each process, so that one process can lose a server that the others still reach.
type network struct {
	toShards             map[*harness.Process][]*link
	toMongo, toProviders map[*harness.Process]*link
	// toSQS holds the links to sqsProxy, which all processes share.
	toSQS    map[*harness.Process]*link
	sqsProxy *sqsFaultProxy
}

// newNetwork routes the processes of d through links, and must be called before they start. orderctl and the test's own
// clients still connect directly.
func newNetwork(t testing.TB, d *harness.Deployment) *network {
	t.Helper()
	n := &network{
		toShards: map[*harness.Process][]*link{}, toMongo: map[*harness.Process]*link{},
		toProviders: map[*harness.Process]*link{}, toSQS: map[*harness.Process]*link{},
		sqsProxy: newSQSFaultProxy(t, d.GetSetting("AWS_ENDPOINT_URL")),
	}
	for _, p := range slices.Concat(d.APIs, d.Processors) {
		var dsns []string
		for _, dsn := range d.DSNs {
			config, err := mysql.ParseDSN(dsn)
			require.NoError(t, err)
			l := newLink(t, d.AllocateAddress(), config.Addr)
			config.Addr = l.address
			n.toShards[p], dsns = append(n.toShards[p], l), append(dsns, config.FormatDSN())
		}
		n.toSQS[p] = newLink(t, d.AllocateAddress(), n.sqsProxy.address)
		p.Set("ORDER_SHARDS="+strings.Join(dsns, ","), "AWS_ENDPOINT_URL=http://"+n.toSQS[p].address)
	}
	for _, p := range append([]*harness.Process{d.InternalAPI}, d.Processors...) {
		uri, err := url.Parse(d.GetSetting("ORDER_MONGO_URI"))
		require.NoError(t, err)
		n.toMongo[p] = newLink(t, d.AllocateAddress(), uri.Host)
		// Without directConnection, the driver would discover the replica set member's address and bypass the link.
		uri.Host, uri.RawQuery = n.toMongo[p].address, "directConnection=true"
		p.Set("ORDER_MONGO_URI=" + uri.String())
	}
	for _, p := range d.Processors {
		n.toProviders[p] = newLink(t, d.AllocateAddress(), d.Sandbox.Address)
		p.Set(harness.GetProviderSettings("http://" + n.toProviders[p].address)...)
	}
	return n
}

// listShardLinks returns every process's link to the shard at index.
func (n *network) listShardLinks(index int) (links []*link) {
	for _, processLinks := range n.toShards {
		links = append(links, processLinks[index])
	}
	return links
}
