package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http/httptest"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"onekit/fulfillment"
	"onekit/server"
	"onekit/server/backup"
	"onekit/server/console"
)

// tradeEvery is how often the live shop makes a sale. A new kit advances by one day's status each time.
const tradeEvery = 10 * time.Second

// clock runs at the real pace from some time in the past, and can skip ahead.
type clock struct{ behind atomic.Int64 }

func (c *clock) now() time.Time { return time.Now().Add(-time.Duration(c.behind.Load())) }

func (c *clock) skipTo(behind time.Duration) { c.behind.Store(int64(behind)) }

// Live gives a simulated shop months of history, and keeps it trading until ctx ends.
func Live(ctx context.Context, out io.Writer) error {
	fmt.Fprintf(out, "Playing %d days of a simulated shop's trade through onekit...\n", historyDays)
	var past clock
	past.skipTo(historyDays * day)
	// The history is made before the service listens, and its details links need an address already.
	front := httptest.NewUnstartedServer(nil)
	defer front.Close()
	adjust := func(config *server.Config) {
		config.PublicURL = "http://" + front.Listener.Addr().String()
		config.AdminToken, config.PollEvery = rand.Text(), 2*time.Second
		config.Backups = backup.Config{Every: day, Keep: 1}
	}
	err := withSetup(ctx, past.now, adjust, func(s *setup) error {
		front.Config.Handler, s.url = s.server.Handler(), s.config.PublicURL
		front.Start()
		defer front.Close() // before the service closes its file
		d := newShopDriver(s, &past)
		if err := d.makeHistory(ctx); err != nil {
			return err
		}
		return s.whileServing(ctx, func(ctx context.Context) error {
			if err := d.printAddresses(ctx, out); err != nil {
				return err
			}
			return d.keepTrading(ctx, out)
		})
	})
	if ctx.Err() != nil {
		return nil // Ctrl-C is how it ends
	}
	return err
}

func (d *shopDriver) printAddresses(ctx context.Context, out io.Writer) error {
	s, r := d.setup, d.admin.DB.Read(ctx)
	held, err := fulfillment.GetKit(r, fulfillment.Ref{OrderID: d.unenrolled.OrderID, Number: 1})
	if err != nil {
		return err
	}
	detailsURL, err := s.admin.Reconciler.DetailsURL(r, s.admin.DB.Now(), held)
	if err != nil {
		return err
	}
	env := s.shop.Env()
	fmt.Fprintf(out, "\nOpen the console (the link signs you in, and is good for 15 minutes):\n\n   %s\n\n", console.SignInURL(s.url, s.config.AdminToken))
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, row := range [][2]string{
		{"Console, API and webhooks", s.url},
		{"Details page of " + d.unenrolled.OrderName, detailsURL},
		{"Admin token", s.config.AdminToken},
		{"Database", s.config.DB},
		{"Shopify simulator", s.shop.ShopifyURL},
		{"Recharge simulator", s.shop.RechargeURL},
		{"Tasso simulator", s.shop.TassoURL},
		{"Shopify's access token", env["SHOPIFY_ACCESS_TOKEN"]},
		{"Recharge's API token", env["RECHARGE_API_TOKEN"]},
		{"Tasso's username", env["TASSO_USERNAME"]},
		{"Tasso's secret", env["TASSO_SECRET"]},
		{"Tasso's project", env["TASSO_PROJECT_ID"]},
		{"Shopify's signing secret", s.config.ShopifySecrets[0]},
		{"Recharge's signing secret", s.config.RechargeSecrets[0]},
		{"Joy's signing secret", s.config.JoySecrets[0]},
	} {
		fmt.Fprintf(table, "\t%s\t%s\n", row[0], row[1])
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\nIn another terminal, try: onekit status --db %s\nThe shop keeps trading. Ctrl-C stops it and removes the database.\n\n", s.config.DB)
	return err
}

func (d *shopDriver) keepTrading(ctx context.Context, out io.Writer) error {
	d.liveSince = d.clock.now()
	tick := time.NewTicker(tradeEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		}
		d.moveKits()
		sale, err := d.nextSale(ctx)
		if err == nil {
			err = d.post(ctx, sale.Webhooks...)
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s  order %s paid for %s\n", sale.PaidAt.Format(time.TimeOnly), sale.OrderName, sale.SKU)
	}
}
