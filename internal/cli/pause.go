package cli

import "onekit/server/admin"

type pauseCommand struct{ OperatorFlags }

func (pauseCommand) Help() string {
	return examples(`onekit pause --note "Tasso asked us to hold orders"`)
}

func (c *pauseCommand) Run(a *app) error {
	return a.act(func(service *admin.Admin) (admin.Result, error) {
		return service.Pause(a.ctx, a.operator(c.OperatorFlags))
	})
}

type resumeCommand struct{ OperatorFlags }

func (resumeCommand) Help() string { return examples("onekit status && onekit resume") }

func (c *resumeCommand) Run(a *app) error {
	return a.act(func(service *admin.Admin) (admin.Result, error) {
		return service.Resume(a.ctx, a.operator(c.OperatorFlags))
	})
}
