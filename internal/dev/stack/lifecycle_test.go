package stack_test

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sns"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	psnet "github.com/shirou/gopsutil/v4/net"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/localstack"
)

func TestStack_RestartsCrashedServersAndKeepsData(t *testing.T) {
	t.Parallel()
	s, ctx := stacktest.NewPrivateStack(t), t.Context()
	s.ShardCount, s.ServersOnly = 1, true
	require.NoError(t, s.Up(ctx))
	for _, name := range s.ListProcessNames() {
		requireLoopbackOnly(t, s, name)
	}
	state, err := os.Stat(filepath.Join(s.Dir, "stack.json"))
	require.NoError(t, err)
	require.EqualValues(t, 0o600, state.Mode().Perm())
	db, err := sql.Open("mysql", s.ListShardDSNs()[0])
	require.NoError(t, err)
	defer db.Close()
	db.SetMaxIdleConns(0)
	_, err = db.ExecContext(ctx, "CREATE TABLE sample AS SELECT 7 AS n")
	require.NoError(t, err)

	mongoPID := s.GetPID(stack.MongoDB)
	require.NoError(t, s.Kill(ctx, stack.GetMySQLName(0)))
	require.NoError(t, s.Kill(ctx, stack.LocalStack))
	require.Error(t, db.PingContext(ctx))
	reopened, err := stack.Open(s.Dir)
	require.NoError(t, err)
	require.Equal(t, s.ListSettings(), reopened.ListSettings(), "options and secrets must be persisted")
	require.NoError(t, reopened.Up(ctx))
	require.Equal(t, mongoPID, s.GetPID(stack.MongoDB), "a running process must not be restarted")
	var storedValue int
	require.NoError(t, db.QueryRowContext(ctx, "SELECT n FROM sample").Scan(&storedValue))
	require.Equal(t, 7, storedValue)
	requireExampleQueueFiltersEvents(t, s)

	require.NoError(t, s.Signal(stack.MongoDB, syscall.SIGSTOP))
	require.NoError(t, s.Down(ctx))
	require.False(t, s.IsRunning())
}

func requireLoopbackOnly(t *testing.T, s *stack.Stack, name string) {
	t.Helper()
	sockets, err := psnet.ConnectionsPidWithContext(t.Context(), "inet", int32(s.GetPID(name)))
	require.NoError(t, err)
	require.NotEmpty(t, sockets, name)
	for _, socket := range sockets {
		require.Equal(t, "127.0.0.1", socket.Laddr.IP, name)
		if socket.Status == "LISTEN" {
			require.InDelta(t, s.PortBase+50, socket.Laddr.Port, 50, name)
		}
	}
}

func requireExampleQueueFiltersEvents(t *testing.T, s *stack.Stack) {
	t.Helper()
	for _, event := range []string{"order.placed", "order.completed"} {
		_, err := sns.NewFromConfig(stacktest.GetStackAWSConfig(s)).Publish(t.Context(), &sns.PublishInput{
			TopicArn: new(localstack.TopicARN), Message: &event,
			MessageAttributes: map[string]snstypes.MessageAttributeValue{
				"type": {DataType: new("String"), StringValue: &event},
			},
		})
		require.NoError(t, err)
	}
	sqsClient := sqs.NewFromConfig(stacktest.GetStackAWSConfig(s))
	received, err := sqsClient.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: new(s.GetSetting("ORDER_EXAMPLE_QUEUE_URL")), WaitTimeSeconds: 20, MaxNumberOfMessages: 10,
	})
	require.NoError(t, err)
	require.Len(t, received.Messages, 1)
	require.Equal(t, "order.completed", *received.Messages[0].Body)
}

func TestStack_RestartsProcessWhenArgumentsChange(t *testing.T) {
	t.Parallel()
	s := stacktest.NewPrivateStack(t)
	require.NoError(t, s.StartMongod(t.Context(), "extra", s.GetSparePort(0)))
	firstPID := s.GetPID("extra")
	require.NoError(t, s.StartMongod(t.Context(), "extra", s.GetSparePort(0), "--replSet=test"))
	require.NotContains(t, []int{0, firstPID}, s.GetPID("extra"))
}

func TestStack_ReportsCauseOfFailedStart(t *testing.T) {
	t.Parallel()
	s := stacktest.NewPrivateStack(t)
	port := s.GetSparePort(0)
	err := s.StartMongod(t.Context(), "extra", port, "--no-such-flag")
	require.ErrorContains(t, err, "--no-such-flag")
	require.ErrorContains(t, err, s.GetLogPath("extra"))

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	require.NoError(t, err)
	defer listener.Close()
	require.ErrorContains(t, s.StartMongod(t.Context(), "extra", port), fmt.Sprintf("extra needs port %d", port))
}

func TestStack_DoesNotSignalReusedPID(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	require.NoError(t, s.Create())
	unrelatedProcess := exec.CommandContext(t.Context(), "cat")
	input, err := unrelatedProcess.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, unrelatedProcess.Start())
	record := fmt.Sprintln(unrelatedProcess.Process.Pid, strings.Repeat("0", 64))
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "run", stack.API+".pid"), []byte(record), 0o600))

	require.Zero(t, s.GetPID(stack.API))
	require.NoError(t, s.Down(t.Context()))
	require.NoError(t, s.KillAll(t.Context()))
	require.NoError(t, input.Close())
	require.NoError(t, unrelatedProcess.Wait(), "the unrelated process received a signal")
}
