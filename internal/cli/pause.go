package cli

import "onekit/server/admin"

type pauseCommand struct{ Signed }

func (pauseCommand) Help() string {
	return examples(`onekit pause --note "Tasso asked us to hold orders"`)
}

func (c *pauseCommand) Run(a *app) error {
	return a.act(func(operator *admin.Admin) (admin.Result, error) { return operator.Pause(a.ctx, a.operator(c.Signed)) })
}

type resumeCommand struct{ Signed }

func (resumeCommand) Help() string { return examples("onekit status && onekit resume") }

func (c *resumeCommand) Run(a *app) error {
	return a.act(func(operator *admin.Admin) (admin.Result, error) { return operator.Resume(a.ctx, a.operator(c.Signed)) })
}
