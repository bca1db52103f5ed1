package stack_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/caarlos0/env/v11"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/config"
	"github.com/jumun/jumun/internal/dev/stack"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/dev/stack/tour"
	"github.com/jumun/jumun/localstack"
)

type composeService struct {
	Image       string            `json:"image"`
	Command     []string          `json:"command"`
	Environment map[string]string `json:"environment"`
	Healthcheck *struct{}         `json:"healthcheck"`
	Ports       []struct {
		HostIP string `json:"host_ip"`
	} `json:"ports"`
	Volumes []composeVolume `json:"volumes"`
}

type composeVolume struct {
	Source string `json:"source"`
	Target string `json:"target"`
}

// loadComposeServices parses docker-compose.yml with `docker-compose config`, which needs no Docker daemon.
func loadComposeServices(t *testing.T) map[string]composeService {
	t.Helper()
	command := exec.CommandContext(t.Context(), "docker-compose", "--profile", "tools", "config", "--format", "json")
	command.Dir, command.Stderr = stacktest.FindModuleRoot(t), t.Output()
	output, err := command.Output()
	require.NoError(t, err, "`make test` installs docker-compose and puts it on PATH")
	var file struct {
		Services map[string]composeService `json:"services"`
	}
	require.NoError(t, json.Unmarshal(output, &file))
	return file.Services
}

var composeSecrets = stack.GenerateSecrets()

// listMountedSecrets returns the secrets that the service "secrets" writes to the named service's volume at /secrets.
func listMountedSecrets(t *testing.T, services map[string]composeService, name string) []string {
	t.Helper()
	secretsByTarget := map[string][]string{"/secrets": composeSecrets}
	for service, secrets := range stack.SplitSecrets(composeSecrets) {
		secretsByTarget["/split/"+service] = secrets
	}
	var mountedSecrets []string
	for _, volume := range services["secrets"].Volumes {
		if slices.Contains(services[name].Volumes, composeVolume{Source: volume.Source, Target: "/secrets"}) {
			mountedSecrets = secretsByTarget[volume.Target]
		}
	}
	require.NotEmpty(t, mountedSecrets, name)
	return mountedSecrets
}

// runEntrypoint runs with-secrets.sh with the named service's environment and secrets, and returns the environment of
// its command.
func runEntrypoint(t *testing.T, services map[string]composeService, name string) []string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "env")
	exports := "export " + strings.Join(listMountedSecrets(t, services, name), "\nexport ")
	require.NoError(t, os.WriteFile(file, []byte(exports), 0o600))
	scriptPath := filepath.Join(stacktest.FindModuleRoot(t), "scripts", "with-secrets.sh")
	entrypoint := exec.CommandContext(t.Context(), scriptPath, "env")
	entrypoint.Env = []string{"PATH=" + os.Getenv("PATH"), "SECRETS_FILE=" + file}
	for variable, value := range services[name].Environment {
		entrypoint.Env = append(entrypoint.Env, variable+"="+value)
	}
	output, err := entrypoint.Output()
	require.NoError(t, err)
	return strings.Split(string(bytes.TrimSpace(output)), "\n")
}

func mustLoadSettings[T any](t *testing.T, environ []string) T {
	t.Helper()
	settings, err := config.Load[T](environ)
	require.NoError(t, err)
	return settings
}

func TestCompose_DefinesSameProcessesAsStack(t *testing.T) {
	t.Parallel()
	services := loadComposeServices(t)
	s := newStack(t)
	s.HasGateway = true
	require.Equal(t, "traefik:v"+stack.TraefikVersion, services[stack.Gateway].Image)
	for _, name := range s.ListProcessNames() {
		require.NotNil(t, services[name].Healthcheck, "%s is missing or has no health check", name)
		require.Len(t, services[name].Ports, 1, name)
		require.Equal(t, "127.0.0.1", services[name].Ports[0].HostIP, name)
	}
	mysql, mongo := services[stack.GetMySQLName(1)], services[stack.MongoDB]
	require.Equal(t, stack.MySQLTuningFlags, mysql.Command[1:])
	require.Equal(t, slices.Concat(stack.MongoTuningFlags, stack.MongoReplicaSetFlags), mongo.Command[2:])
	require.Equal(t, "glibc.pthread.rseq=1", mongo.Environment["GLIBC_TUNABLES"])
	require.Contains(t, stack.CondaPackages, strings.Replace(mysql.Image, "mysql:", "mysql-server=", 1))
	require.Contains(t, stack.CondaPackages, strings.Replace(mongo.Image, "mongo:", "mongodb=", 1))
	requirement := strings.Replace(services[stack.LocalStack].Image, "localstack/localstack:", "localstack-core==", 1)
	require.Contains(t, localstack.Requirements, requirement+"\n")
}

func TestCompose_GivesEachServiceOnlyItsSecrets(t *testing.T) {
	t.Parallel()
	services := loadComposeServices(t)
	for _, name := range []string{stack.API, stack.InternalAPI, stack.Processor, stack.Sandbox, "migrate"} {
		stacktest.RequireOnlyOwnSecrets(t, name, runEntrypoint(t, services, name))
	}
	expectedSecrets := []string{"MYSQL_PASSWORD=" + env.ToMap(composeSecrets)["MYSQL_PASSWORD"]}
	for shardIndex := range 2 {
		require.Equal(t, expectedSecrets, listMountedSecrets(t, services, stack.GetMySQLName(shardIndex)))
	}
}

func TestCompose_SetsValidSettingsForEveryProgram(t *testing.T) {
	t.Parallel()
	services := loadComposeServices(t)
	mustLoadSettings[config.API](t, runEntrypoint(t, services, stack.API))
	mustLoadSettings[config.InternalAPI](t, runEntrypoint(t, services, stack.InternalAPI))
	mustLoadSettings[config.Sandbox](t, runEntrypoint(t, services, stack.Sandbox))
	mustLoadSettings[tour.Settings](t, runEntrypoint(t, services, "orderctl"))

	environ := runEntrypoint(t, services, stack.Processor)
	processor := mustLoadSettings[config.Processor](t, environ)
	composeValues := env.ToMap(append(runEntrypoint(t, services, "orderctl"), environ...))
	require.EqualValues(t, localstack.TopicARN, processor.TopicARN)
	expectedQueueURL := localstack.BuildQueueURL(composeValues["AWS_ENDPOINT_URL"], localstack.QueueName)
	require.EqualValues(t, expectedQueueURL, processor.QueueURL)
	require.Len(t, processor.Shards, 2)
	password := env.ToMap(composeSecrets)["MYSQL_PASSWORD"]
	require.Equal(t, "jumun:"+password+"@tcp(mysql-1:3306)/jumun", processor.Shards[1])

	knownVariables := slices.Concat(
		config.ListVariables[config.API](), config.ListVariables[config.InternalAPI](),
		config.ListVariables[config.Processor](), config.ListVariables[config.Sandbox](),
		config.ListVariables[tour.Settings](), []string{"ORDER_IN_COMPOSE"},
	)
	for name := range composeValues {
		if strings.HasPrefix(name, "ORDER_") {
			require.Contains(t, knownVariables, name, "no program reads this variable")
		}
	}
	for name := range env.ToMap(newStack(t).ListSettings()) {
		if slices.Contains(knownVariables, name) && name != "ORDER_CLOCK_OFFSET" {
			require.Contains(t, composeValues, name, "the local stack sets this variable")
		}
	}
}
