package rechargesim

// Draft returns the charge that billing a subscription now would make, with a
// further line for each of the others. Give it an order and Pay it.
func (s *Sim) Draft(subscriptionID int64, others ...int64) Charge {
	s.mu.Lock()
	defer s.mu.Unlock()
	billed := s.mustFindAll(subscriptionID, others)
	charge := nextCharge(billed)
	charge.ID, charge.Status = billed[0].queuedCharge, "success"
	charge.ScheduledAt, charge.ProcessedAt, charge.UpdatedAt = s.timestamp(), s.timestamp(), s.timestamp()
	charge.HiddenUntil = s.now().Add(s.listingLag)
	if queued := s.charge(charge.ID); queued != nil {
		// The queued charge may have a subscription that is not billed now, which must not change it once it is paid.
		for _, line := range queued.Lines {
			if sharer := s.subscription(line.SubscriptionID); sharer != nil && sharer.queuedCharge == queued.ID {
				sharer.queuedCharge = 0
			}
		}
	}
	return charge
}

// Pay records a drafted charge, which keeps the id that it had when queued, and queues the next for the same subscriptions.
func (s *Sim) Pay(subscriptionID int64, draft Charge, others ...int64) (paid, queued Charge) {
	s.mu.Lock()
	defer s.mu.Unlock()
	billed := s.mustFindAll(subscriptionID, others)
	paid = s.save(draft)
	for _, subscription := range billed {
		subscription.NextChargeAt, subscription.UpdatedAt = s.timestamp().Add(billingInterval), s.timestamp()
	}
	queued = nextCharge(billed)
	queued.UpdatedAt = s.timestamp()
	queued = s.save(queued)
	for _, subscription := range billed {
		subscription.queuedCharge = queued.ID
	}
	return paid, queued
}

func (s *Sim) mustFindAll(first int64, others []int64) []*Subscription {
	var found []*Subscription
	for _, id := range append([]int64{first}, others...) {
		found = append(found, must(s.subscription(id), id))
	}
	return found
}

func nextCharge(billed []*Subscription) Charge {
	charge := Charge{Customer: billed[0].Customer, Status: "queued", ScheduledAt: billed[0].NextChargeAt}
	for _, subscription := range billed {
		charge.Lines = append(charge.Lines, subscription.line())
	}
	return charge
}

func (s *Subscription) line() Line { return Line{s.ID, s.Product, s.Quantity} }
