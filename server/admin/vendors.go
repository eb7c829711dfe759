package admin

import (
	"fmt"
	"strings"

	"onekit/internal/remote"
	"onekit/recharge"
	"onekit/schema"
	"onekit/shopify"
	"onekit/tasso"
)

// VendorConfig says how to reach the vendors. Recharge and Shopify are nil if they are off.
type VendorConfig struct {
	Tasso    tasso.Config
	Recharge *recharge.Config
	Shopify  *shopify.Config
}

// Vendors are the clients. Recharge and Shopify are nil if they are off.
type Vendors struct {
	Tasso    *tasso.Client
	Recharge *recharge.Client
	Shopify  *shopify.Client
}

// Connect makes the clients. adjust, if not nil, may change each one's options first.
func (c VendorConfig) Connect(adjust func(*remote.Options)) Vendors {
	if adjust == nil {
		adjust = func(*remote.Options) {}
	}
	adjust(&c.Tasso.Options)
	vendors := Vendors{Tasso: tasso.New(c.Tasso)}
	if c.Recharge != nil {
		config := *c.Recharge
		adjust(&config.Options)
		vendors.Recharge = recharge.New(config)
	}
	if c.Shopify != nil {
		config := *c.Shopify
		adjust(&config.Options)
		vendors.Shopify = shopify.New(config)
	}
	return vendors
}

// Close drops the idle connections.
func (v Vendors) Close() {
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

func (c VendorConfig) account() string {
	return fmt.Sprintf("project %s at %s", c.Tasso.ProjectID, strings.TrimSuffix(c.Tasso.URL, "/"))
}

// CheckAccount refuses a file that has served another Tasso account, so that staging data can't order real kits.
func (c VendorConfig) CheckAccount(r schema.Reader) error {
	bound, err := tassoAccount.Note(r)
	if bound != "" && bound != c.account() {
		return fmt.Errorf("the database belongs to Tasso %s, but the settings name %s; give each account its own ONEKIT_DB", bound, c.account())
	}
	return err
}

// BindAccount ties the file to this Tasso account, unless it belongs to another.
func (c VendorConfig) BindAccount(tx *schema.Tx) {
	tx.Fail(c.CheckAccount(tx.Reader))
	tassoAccount.Set(tx, tx.Now, c.account())
}
