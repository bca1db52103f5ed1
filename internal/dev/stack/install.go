package stack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jumun/jumun/localstack"
)

// condaPackages are installed from conda-forge. docker-compose.yml pins images of the same releases.
var condaPackages = []string{"mysql-server=8.4.2", "mysql-client=8.4.2", "mongodb=8.0.23", "python=3.13", "uv"}

// getInstallDirectory returns the directory of the server installation that all of the user's stacks share. Its name
// includes a digest of the pinned versions, so a version change never affects a running stack.
func getInstallDirectory() (string, error) {
	cacheDirectory, err := os.UserCacheDir()
	versionDigest := sha256.Sum256([]byte(strings.Join(condaPackages, "\n") + localstack.Requirements))
	return filepath.Join(cacheDirectory, "jumun", fmt.Sprintf("servers-%x", versionDigest[:4])), err
}

// installServers installs the servers unless they are installed, and returns the directory of their executables.
func (s *Stack) installServers(ctx context.Context) (string, error) {
	installDirectory, err := getInstallDirectory()
	if err != nil {
		return "", err
	}
	binDirectory := filepath.Join(installDirectory, "bin")
	return binDirectory, installOnce(ctx, installDirectory, func() error {
		s.printProgressf("Installing MySQL, MongoDB and Python into %s. This happens once, and may take minutes.",
			installDirectory)
		if err := s.createCondaEnvironment(ctx, installDirectory, condaPackages...); err != nil {
			return err
		}
		s.printProgressf("Installing LocalStack")
		pip := exec.CommandContext(ctx, filepath.Join(binDirectory, "uv"), "pip", "install",
			"--python", filepath.Join(binDirectory, "python"), "--requirements", "-")
		pip.Stdin = strings.NewReader(localstack.Requirements)
		return s.runWithLog("install", pip)
	})
}

// installOnce calls install unless an earlier call for installDirectory succeeded. It first removes an incomplete
// installation. A file lock serializes concurrent calls.
func installOnce(ctx context.Context, installDirectory string, install func() error) error {
	unlock, err := acquireFileLock(ctx, installDirectory+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	markerPath := filepath.Join(installDirectory, "installed")
	if _, err := os.Stat(markerPath); err == nil {
		return nil
	}
	if err := os.RemoveAll(installDirectory); err != nil {
		return err
	}
	if err := install(); err != nil {
		return err
	}
	return os.WriteFile(markerPath, nil, 0o600)
}

// createCondaEnvironment installs packages from conda-forge into installDirectory.
func (s *Stack) createCondaEnvironment(ctx context.Context, installDirectory string, packages ...string) error {
	condaPath, err := findConda()
	if err != nil {
		return err
	}
	args := append([]string{
		"create", "--yes", "--prefix", installDirectory, "--override-channels", "--channel", "conda-forge",
	}, packages...)
	return s.runWithLog("install", exec.CommandContext(ctx, condaPath, args...))
}

// findConda returns the path of the first conda client on PATH, or an error with installation instructions.
func findConda() (string, error) {
	for _, client := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(client); err == nil {
			return path, nil
		}
	}
	return "", errors.New("the servers are installed with micromamba, mamba or conda, and none is on PATH: " +
		"install one (https://mamba.readthedocs.io), or run `docker compose up` in a checkout")
}
