#!/bin/sh
# Installs the tools for lint and the tests into DIRECTORY, unless they are already installed.
# Usage: install-tools.sh DIRECTORY CONDA_PACKAGE...
set -eu
tools_directory=$1
shift

has_command() { command -v "$1" >/dev/null; }

if [ "$(cat "$tools_directory/installed" 2>/dev/null)" != "$*" ]; then
	conda=$(command -v micromamba || command -v mamba || command -v conda) || {
		echo "The tools are installed with micromamba, mamba or conda, and none is on PATH:" \
			"see https://mamba.readthedocs.io" >&2
		exit 1
	}
	echo "Installing $* into $tools_directory"
	rm -rf "$tools_directory"
	"$conda" create --quiet --yes --prefix "$tools_directory/conda" --override-channels --channel conda-forge "$@"
	# Only these go on PATH, so that their dependencies do not shadow the user's programs.
	mkdir "$tools_directory/bin"
	ln -s ../conda/bin/golangci-lint ../conda/bin/docker-compose "$tools_directory/bin"
	echo "$*" >"$tools_directory/installed"
fi

# conda-forge has neither Chromium nor promtool, so they come from Debian.
if ! has_command chromium && ! has_command google-chrome && has_command apt-get && [ "$(id -u)" = 0 ]; then
	echo "Installing chromium"
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends chromium fonts-nanum >/dev/null
fi

# promtool's package is only unpacked, which needs no root and starts no server.
if ! has_command promtool && has_command apt-get; then
	temporary_directory=$(mktemp -d)
	trap 'rm -rf "$temporary_directory"' EXIT
	mkdir -p "$temporary_directory/lists/partial"
	apt_options="-qq -o Dir::State::lists=$temporary_directory/lists"
	apt_options="$apt_options -o Dir::Cache=$temporary_directory -o APT::Sandbox::User=$(id -un)"
	apt-get $apt_options update || true
	(cd "$temporary_directory" &&
		{ apt-get $apt_options download promtool 2>/dev/null || apt-get $apt_options download prometheus; } &&
		dpkg-deb --extract ./*.deb . && cp usr/bin/promtool "$tools_directory/bin") || true
fi
has_command promtool ||
	echo "The test of the alert rules needs promtool, which comes with Prometheus: put it on PATH." >&2
has_command chromium || has_command google-chrome ||
	echo "The browser tests need Chromium or Chrome, such as Debian's package chromium." >&2
