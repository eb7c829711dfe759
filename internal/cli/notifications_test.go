package cli_test

import (
	"testing"

	"onekit/schema"
	"onekit/server/admin"
)

func TestNotificationsCanBeDroppedResentAndRepaired(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	d.subscribed()
	d.ok("pause")
	d.Tasso.SetStatus(d.lastKit().ID, "inTransitToPatient")
	d.Live(1, 0)
	d.says(d.ok("notifications", "--unsent"), "kit.shipped", "shopify_tracking", "queued")
	d.says(d.fails("notifications", "--channel", "pigeon"), "is no channel")

	id := asJSON[admin.NotificationPage](d.terminal, "notifications").Notifications[0].ID
	d.says(d.ok("notifications", "drop", id), "is dropped")
	d.says(d.ok("notifications", "resend", id), "is due")

	d.Must(d.Admin.DB.Write(t.Context(), func(tx *schema.Tx) error { tx.ExecOne("DELETE FROM notifications"); return nil }))
	d.says(d.fails("audit"), "owed to shopify_tracking")
	d.says(d.ok("audit", "--repair"), "Queued 1 missing notification.")
	d.ok("resume")
	d.Drain()
	if fulfilments := d.Shopify.Fulfilments(); len(fulfilments) != 1 {
		t.Errorf("Shopify has %+v, want one fulfilment", fulfilments)
	}
	d.says(d.ok("audit"), "shopify_tracking")
}
