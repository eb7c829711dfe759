// Package vendors connects to Tasso, Recharge and Shopify, and keeps our webhooks registered with the last two.
package vendors

import (
	"fmt"
	"strings"

	"onekit/internal/remote"
	"onekit/recharge"
	"onekit/schema"
	"onekit/shopify"
	"onekit/tasso"
)

// Config says how to reach the vendors. Recharge and Shopify are nil if they are off.
type Config struct {
	Tasso    tasso.Config
	Recharge *recharge.Config
	Shopify  *shopify.Config
}

// Clients call the vendors. Recharge and Shopify are nil if they are off.
type Clients struct {
	Tasso    *tasso.Client
	Recharge *recharge.Client
	Shopify  *shopify.Client
}

// Connect makes the clients. adjust, if not nil, may change each one's options first.
func (c Config) Connect(adjust func(*remote.Options)) Clients {
	if adjust == nil {
		adjust = func(*remote.Options) {}
	}
	adjust(&c.Tasso.Options)
	clients := Clients{Tasso: tasso.New(c.Tasso)}
	if c.Recharge != nil {
		config := *c.Recharge
		adjust(&config.Options)
		clients.Recharge = recharge.New(config)
	}
	if c.Shopify != nil {
		config := *c.Shopify
		adjust(&config.Options)
		clients.Shopify = shopify.New(config)
	}
	return clients
}

// Close drops the idle connections.
func (v Clients) Close() {
	v.Tasso.Close()
	if v.Recharge != nil {
		v.Recharge.Close()
	}
	if v.Shopify != nil {
		v.Shopify.Close()
	}
}

// tassoAccount holds the Tasso address and project that the file's ids belong to.
const tassoAccount schema.Mark = "tasso_account"

func (c Config) account() string {
	return fmt.Sprintf("project %s at %s", c.Tasso.ProjectID, strings.TrimSuffix(c.Tasso.URL, "/"))
}

// CheckAccount refuses a file that has served another Tasso account, so that staging data can't order real kits.
func (c Config) CheckAccount(r schema.Reader) error {
	bound, err := tassoAccount.Note(r)
	if bound != "" && bound != c.account() {
		return fmt.Errorf("the database belongs to Tasso %s, but the settings name %s; give each account its own ONEKIT_DB", bound, c.account())
	}
	return err
}

// BindAccount ties the file to this Tasso account, unless it belongs to another.
func (c Config) BindAccount(tx *schema.Tx) {
	tx.Fail(c.CheckAccount(tx.Reader))
	tassoAccount.Set(tx, tx.Now, c.account())
}
