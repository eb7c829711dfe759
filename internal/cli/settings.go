package cli

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/lmittmann/tint"

	"onekit/internal/catalog"
	"onekit/internal/remote"
	"onekit/recharge"
	"onekit/server"
	"onekit/server/backup"
	"onekit/server/vendors"
	"onekit/shopify"
	"onekit/tasso"
)

// Settings are all text until they are checked. kong would stop at the first
// bad duration, and one message should name every fault.
type Settings struct {
	Listen      string `group:"Service" setting:"ONEKIT_LISTEN" default:":8080" help:"Address for webhooks and /healthz."`
	AdminListen string `group:"Service" setting:"ONEKIT_ADMIN_LISTEN" default:"127.0.0.1:8081" help:"Address for the API, console and /metrics."`
	AdminToken  string `group:"Service" setting:"ONEKIT_ADMIN_TOKEN" help:"Bearer token and console sign-in, 24+ characters."`
	TLSDomain   string `group:"Service" name:"tls-domain" setting:"ONEKIT_TLS_DOMAIN" help:"Serve HTTPS for this domain, with Let's Encrypt."`
	TLSCert     string `group:"Service" name:"tls-cert" setting:"ONEKIT_TLS_CERT" help:"Serve HTTPS with this certificate file."`
	TLSKey      string `group:"Service" name:"tls-key" setting:"ONEKIT_TLS_KEY" help:"The certificate's key file."`
	RetryBase   string `group:"Service" setting:"ONEKIT_RETRY_BASE" default:"2s" help:"First wait of every backoff."`
	MatchWait   string `group:"Service" setting:"ONEKIT_MATCH_WAIT" default:"30m" help:"How long an order and its charge wait for each other."`
	SweepEvery  string `group:"Service" setting:"ONEKIT_SWEEP_EVERY" default:"15m" help:"How often to look for lost webhooks and wrong panels."`
	StartAt     string `group:"Service" setting:"ONEKIT_START_AT" help:"The moment of cut-over, in RFC 3339."`
	LogFormat   string `group:"Service" setting:"ONEKIT_LOG_FORMAT" default:"text" help:"text or json."`

	SendAfter     string `group:"Before a kit goes" setting:"ONEKIT_SEND_AFTER" default:"30m" help:"How long a kit waits after its payment; 0s sends at once."`
	BlockedStates string `group:"Before a kit goes" setting:"ONEKIT_BLOCKED_STATES" help:"Hold kits to these states, separated by commas."`
	MinAge        string `group:"Before a kit goes" setting:"ONEKIT_MIN_AGE" default:"18" help:"Hold kits for anyone younger."`
	HoldTags      string `group:"Before a kit goes" setting:"ONEKIT_HOLD_TAGS" default:"hold" help:"Hold orders with one of these tags, separated by commas."`

	BackupEvery   string `group:"Backups" setting:"ONEKIT_BACKUP_EVERY" default:"4h" help:"How often to back up; 0 for never."`
	BackupDir     string `group:"Backups" setting:"ONEKIT_BACKUP_DIR" help:"Where to; backups/ beside the database by default."`
	BackupKeep    string `group:"Backups" setting:"ONEKIT_BACKUP_KEEP" default:"12" help:"How many to keep."`
	BackupCommand string `group:"Backups" setting:"ONEKIT_BACKUP_COMMAND" help:"Shell command that carries the new backup, its first argument, off the machine."`

	CatalogSettings
	ShopSettings
	ShopifySecrets  string `group:"Shopify" name:"shopify-webhook-secret" setting:"SHOPIFY_WEBHOOK_SECRET" help:"Signing secrets, separated by commas."`
	AllowTestOrders string `group:"Shopify" name:"shopify-allow-test-orders" setting:"SHOPIFY_ALLOW_TEST_ORDERS" default:"false" help:"Ship test orders too."`
	JoySecrets      string `group:"Shopify" name:"joy-api-secret" setting:"JOY_API_SECRET" help:"Joy's signing secrets; turns on Joy."`
	RechargeSecrets string `group:"Recharge" name:"recharge-client-secret" setting:"RECHARGE_CLIENT_SECRET" help:"Signing secrets, separated by commas."`

	TassoURL       string `group:"Tasso" name:"tasso-api-url" setting:"TASSO_API_URL" help:"The sandbox's or production's address."`
	TassoUsername  string `group:"Tasso" setting:"TASSO_USERNAME" help:"API user."`
	TassoSecret    string `group:"Tasso" setting:"TASSO_SECRET" help:"API secret."`
	TassoProject   string `group:"Tasso" name:"tasso-project-id" setting:"TASSO_PROJECT_ID" help:"The project that orders go to."`
	ProviderNPI    string `group:"Tasso" name:"tasso-provider-npi" setting:"TASSO_PROVIDER_NPI" help:"Ordering provider, for a diagnostic project."`
	ProviderFirst  string `group:"Tasso" name:"tasso-provider-first-name" setting:"TASSO_PROVIDER_FIRST_NAME" help:"Their first name."`
	ProviderLast   string `group:"Tasso" name:"tasso-provider-last-name" setting:"TASSO_PROVIDER_LAST_NAME" help:"Their last name."`
	TassoReference string `group:"Tasso" name:"tasso-reference-attribute" setting:"TASSO_REFERENCE_ATTRIBUTE" help:"Custom attribute that carries the Shopify order id."`
	TassoRate      string `group:"Tasso" setting:"TASSO_RATE" default:"5" help:"Calls a second."`
	TassoTimeout   string `group:"Tasso" setting:"TASSO_TIMEOUT" default:"30s" help:"Time limit of one call."`
	TassoPollEvery string `group:"Tasso" setting:"TASSO_POLL_EVERY" default:"5m" help:"How often to ask for statuses."`
	TassoSettle    string `group:"Tasso" setting:"TASSO_SETTLE" default:"30m" help:"How long Tasso may take to list an order."`

	NotifySettings
}

// config checks every setting, and names all the faults at once.
func (s *Settings) config(a *app) (server.Config, error) {
	var c checker
	config := server.Config{
		DB:          a.DB,
		Now:         a.Now,
		Listen:      c.address("ONEKIT_LISTEN", s.Listen),
		AdminListen: c.address("ONEKIT_ADMIN_LISTEN", s.AdminListen),
		AdminToken:  s.AdminToken,
		PublicURL:   s.publicURL(&c),
		TLS:         server.TLSConfig{Domain: s.TLSDomain, CertFile: s.TLSCert, KeyFile: s.TLSKey},

		RetryBase:  c.duration("ONEKIT_RETRY_BASE", s.RetryBase, time.Millisecond),
		MatchWait:  c.duration("ONEKIT_MATCH_WAIT", s.MatchWait, 0),
		SweepEvery: c.duration("ONEKIT_SWEEP_EVERY", s.SweepEvery, time.Millisecond),
		PollEvery:  c.duration("TASSO_POLL_EVERY", s.TassoPollEvery, time.Millisecond),
		Settle:     c.duration("TASSO_SETTLE", s.TassoSettle, time.Millisecond),
		StartAt:    c.timestamp("ONEKIT_START_AT", s.StartAt),

		SendAfter:     c.duration("ONEKIT_SEND_AFTER", s.SendAfter, 0),
		BlockedStates: c.states("ONEKIT_BLOCKED_STATES", s.BlockedStates),
		MinAge:        c.count("ONEKIT_MIN_AGE", s.MinAge, 0),
		HoldTags:      splitList(s.HoldTags),

		ShopifySecrets:  splitList(s.ShopifySecrets),
		RechargeSecrets: splitList(s.RechargeSecrets),
		JoySecrets:      splitList(s.JoySecrets),
		AllowTestOrders: c.boolean("SHOPIFY_ALLOW_TEST_ORDERS", s.AllowTestOrders),

		Vendors: s.vendors(&c),
		Backups: backup.Config{
			Every: c.duration("ONEKIT_BACKUP_EVERY", s.BackupEvery, 0), Dir: s.BackupDir,
			Keep: c.count("ONEKIT_BACKUP_KEEP", s.BackupKeep, 1), Command: s.BackupCommand,
		},
		Log: s.logger(&c, a),
	}
	config.Vendors.Tasso = s.tasso(&c)
	s.configureNotify(&c, &config)
	// A file that has been served has its last good catalog to go on with.
	config.Catalog = s.source()
	if _, err := config.Catalog.Load(); err != nil && a.noDatabase() {
		c.fault("%v", err)
	}
	c.require(len(s.AdminToken) >= 24, "ONEKIT_ADMIN_TOKEN must have 24 characters or more")
	c.require(len(config.ShopifySecrets) > 0, "SHOPIFY_WEBHOOK_SECRET is not set")
	c.together("RECHARGE_API_TOKEN and RECHARGE_CLIENT_SECRET", s.RechargeToken, s.RechargeSecrets)
	c.together("ONEKIT_TLS_CERT and ONEKIT_TLS_KEY", s.TLSCert, s.TLSKey)
	c.require(s.TLSDomain == "" || s.TLSCert == "", "ONEKIT_TLS_DOMAIN and ONEKIT_TLS_CERT can't both be set")
	return config, c.err()
}

func (s *Settings) tasso(c *checker) tasso.Config {
	c.together("TASSO_PROVIDER_NPI, _FIRST_NAME and _LAST_NAME", s.ProviderNPI, s.ProviderFirst, s.ProviderLast)
	return tasso.Config{
		Options: remote.Options{
			URL:     c.url("TASSO_API_URL", c.required("TASSO_API_URL", s.TassoURL)),
			Rate:    c.rate("TASSO_RATE", s.TassoRate),
			Timeout: c.duration("TASSO_TIMEOUT", s.TassoTimeout, time.Millisecond),
		},
		Username:           c.required("TASSO_USERNAME", s.TassoUsername),
		Secret:             c.required("TASSO_SECRET", s.TassoSecret),
		ProjectID:          c.required("TASSO_PROJECT_ID", s.TassoProject),
		Provider:           tasso.Provider{NPI: s.ProviderNPI, FirstName: s.ProviderFirst, LastName: s.ProviderLast},
		ReferenceAttribute: s.TassoReference,
	}
}

func (s *Settings) logger(c *checker, a *app) *slog.Logger {
	if s.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(a.Stderr, nil))
	}
	c.require(s.LogFormat == "text", "ONEKIT_LOG_FORMAT must be text or json")
	return a.textLogger()
}

func (a *app) textLogger() *slog.Logger {
	return slog.New(tint.NewTextHandler(a.Stderr, &tint.Options{TimeFormat: time.DateTime, NoColor: !isTerminal(a.Stderr)}))
}

// CatalogSettings say which products are kits.
type CatalogSettings struct {
	Catalog string `group:"Catalog" setting:"ONEKIT_CATALOG" help:"The catalog; catalog.csv if there is one."`
	SKUMap  string `group:"Catalog" name:"tasso-sku-map" setting:"TASSO_SKU_MAP" help:"JSON object of SKU to configuration; adds to the catalog."`
}

const catalogFile = "catalog.csv"

func (s CatalogSettings) source() catalog.Source {
	return catalog.Source{Path: cmp.Or(s.Catalog, catalogFile), Optional: s.Catalog == "", SKUMap: s.SKUMap}
}

// ShopSettings reach the senders' APIs.
type ShopSettings struct {
	PublicURL string `group:"Service" name:"public-url" setting:"ONEKIT_PUBLIC_URL" help:"The https:// address that senders reach."`

	Shop                string `group:"Shopify" name:"shopify-shop" setting:"SHOPIFY_SHOP" help:"Such as example.myshopify.com; turns on the Admin API."`
	ShopifyToken        string `group:"Shopify" name:"shopify-access-token" setting:"SHOPIFY_ACCESS_TOKEN" help:"A lasting Admin token."`
	ShopifyClientID     string `group:"Shopify" name:"shopify-client-id" setting:"SHOPIFY_CLIENT_ID" help:"Client credentials, in place of a token."`
	ShopifyClientSecret string `group:"Shopify" setting:"SHOPIFY_CLIENT_SECRET" help:"The client's secret."`
	ShopifyURL          string `group:"Shopify" name:"shopify-api-url" setting:"SHOPIFY_API_URL" help:"Replaces https://<shop>."`

	RechargeToken string `group:"Recharge" name:"recharge-api-token" setting:"RECHARGE_API_TOKEN" help:"Turns on Recharge."`
	RechargeURL   string `group:"Recharge" name:"recharge-api-url" setting:"RECHARGE_API_URL" help:"Replaces Recharge's address."`
	RechargeRate  string `group:"Recharge" setting:"RECHARGE_RATE" default:"2" help:"Calls a second."`
}

func (s ShopSettings) publicURL(c *checker) string {
	if s.PublicURL != "" {
		if err := vendors.CheckPublicURL(s.PublicURL); err != nil {
			c.fault("%v", err)
		}
	}
	return s.PublicURL
}

func (s ShopSettings) vendors(c *checker) (vendors vendors.Config) {
	options := remote.Options{URL: c.url("RECHARGE_API_URL", s.RechargeURL), Rate: c.rate("RECHARGE_RATE", s.RechargeRate)}
	if s.RechargeToken != "" {
		vendors.Recharge = &recharge.Config{Options: options, Token: s.RechargeToken}
	}
	c.together("SHOPIFY_CLIENT_ID and SHOPIFY_CLIENT_SECRET", s.ShopifyClientID, s.ShopifyClientSecret)
	c.together("SHOPIFY_SHOP and either SHOPIFY_ACCESS_TOKEN or SHOPIFY_CLIENT_ID", s.Shop, s.ShopifyToken+s.ShopifyClientID)
	c.require(s.ShopifyToken == "" || s.ShopifyClientID == "", "SHOPIFY_ACCESS_TOKEN and SHOPIFY_CLIENT_ID can't both be set")
	if s.Shop != "" {
		vendors.Shopify = &shopify.Config{
			Options:     remote.Options{URL: cmp.Or(c.url("SHOPIFY_API_URL", s.ShopifyURL), c.shopURL(s.Shop))},
			AccessToken: s.ShopifyToken, ClientID: s.ShopifyClientID, ClientSecret: s.ShopifyClientSecret,
		}
	}
	return vendors
}
