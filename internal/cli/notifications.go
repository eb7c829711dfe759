package cli

type notificationsCommand struct{}
