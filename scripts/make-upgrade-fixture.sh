#!/bin/sh
# Regenerates e2e/upgrade/testdata/v1 with the programs of the first release. It needs `make test-servers`.
# The generator is compiled inside a temporary checkout of that release, so no current code writes the fixture.
set -eu

release_commit=2d678cb
cd "$(dirname "$0")/.."
testdata_directory=$PWD/e2e/upgrade/testdata
ORDER_TEST_STACK_DIR=$(cd "${ORDER_TEST_STACK_DIR:-.stack-test}" && pwd)
export ORDER_TEST_STACK_DIR

temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
mkdir "$temporary_directory/release" "$temporary_directory/v1"
git archive "$release_commit" | tar -x -C "$temporary_directory/release"
cp -R "$testdata_directory/generator" "$temporary_directory/release/e2e/generator"

go test -C "$temporary_directory/release" -count=1 ./e2e/generator -output-directory "$temporary_directory/v1"

rm -rf "$testdata_directory/v1"
mv "$temporary_directory/v1" "$testdata_directory/v1"
