package stack

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/cenkalti/backoff/v5"
	"github.com/joho/godotenv"

	"github.com/jumun/jumun/localstack"
)

func (s *Stack) describeLocalStack(serverBinDir string) process {
	port, rootDirectory := s.PortBase+localStackPortOffset, s.joinPath("data", LocalStack)
	sharedSettings, err := godotenv.Unmarshal(localstack.EnvFile)
	if err != nil {
		panic(err) // The file is embedded, so this is a programming error.
	}
	return process{
		name: LocalStack, port: port,
		path: filepath.Join(serverBinDir, "python"),
		args: []string{"-I", "-c", localstack.LauncherScript},
		env: append(formatEnviron(sharedSettings),
			"GATEWAY_LISTEN="+formatAddress(port),
			"LOCALSTACK_HOST="+formatAddress(port),
			"FILESYSTEM_ROOT="+rootDirectory,
			"OVERRIDE_IN_DOCKER=0", // Inside any container it would otherwise use /etc and /var.
		),
		prepare: func(context.Context) error {
			hookDirectory := filepath.Join(rootDirectory, "etc", "localstack", "init", "ready.d")
			if err := os.MkdirAll(hookDirectory, 0o700); err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(hookDirectory, "create_queues.py"), localstack.InitScript, 0o600)
		},
		checkReady: func(ctx context.Context) error {
			hookStatus, err := fetchBody(ctx, formatURL(port)+"/_localstack/init/ready")
			switch {
			case err != nil:
				return err
			case strings.Contains(hookStatus, `"ERROR"`):
				return backoff.Permanent(errors.New("create_queues.py failed"))
			case !strings.Contains(hookStatus, `"SUCCESSFUL"`):
				return errors.New("create_queues.py has not finished")
			}
			return nil
		},
	}
}
