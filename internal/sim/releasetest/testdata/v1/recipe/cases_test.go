package recipe

import (
	"fmt"
	"net/http"
	"time"

	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/shopsim"
	"onekit/recharge/rechargesim"
	"onekit/server"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

func quantity(n int) shopsim.Option {
	return shopsim.EditSubscription(func(s *rechargesim.Subscription) { s.Quantity = n })
}

func paidAt(at time.Time) []shopsim.Option {
	return []shopsim.Option{
		shopsim.EditOrder(func(o *shopifysim.Order) { o.ProcessedAt = at }),
		shopsim.EditCharge(func(c *rechargesim.Charge) { c.ProcessedAt = at }),
	}
}

// shipTo changes the address on both the order and its charge.
func shipTo(order func(*shopifysim.Address), charge func(*rechargesim.Address)) []shopsim.Option {
	return []shopsim.Option{
		shopsim.EditOrder(func(o *shopifysim.Order) { order(&o.Address) }),
		shopsim.EditCharge(func(c *rechargesim.Charge) { charge(&c.Customer.Address) }),
	}
}

func abroad() []shopsim.Option {
	return shipTo(func(a *shopifysim.Address) { a.Country, a.CountryCode = "Canada", "CA" }, func(a *rechargesim.Address) { a.Country = "CA" })
}

func gift() []shopsim.Option {
	return shipTo(func(a *shopifysim.Address) { a.FirstName, a.LastName = "Other", "Person" },
		func(a *rechargesim.Address) { a.FirstName, a.LastName = "Other", "Person" })
}

func (s *story) setProduct(sale shopsim.Sale, product shopsim.Product) {
	s.Recharge.UpdateSubscription(sale.SubscriptionID, func(sub *rechargesim.Subscription) { sub.Variant, sub.SKU = product.Variant, product.SKU })
}

func (s *story) importKit(sale shopsim.Sale, tassoOrderID string) {
	s.command("kits", "import", s.file("kits.csv", fmt.Sprintf("shopify_order_id,tasso_order_id\n%d,%s\n", sale.OrderID, tassoOrderID)))
}

func (s *story) cutOver() {
	before := s.now().Add(-3 * day)
	s.sell("before_start", "Paid before the cut-over", paidAt(before)...)
	s.sell("before_start_two_units", "Paid before the cut-over, with quantity 2", append(paidAt(before), quantity(2))...)
	s.sell("paid_at_cutover", "Placed before the cut-over, and reported paid after it",
		append(paidAt(before), shopsim.EditOrder(func(o *shopifysim.Order) { o.UpdatedAt = s.Config.StartAt.Add(time.Second) }))...)

	unseen := s.name("imported_order_unseen", "An imported kit whose order onekit never saw", s.checkout(paidAt(before)...))
	s.importKit(unseen, s.shippedElsewhere(unseen))
	s.tassoReports(unseen, "resultsReady")

	several := s.name("imported_further_units", "An imported kit whose order, paid after the cut-over, has quantity 2", s.checkout(quantity(2)))
	s.importKit(several, s.shippedElsewhere(several))
	s.tassoReports(s.Sell(several), "resultsReady")
}

func (s *story) longRotations() {
	sales := []shopsim.Sale{
		s.sell("cycle_two", "Four payments, so the rotation is at the second panel of cycle 2; the first order"),
		s.sell("cycle_two_cancelled", "Three payments, so the rotation is at the start of cycle 2; then the subscription was cancelled"),
	}
	for round := range 4 {
		for _, sale := range sales {
			if round > 0 {
				s.Sell(s.Renew(sale.SubscriptionID))
			}
			s.tassoReports(sale, "inTransitToPatient", "atPatient", "inTransitToLab", "atLab", "resultsReady")
		}
		if round == 2 {
			s.Deliver(s.CancelSubscription(sales[1].SubscriptionID))
			sales = sales[:1]
		}
		if round < 3 {
			s.liveUntil(s.now().Add(27 * day))
		}
	}
	s.tassoReports(s.sell("not_returned", "Delivered over 14 days ago, and not sent back"), "inTransitToPatient", "atPatient")
}

func (s *story) slowKits() {
	s.tassoReports(s.sell("not_shipped", "Not shipped after 5 days"), "pendingFulfillment")
	s.tassoReports(s.sell("stuck_in_transit", "In transit for over 10 days"), "inTransitToPatient")
}

// serviceFaults makes the problems of the service that close by themselves, or that only a person closes.
func (s *story) serviceFaults() {
	s.command("pause", "--note", "stocktaking")
	s.sell("ordered_after_pause", "Waited for an hour during a pause, then ordered")
	s.Wait(61 * time.Minute)
	s.command("resume", "--note", "stocktaking is over")

	s.Tasso.RefuseListing(http.StatusMethodNotAllowed)
	s.Run(server.Poll)
	s.Tasso.RefuseListing(0)
	s.Run(server.Poll)

	s.Config.PublicURL = "https://kits.example.com"
	s.Restart()
	s.Run(server.Sweep)
	s.Shopify.DeleteWebhooks("orders/paid")
	s.Run(server.Sweep)
	s.Config.PublicURL = ""
	s.Restart()
	s.Live(1, time.Hour)

	s.Deliver(s.SignShopify("orders/paid", []byte("{cut off")), s.RedactShop())
	s.command("problems", "resolve", "--kind", journal.ShopRedact, "--note", "the app was installed again")
	s.Deliver(s.RequestData(s.sell("data_request", "The customer asked for their data").Customer))
	s.Sell(s.name("unpaid", "An order that is not paid, so its delivery was ignored and it has no kit",
		s.BuyWith(s.NewSubscriber(), []shopsim.Product{shopsim.OneOffKit()}, shopsim.EditOrder(func(o *shopifysim.Order) { o.FinancialStatus = "pending" }))))
}

func (s *story) lostReplies() {
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Status: http.StatusBadGateway})
	s.sell("adopted", "The reply was lost, and the listing showed the order")
	s.Live(1, time.Minute)

	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusBadGateway})
	s.sell("resent_proven_absent", "The request was lost, and the kit was sent again once it was proven absent")
	s.Live(1, time.Minute)
	s.sell("ordered", "An ordinary kit that Tasso has accepted")
	s.Live(2, 20*time.Minute)

	s.Tasso.SetListLag(2 * time.Hour)
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Status: http.StatusBadGateway})
	twice := s.sell("duplicate_kit", "An operator resent a kit that Tasso had and listed late, so Tasso has two")
	s.Live(1, 31*time.Minute)
	s.command("kits", "resend", twice.OrderID, "--yes", "--note", "not in the portal")
	s.Live(1, time.Minute) // the file learns that the listing lags, which awaiting_listing needs
	s.Tasso.SetListLag(0)
	s.Live(1, 2*time.Hour)

	// An order that has shipped by the time it is first listed is not adopted.
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Status: http.StatusBadGateway, Reached: func() {
		orders := s.Tasso.Orders()
		s.Tasso.SetStatus(orders[len(orders)-1].ID, "inTransitToPatient")
	}})
	unconfirmed := s.sell("unconfirmed_at_tasso", "The reply was lost and Tasso has the order. The subscriber's renewal waits as behind_earlier_kit")
	s.Live(1, 31*time.Minute)
	s.cases["unconfirmed_at_tasso"].Candidate = s.Shipped(unconfirmed.Customer)[0].ID
	s.cases["unconfirmed_at_tasso"].MayBeDue = s.Sell(s.Renew(unconfirmed.SubscriptionID)).Configuration
}

func (s *story) furtherUnits() {
	s.sell("extra_open", "Quantity 3; one kit was sent, and extra_kits is open", quantity(3))
	s.resolve(s.sell("extra_resolved", "Quantity 2; one kit was sent, and an operator resolved extra_kits with nothing done", quantity(2)),
		journal.ExtraKits, "the customer wanted only one")
	s.command("kits", "extra", s.sell("extra_answered", "Quantity 2; the second was ordered with kits extra", quantity(2)).OrderID, "--note", "both are for the buyer")
	s.command("kits", "extra", s.sell("extra_partly_answered", "Quantity 3; the second was ordered with kits extra, and the problem is open for the third", quantity(3)).OrderID)

	s.sell("add_on_after_panel", "A panel and then an add-on test; only the panel was sent", shopsim.WithItem(shopsim.OneOffKit()))
	s.sell("add_on_before_panel", "An add-on test and then a panel; only the add-on was sent, and the rotation moved", shopsim.WithItem(shopsim.OneOffKit()),
		shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[0], o.Lines[1] = o.Lines[1], o.Lines[0] }),
		shopsim.EditCharge(func(c *rechargesim.Charge) { c.Lines[0], c.Lines[1] = c.Lines[1], c.Lines[0] }))
}

func (s *story) replacements() {
	s.tassoReports(s.sell("kit_trouble", "Tasso reports that the kit failed"), "failed")

	replaced := s.sell("replaced", "The kit failed, and its replacement was ordered")
	s.tassoReports(replaced, "inTransitToPatient", "failed")
	s.command("kits", "replace", replaced.OrderID, "--note", "the device did not draw")
	s.tassoReports(replaced, "inTransitToPatient")

	withdrawn := s.sell("replacement_cancelled", "A replacement was cancelled before it was sent")
	s.tassoReports(withdrawn, "inTransitToPatient")
	s.command("pause")
	s.command("kits", "replace", withdrawn.OrderID, "--note", "reported lost")
	s.command("kits", "cancel", fmt.Sprint(withdrawn.OrderID, "-2"), "--note", "the parcel was found")
	s.command("resume")

	portal := s.sell("portal_replacement", "Replaced in Tasso's portal")
	s.tassoReports(portal, "failed")
	s.Tasso.Replace(s.Shipped(portal.Customer)[0].ID)
	s.tassoReports(portal, "inTransitToPatient")
}

func (s *story) stoppedKits() {
	s.sell("test_order", "A test order", shopsim.EditOrder(func(o *shopifysim.Order) { o.Test = true }))
	s.Sell(s.name("no_kit_line", "An order of a bottle alone", s.Buy(s.NewSubscriber(), shopsim.NonKit())))
	s.Sell(s.name("line_removed", "The kit's line was edited out", s.BuyWith(s.NewSubscriber(), []shopsim.Product{shopsim.OneOffKit(), shopsim.NonKit()},
		shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[0].Removed = 1 }))))

	s.Sell(s.CancelOrder(s.sell("order_cancelled", "Cancelled while it was held, after the rotation had moved", abroad()...).OrderID))
	refunded := s.Refund(s.sell("order_refunded", "Refunded in full while it was held", abroad()...).OrderID)
	s.Deliver(refunded.Webhooks[1]) // the charge's first, since Shopify's names only lines
	s.Deliver(refunded.Webhooks[0])
	partly := s.sell("line_refunded", "The kit's line was refunded while it was held", append(abroad(), shopsim.WithItem(shopsim.NonKit()))...)
	s.Sell(s.Refund(partly.OrderID, partly.KitLineID))
	s.command("kits", "cancel", s.sell("by_operator", "Cancelled by an operator, and not refunded", abroad()...).OrderID, "--note", "no US address")

	s.Sell(s.CancelOrder(s.sell("cancelled_after_send", "The order was cancelled after the kit was sent").OrderID))
	late := s.Sell(s.CancelOrder(s.sell("cancelled_at_tasso", "Cancelled after the send, then in Tasso's portal; an operator resolved it").OrderID))
	s.resolve(late, journal.CancelledAfterSend, "cancelled in the portal")
	s.tassoReports(late, "cancelled")

	erased := s.sell("erased", "An erased customer, with one kit that was sent and a renewal that was skipped as erased")
	s.tassoReports(erased, "resultsReady")
	s.Sell(s.Renew(erased.SubscriptionID, abroad()...))
	s.Deliver(s.CancelSubscription(erased.SubscriptionID))
	s.command("subscribers", "erase", erased.Customer.ID, "--yes")
}

func (s *story) heldKits() {
	s.sell("bad_address", "Held: the address is abroad", abroad()...)
	s.resolve(s.sell("held_resolved", "Held for its address; an operator resolved the problem with nothing done", abroad()...),
		journal.BadAddress, "wrote to the customer")
	s.command("kits", "address", s.sell("address_corrected", "Ordered to an address that an operator gave", abroad()...).OrderID,
		"--line1", "12 Example Road", "--city", "Provo", "--state", "UT", "--zip", "84604")
	s.sell("likely_gift", "Held: the parcel has another name", gift()...)
	s.command("kits", "assign", s.sell("gift_assigned", "A gift, ordered under the subscriber that an operator chose", gift()...).OrderID, s.NewSubscriber().ID)
	s.command("kits", "retry", s.sell("gift_overruled", "Held as a gift, and ordered under the buyer after kits retry", gift()...).OrderID)
	s.sell("tasso_refused", "Held: Tasso can't verify the address",
		shipTo(func(a *shopifysim.Address) { a.Line1 = unverifiable }, func(a *rechargesim.Address) { a.Line1 = unverifiable })...)
	s.Sell(s.name("no_subscriber", "Held: the buyer is no subscriber, so the charge is no_rotation", s.Checkout(s.NewCustomer(), shopsim.Performance)))
	oneOff := []shopsim.Product{shopsim.OneOffKit()}
	s.Sell(s.name("no_charge", "Held: no charge, and no address on the order",
		s.BuyWith(s.NewSubscriber(), oneOff, shopsim.EditOrder(func(o *shopifysim.Order) { o.Address = shopifysim.Address{} }))))
	s.Sell(s.name("catalog_conflict", "Held: the line's SKU and variant name different tests",
		s.BuyWith(s.NewSubscriber(), oneOff, shopsim.EditOrder(func(o *shopifysim.Order) { o.Lines[0].SKU = "ENER-F" }))))

	for _, name := range []string{"possible_duplicate", "linked", "mistyped_link"} {
		sale := s.name(name, "Held: another system had placed the kit at Tasso", s.checkout())
		theirs := s.shippedElsewhere(sale)
		s.Run(server.Poll)
		s.Sell(sale)
		switch entry := s.cases[name]; name {
		case "linked":
			entry.About = "A possible duplicate that an operator linked"
			s.command("kits", "link", sale.OrderID, theirs)
		case "mistyped_link":
			entry.About, entry.Candidate = "A possible duplicate that an operator linked to an id which Tasso does not know", theirs
			s.command("kits", "link", sale.OrderID, "order-999999")
		default:
			entry.Candidate = theirs
		}
	}

	// Shopify's listing lacks this order too, so that no sweep brings it.
	alone := s.name("claimed_by_charge", "The order never came, so its charge claimed the kit",
		s.checkout(shopsim.EditOrder(func(o *shopifysim.Order) { o.UpdatedAt = s.Config.StartAt.Add(-day) })))
	s.Deliver(alone.Webhooks[1:]...)

	joy := s.name("joy", "Billed by Joy", s.Buy(s.NewSubscriber(), shopsim.OneOffKit()))
	s.Deliver(s.JoyPaid(joy.OrderID, "7001", 1))
	s.Live(3, 20*time.Minute)
}

func (s *story) rotationOutcomes() {
	wrong := s.sell("wrong_panel", "Charged for the first panel twice")
	s.setProduct(wrong, wrong.Product)
	s.Clock.Advance(time.Hour)
	s.Sell(s.Renew(wrong.SubscriptionID))

	s.Sell(s.Checkout(s.sell("second_subscription", "The subscriber took a second panel subscription").Customer, shopsim.Energy))

	bottle := s.sell("no_panel", "The subscription was changed to a bottle and renewed, which also makes unknown_variant")
	s.setProduct(bottle, shopsim.NonKit())
	s.Live(1, time.Minute)
	s.Sell(s.Renew(bottle.SubscriptionID))
	changed := s.sell("unknown_variant", "The subscription holds a variant that is no panel")
	s.setProduct(changed, shopsim.NonKit())

	buyer, namesake := s.NewSubscriber(), s.NewCustomer()
	namesake.Email = buyer.Email
	s.Enrol(namesake)
	s.Sell(s.name("ambiguous_email", "The charge names no customer, and two subscribers have its email",
		s.Checkout(buyer, shopsim.Performance, shopsim.EditCharge(func(c *rechargesim.Charge) { c.Customer.ShopifyID = 0 }))))

	late := s.Sell(s.name("superseded", "Paid twice before becoming a subscriber, so only the second charge counted", s.Checkout(s.NewCustomer(), shopsim.Performance)))
	s.Clock.Advance(time.Hour)
	s.Sell(s.Renew(late.SubscriptionID))
	s.Enrol(late.Customer)

	early := s.name("taken_back", "The cancellation came before the payment, so the rotation stayed", s.checkout())
	s.Sell(s.CancelOrder(early.OrderID))
	s.Sell(early)

	s.command("subscribers", "set-next", s.sell("moved", "An operator moved the rotation").Customer.ID, shopsim.Energy, "--note", "asked for by the subscriber")
}

// lastHours makes the faults that still stand when the file is saved.
func (s *story) lastHours(end time.Time) {
	s.receiverDown.Store(true)
	notify := &s.Config.Notify
	notify.SMTPURL, notify.EmailFrom, notify.AlertEmail, notify.EmailCustomers = s.brokenMailServer(), "kits@example.com", "ops@example.com", true
	s.Config.Backups = server.BackupConfig{Every: time.Hour, Keep: 2, Dir: s.file("not-a-folder", "")}
	s.Restart()
	s.Live(1, time.Hour)
	s.Run(server.Backup)
	s.Shopify.SetRoutingDelay(9 * time.Hour)
	s.tassoReports(s.sell("tracking_unsent", "Shipped, with its event, email and tracking number still unsent"), "inTransitToPatient")
	s.Shopify.SetRoutingDelay(0)
	s.Live(8, 30*time.Minute)
	s.Run(server.Upkeep)

	s.Recharge.Intercept(func(remotesim.Call) remotesim.Fault { return remotesim.Fault{Status: http.StatusUnprocessableEntity} })
	s.sell("swap_due", "Ordered, but Recharge refuses the swap to the next panel")
	s.Live(6, time.Minute)
	s.Recharge.SetDown(true)
	s.Live(6, time.Minute)

	// With a long backoff, what fails from here on is not tried again before the file is saved.
	s.Config.RetryBase = 20 * time.Minute
	s.Restart()
	s.Live(1, end.Add(-70*time.Minute).Sub(s.now()))
	failing := s.name("delivery_failing", "Its webhook failed three times and is pending; the sweep then claimed the kit, which awaits a charge that does not exist", s.Buy(s.NewSubscriber(), shopsim.OneOffKit()))
	s.cases["delivery_failing"].Due = failing.Configuration
	stop := s.failWrites("INSERT ON orders")
	s.Sell(failing)
	s.Wait(21 * time.Minute)
	s.Wait(41 * time.Minute)
	stop()

	s.Config.RetryBase = 2 * time.Hour
	s.Restart()
	s.Clock.Advance(time.Minute)
	stop = s.failWrites("UPDATE ON kits WHEN new.state = 'sending'")
	s.due("internal_error", s.sell("internal_error", "Waiting after a fault in preparing it"))
	stop()
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusForbidden})
	s.due("tasso_unavailable", s.sell("tasso_unavailable", "Waiting after Tasso answered 403"))
	s.Restart()
	s.Clock.Advance(time.Minute)
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusBadGateway})
	lost := s.sell("unconfirmed_not_at_tasso", "The request was lost, and Tasso has no order")
	s.cases["unconfirmed_not_at_tasso"].MayBeDue = lost.Configuration
}

func (s *story) due(name string, sale shopsim.Sale) { s.cases[name].Due = sale.Configuration }
