#!/bin/sh
# Fails if `go generate` changes a file. It compares contents, so uncommitted work does not matter.
set -eu

list_checksums() {
	grep -rlE --include='*.go' --include='*.yaml' --exclude-dir='.?*' '^(//|#) Code generated .* DO NOT EDIT\.$' . |
		sort | xargs cksum
}

previous_checksums=$(list_checksums)
go generate ./...
stale_files=$(list_checksums | grep -vxF "$previous_checksums" | cut -d ' ' -f 3-)
if [ -n "$stale_files" ]; then
	printf 'These generated files were stale, and have been regenerated:\n%s\n' "$stale_files" >&2
	exit 1
fi
