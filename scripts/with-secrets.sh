#!/bin/sh
# Runs a command with the secrets of its container's volume in its environment. In the Docker Compose stack, the first
# run of the service "secrets" generates them.
set -eu
secrets_file=${SECRETS_FILE:-/secrets/env}

if [ ! -s "$secrets_file" ]; then
	(umask 077 && orderctl secrets >"$secrets_file.new")
	mv "$secrets_file.new" "$secrets_file"
fi
. "$secrets_file"

if [ -n "${ORDER_SHARDS:-}" ]; then
	ORDER_SHARDS=$(echo "$ORDER_SHARDS" | sed "s/MYSQL_PASSWORD/$MYSQL_PASSWORD/g")
	unset MYSQL_PASSWORD
fi
exec "$@"
