package cli

import "onekit/server"

// NotifySettings say whom to tell of what.
type NotifySettings struct{}

func (s NotifySettings) configureNotify(*checker, *server.Config) {}
