package cli

import (
	"errors"
	"slices"

	"onekit/server/vendors"
)

type webhooksCommand struct {
	List webhooksList `cmd:"" default:"withargs" help:"Show what is registered, and what is missing."`
	Sync webhooksSync `cmd:"" help:"Register what is missing. Touches nothing else."`
}

type webhooksList struct{ ShopSettings }

func (c *webhooksList) Run(a *app) error { return c.webhooks(a, false) }

type webhooksSync struct{ ShopSettings }

func (c *webhooksSync) Run(a *app) error { return c.webhooks(a, true) }

func (s ShopSettings) webhooks(a *app, create bool) error {
	var c checker
	publicURL, config := c.required("ONEKIT_PUBLIC_URL", s.publicURL(&c)), s.vendors(&c)
	c.require(config.Shopify != nil || config.Recharge != nil, "neither SHOPIFY_SHOP nor RECHARGE_API_TOKEN is set")
	if err := c.err(); err != nil {
		return err
	}
	clients := config.Connect(nil)
	defer clients.Close()
	registrations, err := clients.Webhooks(a.ctx, publicURL, create)
	return errors.Join(err, show(a, registrations, func(p *page, registrations []vendors.Registration) {
		p.section("SENDER", "TOPIC", "STATE", "ADDRESS")
		for _, hook := range registrations {
			p.row(hook.Sender, hook.Topic, hook.State, hook.Address)
		}
		if !create && slices.ContainsFunc(registrations, func(hook vendors.Registration) bool { return hook.State == vendors.Missing }) {
			p.section("`onekit webhooks sync` registers what is missing.")
		}
		if config.Shopify == nil {
			p.section("Shopify's Admin API is off, so add its webhooks in the store's admin: docs/going-live.md lists them.")
		}
	}))
}
