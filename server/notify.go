package server

import "onekit/internal/journal"

// NotifyConfig says whom to tell of what.
type NotifyConfig struct{}

type notifier struct{}

func (s *Server) openNotifier() error { return nil }

func (notifier) channels() []journal.Channel { return nil }

func (notifier) workers() []worker { return nil }

func (notifier) jobs() []job { return nil }
