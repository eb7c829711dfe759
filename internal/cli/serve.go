package cli

import (
	"errors"
	"runtime/debug"

	"onekit/server"
)

// softMemoryLimit makes the collector work harder during a flood, where it would otherwise let the heap double.
const softMemoryLimit = 96 << 20

type serveCommand struct{ Settings }

func (serveCommand) Help() string {
	return "Give secrets in the environment or in .env: other users of the machine can read a command line."
}

func (c *serveCommand) Run(a *app) (err error) {
	config, err := c.config(a)
	if err != nil {
		return err
	}
	if a.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	service, err := server.Open(a.ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, service.Close()) }()
	listeners, err := service.Listen()
	if err != nil {
		return err
	}
	debug.FreeOSMemory() // what parsing and migrating left behind
	return service.Run(a.ctx, listeners)
}
