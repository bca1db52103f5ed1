package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"database/sql"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

// createCertificates writes a new CA certificate, and a server certificate for 127.0.0.1 followed by its key. It
// returns the paths of the two files.
func createCertificates(t *testing.T) (authorityFile, serverFile string) {
	t.Helper()
	issue := func(template, parent *x509.Certificate, key, parentKey *ecdsa.PrivateKey) []byte {
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
		der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
		require.NoError(t, err)
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	}
	authorityKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	serverKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(serverKey)
	require.NoError(t, err)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "authority"}, IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{Subject: pkix.Name{CommonName: "server"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}

	dir := t.TempDir()
	authorityFile, serverFile = filepath.Join(dir, "authority.pem"), filepath.Join(dir, "server.pem")
	require.NoError(t, os.WriteFile(authorityFile, issue(authority, authority, authorityKey, authorityKey), 0o600))
	require.NoError(t, os.WriteFile(serverFile,
		append(issue(server, authority, serverKey, authorityKey),
			pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})...), 0o600))
	return authorityFile, serverFile
}

// The accounts have exactly the privileges that docs/deploying.md grants.
func TestServices_RunWithTLSAndLeastPrivilege(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("Go reads SSL_CERT_FILE on Linux, and not on macOS")
	}
	const password = "p@ss:/w?rd-" + canarySecret
	authority, certificate := createCertificates(t)
	untrustedAuthority, _ := createCertificates(t)
	servers := stacktest.NewPrivateStack(t)
	mysqlPort, mongoPort := servers.GetSparePort(0), servers.GetSparePort(1)

	require.NoError(t, servers.StartMySQL(t.Context(), "mysql", mysqlPort, "--ssl-ca="+authority,
		"--ssl-cert="+certificate, "--ssl-key="+certificate,
		"--innodb-buffer-pool-size=32M", "--innodb-redo-log-capacity=8M"))
	shard := openShard(t, servers.GetDSN(mysqlPort))
	execSQL(t, shard,
		`CREATE USER service IDENTIFIED BY ? REQUIRE SSL; GRANT SELECT, INSERT, UPDATE, DELETE ON jumun.* TO service;
		CREATE USER operator IDENTIFIED BY ? REQUIRE SSL;
		GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX ON jumun.* TO operator`,
		password, password)
	formatShardsSetting := func(user, tls string) string {
		return "ORDER_SHARDS=" + editDSN(t, servers.GetDSN(mysqlPort), func(c *mysql.Config) {
			c.User, c.Passwd, c.TLSConfig = user, password, tls
		})
	}

	// The stack's readiness probe does not use TLS, so TLS is required only after startup. Password hashing is slow
	// under the race detector, hence the low iteration count and the long timeouts.
	require.NoError(t, servers.StartMongod(t.Context(), "mongodb", mongoPort, "--auth", "--tlsMode=preferTLS",
		"--setParameter=scramSHA256IterationCount=5000",
		"--tlsCertificateKeyFile="+certificate, "--tlsCAFile="+authority, "--tlsAllowConnectionsWithoutCertificates"))
	formatMongoURI := func(user *url.Userinfo, authority string) string {
		return (&url.URL{
			Scheme: "mongodb", User: user, Host: fmt.Sprint("127.0.0.1:", mongoPort), Path: "/jumun",
			RawQuery: "timeoutMS=60000&connectTimeoutMS=60000&serverSelectionTimeoutMS=60000" +
				"&authSource=admin&tls=true&tlsCAFile=" + authority,
		}).String()
	}
	runAdminCommands := func(uri string, commands ...bson.D) {
		admin, err := mongo.Connect(options.Client().ApplyURI(uri))
		require.NoError(t, err)
		defer func() { require.NoError(t, admin.Disconnect(context.Background())) }()
		for _, command := range commands {
			require.NoError(t, admin.Database("admin").RunCommand(t.Context(), command).Err())
		}
	}
	newCreateUserCommand := func(role, database string) bson.D {
		return bson.D{
			{Key: "createUser", Value: role}, {Key: "pwd", Value: password},
			{Key: "roles", Value: bson.A{bson.M{"role": role, "db": database}}},
		}
	}
	runAdminCommands(fmt.Sprintf("mongodb://127.0.0.1:%d", mongoPort), newCreateUserCommand("root", "admin"))
	runAdminCommands(formatMongoURI(url.UserPassword("root", password), authority),
		newCreateUserCommand("read", "jumun"), newCreateUserCommand("readWrite", "jumun"),
		bson.D{{Key: "setParameter", Value: 1}, {Key: "tlsMode", Value: "requireTLS"}})
	formatMongoSetting := func(user, password, authority string) string {
		return "ORDER_MONGO_URI=" + formatMongoURI(url.UserPassword(user, password), authority)
	}

	d := harness.New(t, harness.Options{Shards: 1, Settings: []string{"ORDER_LOG_LEVEL=debug"}})
	d.Shards = []*sql.DB{shard}
	validSettings := []string{
		"SSL_CERT_FILE=" + authority, formatShardsSetting("operator", "true"),
		formatMongoSetting("readWrite", password, authority),
	}
	d.Set(validSettings...)
	d.MustRunOrderctl(t, "migrate")
	d.Set(formatShardsSetting("service", "true"))
	d.InternalAPI.Set(formatMongoSetting("read", password, authority))
	d.StartAll(t)
	keyedOrders := newKeyedOrders(10)
	require.NoError(t, sendKeyedOrders(t.Context(), d.Client, keyedOrders))
	support := d.As(order.RoleSupport, "support")
	_, err := support.CancelOrder(
		t.Context(),
		keyedOrders[0].number,
		orderapi.CancelRequest{Reason: "customer_request"},
	)
	require.NoError(t, err)
	require.NoError(t, support.RepublishOrder(t.Context(), keyedOrders[0].number))
	requireExactOrders(t, d, keyedOrders)
	require.NotContains(t, d.ReadLogs(t), "denied")

	for _, testCase := range []struct{ setting, cause string }{
		{"SSL_CERT_FILE=" + untrustedAuthority, "unknown authority"},
		{formatShardsSetting("operator", "false"), "Access denied"},
		{
			strings.ReplaceAll(formatMongoSetting("readWrite", password, untrustedAuthority), "=60000", "=1000"),
			"unknown authority",
		},
		{formatMongoSetting("readWrite", "wrong-"+canarySecret, authority), "AuthenticationFailed"},
	} {
		d.Set(append(validSettings, testCase.setting)...)
		// On a loaded machine, a timeout can occur first.
		polltest.WaitUntil(t, "migrate to report "+testCase.cause, func() bool {
			result := d.RunOrderctl(t, "migrate")
			require.NotZero(t, result.ExitCode)
			require.NotContains(t, result.Stdout+result.Stderr, canarySecret)
			return strings.Contains(result.Stderr, testCase.cause)
		})
	}

	t.Log("restart the services with the last setting above, a wrong MongoDB password")
	d.InternalAPI.Set("ORDER_MONGO_URI=" + d.GetSetting("ORDER_MONGO_URI"))
	d.InternalAPI.Restart(t)
	d.Processor.Restart(t)
	status, body := d.InternalAPI.Get(t, "/readyz")
	require.Equal(t, http.StatusServiceUnavailable, status)
	require.NoError(t, sendKeyedOrders(t.Context(), d.Client, newKeyedOrders(1)))
	polltest.WaitUntil(t, "the read model to fail", func() bool {
		return d.CountRows(t, "SELECT COUNT(*) FROM outbox WHERE last_error LIKE '%MongoDB%'") > 0
	})
	require.NotContains(t,
		body+d.ReadLogs(t)+queryValue[string](t, shard, "SELECT GROUP_CONCAT(last_error) FROM outbox"), canarySecret)
}
