package cli

import "onekit/internal/sim/demo"

type demoCommand struct {
	Live bool `help:"Keep a simulated shop trading, with months of history, and print a link to its console."`
}

func (c *demoCommand) Run(a *app) error {
	if c.Live {
		return demo.Live(a.ctx, a.Stdout)
	}
	return demo.Run(a.ctx, a.Stdout)
}
