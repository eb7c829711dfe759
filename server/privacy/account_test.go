package privacy_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rig"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/server"
	"onekit/server/admin"
	"onekit/server/privacy"
	"onekit/shopify/shopifysim"
)

func withDetailsPages(c *server.Config) { c.PublicURL = "https://kits.example.com" }

// addPartner puts a second person on the holder's account.
func addPartner(r *rigtest.Rig, holder, partner shopsim.Customer) subscriber.ID {
	r.T.Helper()
	id := subscriber.ID(fmt.Sprint(holder.ID, "-2"))
	_, err := r.Admin.SetSubscriber(r.T.Context(), rigtest.Tester, id, rig.Enrolment(partner))
	r.Must(err)
	return id
}

func sellTo(r *rigtest.Rig, buyer, addressee shopsim.Customer) shopsim.Sale {
	r.T.Helper()
	sale := r.Sell(r.BuyWith(buyer, []shopsim.Product{shopsim.OneOffKit()}, shopsim.ShipTo(addressee)))
	r.Wait(time.Hour) // for a charge that never comes
	return sale
}

func assign(r *rigtest.Rig, ref string, id subscriber.ID) {
	r.T.Helper()
	r.Did(r.Admin.ActOnKit(r.T.Context(), rigtest.Tester, ref, &admin.AssignRequest{Customer: admin.PersonID(id)}))
	r.Drain()
}

// fillAnAccount puts marked text into each column that only people, holds and sends have. It returns the holder, and a link's token.
func fillAnAccount(r *rigtest.Rig) (holder shopsim.Customer, token string) {
	r.T.Helper()
	holder = r.Enrol(markedCustomer(r))
	named := func(first string) shopsim.Customer {
		c := markedCustomer(r)
		c.FirstName, c.Sex = first, holder.Sex
		return c
	}
	partner := addPartner(r, holder, named("Zqmarkpartner"))
	assign(r, rigtest.Ref(r.Sell(r.Checkout(holder, shopsim.Performance, shopsim.ShipTo(named("Zqmarkpet"))))), partner)
	nicknamed := sellTo(r, holder, named("Zqmarknick"))
	r.Did(r.Admin.ActOnKit(r.T.Context(), rigtest.Tester, rigtest.Ref(nicknamed), &admin.RetryRequest{}))
	gift := sellTo(r, holder, named("Zqmarkfriend"))
	r.Sell(r.SetTags(gift.OrderID, "hold", "for Zqmarkfriend"))
	sellTo(r, holder, named("Zqmarkcousin"))
	r.WantOrders(2)

	reader := r.Admin.DB.Read(r.T.Context())
	for _, column := range []string{"patients.details", "sends.ship_to", "subscribers.other_names", "subscriptions.parcel_name", "orders.tags", "kits.private", "problems.private"} {
		table, _, _ := strings.Cut(column, ".")
		if rows, err := schema.Value[int](reader, "SELECT count(*) FROM "+table+" WHERE instr(lower("+column+"), ?)", marker); rows == 0 {
			r.T.Fatalf("nothing is planted in %s: %v", column, err)
		}
	}
	token, err := schema.Value[string](reader, "SELECT token FROM details_links ORDER BY id DESC LIMIT 1")
	if token == "" {
		r.T.Fatalf("there is no details link: %v", err)
	}
	return holder, token
}

func TestErasingAnAccountErasesItsPeople(t *testing.T) {
	t.Parallel()
	for name, erase := range map[string]func(*rigtest.Rig, shopsim.Customer){
		"by command": func(r *rigtest.Rig, c shopsim.Customer) {
			r.Did(r.Admin.EraseSubscriber(r.T.Context(), rigtest.Tester, subscriber.Holder(c.ID)))
		},
		"by webhook": func(r *rigtest.Rig, c shopsim.Customer) { r.Deliver(r.RedactCustomer(c)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, withDetailsPages)
			holder, token := fillAnAccount(r)
			erase(r, holder)
			r.Drain()
			wantErased(r, token)

			r.Sell(r.SetTags(r.Sales()[0].OrderID, "hold", "rang Zqmarkpartner"))
			r.Live(2, time.Hour)
			wantErased(r, token)
			r.WantOrders(2)
			r.WantProblems()
		})
	}
}

func TestARedactedCopyHoldsNothingOfAnAccountsPeople(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, withDetailsPages)
	_, token := fillAnAccount(r)
	redacted := filepath.Join(t.TempDir(), "redacted.db")
	r.Must(schema.Backup(t.Context(), r.Config.DB, redacted, schema.BackupOptions{Now: r.Admin.DB.Now(), Redact: privacy.Redact}))
	raw, err := os.ReadFile(redacted)
	r.Must(err)
	wantUnmarked(r, "the redacted copy", raw, token)
	r.OpenAuditedCopy(redacted)
}

func TestErasingOnePersonLeavesTheOthersAndTheirKits(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, withDetailsPages)
	holder, away := r.NewSubscriber(), markedCustomer(r)
	home := away
	home.Address = holder.Address
	partner := addPartner(r, holder, home)
	shipped := r.Sell(r.Checkout(holder, shopsim.Performance, shopsim.ShipTo(away)))
	r.WantOrders(1)

	r.Did(r.Admin.Pause(t.Context(), rigtest.Tester))
	theirs := r.Sell(r.Renew(shipped.SubscriptionID))
	own := r.Sell(r.Buy(holder, shopsim.OneOffKit()))
	// The holder's kit, in a parcel that is addressed to the partner.
	shared := sellTo(r, holder, home)
	assign(r, rigtest.Ref(shared), subscriber.Holder(holder.ID))
	tagged := sellTo(r, holder, home)
	assign(r, rigtest.Ref(tagged), subscriber.Holder(holder.ID))
	r.Sell(r.SetTags(tagged.OrderID, "hold", "ask Zqmarkfirst"))

	r.Did(r.Admin.EraseSubscriber(t.Context(), rigtest.Tester, partner))
	wantUnmarked(r, "the file, straight after the command,", everythingStored(r))
	if again, err := r.Admin.EraseSubscriber(t.Context(), rigtest.Tester, partner); err != nil || again.Changed {
		t.Errorf("erasing again gives %+v, %v", again, err)
	}
	// Shopify sends the order again, with the name on it.
	r.Deliver(r.SignShopify("orders/paid", append(bytes.Clone(shared.Webhooks[0].Body), ' ')))
	wantErased(r)

	r.Did(r.Admin.Resume(t.Context(), rigtest.Tester))
	r.Live(2, time.Hour)
	r.WantKit(theirs, fulfillment.Skipped, fulfillment.Erased)
	r.WantKit(tagged, fulfillment.Held, fulfillment.OnHold)
	for _, sale := range []shopsim.Sale{own, shared} {
		if kit := r.WantShipped(sale); kit.SubjectID != rigtest.SubjectID(holder) || kit.OrderedTo.Line1 != holder.Address.Line1 || kit.OrderedFor.FirstName != holder.FirstName {
			t.Errorf("the holder's kit is %+v", kit)
		}
	}
	wantErased(r)
	r.Run(server.Scrub)
	if wanted, err := schema.ScrubWanted(r.Admin.DB.Read(t.Context())); wanted != 0 {
		t.Errorf("what stays is erased over and over: %v", err)
	}

	renewal := r.Sell(r.Renew(shipped.SubscriptionID))
	r.WantKit(renewal, fulfillment.Held, fulfillment.NoSubscriber)
	r.WantOrders(3)
}

func TestErasingAParcelsNameDoesNotReleaseItsKit(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	holder, partner := r.NewSubscriber(), markedCustomer(r)
	first := r.Sell(r.Checkout(holder, shopsim.Performance))
	partner.Address = holder.Address
	id := addPartner(r, holder, partner)
	renewal := r.Sell(r.Renew(first.SubscriptionID, shopsim.ShipTo(partner)))
	r.WantKit(renewal, fulfillment.Held, fulfillment.LikelyGift)

	r.Did(r.Admin.EraseSubscriber(t.Context(), rigtest.Tester, id))
	r.Drain()
	wantErased(r)
	r.WantKit(renewal, fulfillment.Held, fulfillment.LikelyGift)
}

func TestErasingARecipientLeavesTheBuyer(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	buyer, recipient := r.NewSubscriber(), r.Enrol(markedCustomer(r))
	gift := sellTo(r, buyer, recipient)
	assign(r, rigtest.Ref(gift), subscriber.Holder(recipient.ID))
	r.WantOrders(1)

	r.Did(r.Admin.EraseSubscriber(t.Context(), rigtest.Tester, subscriber.Holder(recipient.ID)))
	wantErased(r)
	if detail, err := r.Admin.SubscriberDetail(t.Context(), subscriber.Holder(buyer.ID)); err != nil || len(detail.Contacts) != 1 || detail.Contacts[0].Email != buyer.Email {
		t.Errorf("the buyer's order has %+v, %v", detail.Contacts, err)
	}
}

func TestADataRequestNamesEveryoneOnTheAccount(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	holder := r.NewSubscriber()
	partner := addPartner(r, holder, r.NewCustomer())
	r.Deliver(r.RequestData(holder))
	r.WantProblems(journal.DataRequest)
	rigtest.WantContains(t, r.Problems()[0].Cause, string(partner))
}

func TestErasureTakesEveryKitOfAnOrder(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	buyer := r.Enrol(markedCustomer(r))
	r.Sell(r.Checkout(buyer, shopsim.Performance, shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[0].Quantity = 3 })))
	r.WantProblems(journal.ExtraKits, journal.ExtraKits)
	r.Did(r.Admin.EraseSubscriber(t.Context(), rigtest.Tester, subscriber.Holder(buyer.ID)))
	wantUnmarked(r, "the file", everythingStored(r))
	r.Drain()
	r.WantProblems()
	r.WantOrders(1)
}

func TestAnErasedPartnersIDIsNeverGivenToSomeoneElse(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	holder := r.NewSubscriber()
	partner := addPartner(r, holder, markedCustomer(r))
	r.Did(r.Admin.EraseSubscriber(t.Context(), rigtest.Tester, partner))
	r.Wait(time.Hour)
	r.Sell(r.Checkout(holder, shopsim.Performance))
	_, err := r.Admin.SetSubscriber(t.Context(), rigtest.Tester, partner, rig.Enrolment(r.NewCustomer()))
	rigtest.WantContains(t, fmt.Sprint(err), "is not used again")
}
