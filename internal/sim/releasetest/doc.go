// Package releasetest checks today's code against the release of format version 1: its file still opens
// whole and orders nothing again, and what its docs show still runs.
//
// The tests use only commands, the HTTP API and the simulators' ledgers, so that they hold across
// migrations. testdata/v1/README.md describes the pinned files.
package releasetest
