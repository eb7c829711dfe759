package cli

import (
	"errors"

	"onekit/server"
)

type serveCommand struct{ Settings }

func (serveCommand) Help() string {
	return "Give secrets in the environment or in .env: other users of the machine can read a command line.\n\n" +
		examples("onekit serve", "ONEKIT_LOG_FORMAT=json onekit serve --db /var/lib/onekit/onekit.db")
}

func (c *serveCommand) Run(a *app) (err error) {
	config, err := c.config(a)
	if err != nil {
		return err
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
	return service.Run(a.ctx, listeners)
}
