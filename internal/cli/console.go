package cli

import (
	"crypto/rand"
	"fmt"
	"net"
	"strconv"

	"onekit/schema"
	"onekit/server/admin"
	"onekit/server/console"
	"onekit/server/listen"
)

type consoleCommand struct {
	Port uint16 `help:"The port on 127.0.0.1; a free one by default."`
}

func (c *consoleCommand) Run(a *app) error {
	return a.open(schema.ReadOnly, nil, func(service *admin.Admin) error {
		listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(c.Port))))
		if err != nil {
			return err
		}
		// Other users of this machine can reach loopback too, so it still takes a token.
		token, log := rand.Text(), a.textLogger()
		fmt.Fprintf(a.Stdout, "Reading %s until Ctrl-C. This link signs you in:\n\n  %s\n\nIf it has expired, the token is %s\n",
			a.DB, console.SignInURL("http://"+listener.Addr().String(), token), token)
		return listen.Serve(a.ctx, listener, console.New(console.Config{Admin: service, Token: token, Log: log}), log)
	})
}
