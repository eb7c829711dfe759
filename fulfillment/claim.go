package fulfillment

import (
	"fmt"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
)

// OrderChanged claims the order's kit if the order is paid and has none, and
// otherwise looks at its kits again. Repeating it changes nothing.
func (s *Service) OrderChanged(tx *schema.Tx, order *inbox.Order) error {
	f, err := factsOf(tx.Reader, order)
	if err == nil {
		s.review(tx, f, order.PaidAt)
	}
	return err
}

// ChargeChanged looks at the kits of the charge's order again. It reports
// whether the kit was taken back before it was sent, which leaves the charge's panel owed.
func (s *Service) ChargeChanged(tx *schema.Tx, charge *inbox.Charge) (nothingShips bool, err error) {
	f, err := loadFacts(tx.Reader, charge.OrderID)
	if err != nil {
		return false, err
	}
	if len(f.kits) == 0 {
		return takenBack(s.Catalog, &Kit{Number: 1}, f) != "", nil
	}
	s.review(tx, f, 0)
	return f.kits[0].State.Stopped() && f.kits[0].Reason.leavesPanelOwed(), nil
}

// Review looks at an order's kits again, after a reversal has come.
func (s *Service) Review(tx *schema.Tx, orderID int64) error {
	f, err := loadFacts(tx.Reader, orderID)
	if err == nil {
		s.review(tx, f, 0)
	}
	return err
}

// ClaimForCharge claims a kit whose order never came, under the same key that the order would have used.
func (s *Service) ClaimForCharge(tx *schema.Tx, charge inbox.Charge) error {
	f, err := loadFacts(tx.Reader, charge.OrderID)
	if err == nil && len(f.kits) == 0 {
		journal.Record(tx, journal.Entry{Subject: journal.Order(charge.OrderID), Event: "order.missing",
			Text: fmt.Sprintf("Shopify never said that it was paid, so charge %d claims the kit", charge.ID)})
		s.review(tx, f, charge.ProcessedAt)
	}
	return err
}

// Claimed reports whether an order has a kit. It reads none, so it answers even if that kit's row is at fault.
func Claimed(tx *schema.Tx, orderID int64) bool {
	found, _ := schema.Value[bool](tx.Reader, "SELECT 1 FROM kits WHERE order_id = ? LIMIT 1", orderID)
	return found
}

func (s *Service) review(tx *schema.Tx, f *facts, paidAt schema.Time) {
	if len(f.kits) == 0 && paidAt != 0 {
		if f.charge != nil && f.charge.ClaimAt != 0 {
			journal.Close(tx, journal.Order(f.order.ID), journal.NotOrdered) // the charge may have tried, and failed
		}
		s.reconsider(tx, &Kit{OrderID: f.order.ID, Number: 1, PaidAt: paidAt, ClaimedAt: tx.Now}, f)
		return
	}
	for i := range f.kits {
		switch k := &f.kits[i]; {
		case k.State.Sent():
			s.reviewSent(tx, k, f)
		case k.Reason == NoKitLine && f.charge != nil && s.HasKitLine(f.charge.Lines) && !s.HasKitLine(f.order.Lines):
			k.requeue(tx)
			k.record(tx, "kit.waiting", "the order's charge has a kit line, though the order names none")
		case !k.State.Stopped(): // otherwise only a person starts a stopped kit again
			s.reconsider(tx, k, f)
		}
	}
}

// reconsider prepares a kit that is new, waiting or held, in the light of what is now known.
func (s *Service) reconsider(tx *schema.Tx, k *Kit, f *facts) {
	stop, _ := s.prepare(tx, k, f)
	switch {
	case stop != nil && stop.state.Stopped():
		s.apply(tx, k, f, *stop)
	case k.Reason == TassoRefused || k.Reason == PossibleDuplicate:
		// Nothing that a sender says can answer these.
	case stop != nil:
		s.apply(tx, k, f, *stop)
	case k.State != Waiting || k.Reason == AwaitingCharge || k.Reason == AwaitingOrder:
		event := eventOf(k, Waiting)
		k.requeue(tx)
		k.record(tx, event, "ready to send")
	}
}

// reviewSent tells a person of a cancellation that came too late, since Tasso's request for that is not known.
func (s *Service) reviewSent(tx *schema.Tx, k *Kit, f *facts) {
	if reason := takenBack(s.Catalog, k, f); reason != "" {
		journal.OpenOnce(tx, k.problem(journal.CancelledAfterSend, reason.Text()+" after the kit was sent to Tasso"))
	}
	s.reviewUnits(tx, k, f)
}

// reviewUnits tells a person if the order paid for more kits than it has.
func (s *Service) reviewUnits(tx *schema.Tx, k *Kit, f *facts) {
	if k.Number != 1 || k.Overrides.Imported {
		return
	}
	if further := countUnits(f.unclaimedLines(s.Catalog, len(f.kits)+1)); further > 0 && takenBack(s.Catalog, k, f) == "" {
		journal.OpenOnce(tx, k.problem(journal.ExtraKits, fmt.Sprintf("the order paid for %d more than the one kit that is sent by itself", further)))
	} else {
		journal.Close(tx, k.Subject(), journal.ExtraKits)
	}
}

// apply puts a verdict into effect.
func (s *Service) apply(tx *schema.Tx, k *Kit, f *facts, v verdict) {
	changed, event := k.State != v.state || k.Reason != v.reason, eventOf(k, v.state)
	if v.state == Waiting {
		moment := s.Backoff.After(1, k.OrderID)
		if k.DueAt = k.ClaimedAt.Add(s.MatchWait); k.DueAt <= tx.Now {
			k.DueAt = tx.Now.Add(moment) + 1 // for the first lookup
		}
		if v.reason == AwaitingCharge && k.LookupAt == 0 {
			// Recharge's webhook is usually seconds behind Shopify's, and costs no call.
			k.LookupAt, k.Attempts = tx.Now.Add(min(moment, s.MatchWait/2)), 1
		}
	}
	// A new subscriber is often added a little after their first order.
	patience := k.ClaimedAt.Add(s.MatchWait)
	patient := v.reason == NoSubscriber && tx.Now < patience
	if v.state == Held && changed {
		k.WatchAt = 0
		if patient {
			k.WatchAt = patience
		}
	}
	if lines := f.linesFor(s.Catalog, k); v.state.Stopped() && k.Configuration == "" && len(lines) == 1 {
		k.Configuration = lines[0].item.Configuration // narrows its candidates
	}
	k.move(tx, v.state, v.reason, v.private)
	if !changed {
		return
	}
	k.record(tx, event, string(v.state)+": "+v.reason.Text())
	switch {
	case v.state == Held && !patient:
		journal.Open(tx, k.problem(journal.Kind(v.reason), v.reason.Text()))
	case v.state.Stopped():
		k.stopped(tx, f)
	}
}

func eventOf(k *Kit, next State) string {
	if k.State == unclaimed {
		return "kit.claimed"
	}
	return "kit." + string(next)
}

// stopped makes sure that a kit which will not ship is not lost from sight.
func (k *Kit) stopped(tx *schema.Tx, f *facts) {
	switch {
	case k.Reason == NoKitLine:
		for _, line := range f.lines() {
			tx.Exec("INSERT INTO skipped_skus VALUES (?1, 1, ?2) ON CONFLICT DO UPDATE SET orders = orders + 1, last_at = ?2", line.SKU, tx.Now)
		}
	case k.Reason.leavesPanelOwed():
		// An earlier send was in doubt when the cancellation came, and has since been proven absent.
		journal.Close(tx, k.Subject(), journal.CancelledAfterSend, journal.ExtraKits)
		k.reportUnwanted(tx)
		if k.Number != 1 || f.charge == nil {
			return
		}
		moved, _ := schema.Value[bool](tx.Reader, "SELECT outcome = 'advanced' FROM processed_charges WHERE charge_id = ?", f.charge.ID)
		if moved {
			journal.Open(tx, k.problem(journal.PanelOwed, fmt.Sprintf(
				"%s, but charge %d had already moved subscriber %d past its panel", k.Reason.Text(), f.charge.ID, k.CustomerID)))
		}
	}
}

// FlagLateCapture opens a problem for an order that was placed before the
// cut-over and whose payment may have been captured after it: each system could take it for the other's.
func (s *Service) FlagLateCapture(tx *schema.Tx, order *inbox.Order) {
	if order.PaidAt >= s.StartAt || order.UpdatedAt < s.StartAt || !s.HasKitLine(order.Lines) {
		return
	}
	if k, _ := GetKit(tx.Reader, Ref{order.ID, 1}); k != nil && k.Reason == BeforeStart {
		journal.OpenOnce(tx, k.problem(journal.PaidAtCutover, "the order was placed before ONEKIT_START_AT, but Shopify reported it paid after that"))
	}
}

// Release lets a subscriber's held kits try again, after they were added or their details changed.
func Release(tx *schema.Tx, customerID int64) {
	kits, _ := schema.All(tx.Reader, (*Kit).fields, selectKits+"INDEXED BY kits_customer WHERE customer_id = ? AND state = 'held'", customerID)
	for _, k := range kits {
		if k.Reason == NoSubscriber || k.Reason == LikelyGift || k.Reason == TassoRefused {
			k.requeue(tx)
			k.record(tx, "kit.waiting", "the subscriber's record changed")
		}
	}
}
