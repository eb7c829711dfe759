// Package demo runs the real service against the simulators, with no account or settings.
package demo

import (
	"context"
	"errors"
	"io"
)

// Run plays a short story, and returns an error if a promise broke.
func Run(context.Context, io.Writer) error { return errors.ErrUnsupported }

// Live keeps a simulated shop trading until ctx ends.
func Live(context.Context, io.Writer) error { return errors.ErrUnsupported }
