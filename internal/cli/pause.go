package cli

import "onekit/server/admin"

type pauseCommand struct{ OperatorFlags }

func (c *pauseCommand) Run(a *app) error {
	return a.act(func(service *admin.Admin) (admin.Result, error) {
		return service.Pause(a.ctx, a.operator(c.OperatorFlags))
	})
}

type resumeCommand struct{ OperatorFlags }

func (c *resumeCommand) Run(a *app) error {
	return a.act(func(service *admin.Admin) (admin.Result, error) {
		return service.Resume(a.ctx, a.operator(c.OperatorFlags))
	})
}
