// Package browsertest drives the console in headless Chromium, which must be on PATH.
// It is a module of its own, so that onekit's `go test ./...` needs no browser.
package browsertest
