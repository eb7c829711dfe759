package ingest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/recharge"
	"onekit/rotation"
	"onekit/schema"
)

func (s *Service) readRecharge(d inbox.Delivery, body []byte) (message, error) {
	event, err := recharge.ParseEvent(body)
	switch {
	case err != nil:
		return message{}, err
	case event.Charge != nil:
		charge := storedCharge(*event.Charge, d.ReceivedAt)
		return message{paidAt: charge.ProcessedAt, apply: func(tx *schema.Tx) (receipt, error) { return s.applyCharge(tx, d, *event.Charge, charge) }}, nil
	case event.Subscription != nil && event.Subscription.Status != "":
		return message{apply: func(tx *schema.Tx) (receipt, error) { return applySubscription(tx, d, *event.Subscription), nil }}, nil
	case d.Topic != "":
		return message{}, errNotItsTopic
	default:
		return ignore("", "it is neither a charge nor a subscription"), nil
	}
}

func storedCharge(c recharge.Charge, receivedAt schema.Time) inbox.Charge {
	charge := inbox.Charge{
		ID: c.ID, OrderID: c.OrderID, CustomerID: c.CustomerID, Checkout: c.Checkout,
		ProcessedAt: cmp.Or(schema.At(c.ProcessedAt), schema.At(c.UpdatedAt), receivedAt), UpdatedAt: schema.At(c.UpdatedAt),
		Contact: inbox.Contact{Email: c.Email, Address: inbox.Address(c.Address)},
	}
	for _, line := range c.Lines {
		charge.Lines = append(charge.Lines, inbox.Line{Subscription: line.SubscriptionID, Variant: line.Variant, SKU: line.SKU, Quantity: line.Quantity})
	}
	return charge
}

func (s *Service) applyCharge(tx *schema.Tx, d inbox.Delivery, wire recharge.Charge, charge inbox.Charge) (receipt, error) {
	done := receipt{subject: journal.Charge(charge.ID)}
	if done.forget = erased(tx, charge.CustomerID, charge.ProcessedAt) || charge.CustomerID == 0 && erasedOrder(tx, charge.OrderID); done.forget {
		charge.Contact = inbox.Contact{}
	}
	if wire.Refunded() && charge.OrderID != 0 {
		inbox.SaveReversal(tx, inbox.Reversal{OrderID: charge.OrderID, Kind: inbox.OrderRefunded})
	}
	// The refund of an old charge must not count as its payment, which the previous system has dealt with.
	tooOld := (d.Topic == recharge.TopicChargeRefunded || d.Topic == inbox.TopicSweep || wire.Refunded()) && charge.ProcessedAt < s.Floor
	if unpaid := !wire.Paid() && !wire.Refunded(); unpaid || tooOld {
		// No charge is stored for an erasure to follow, so the body is filed under its customer.
		done.subject = ""
		if charge.CustomerID != 0 {
			done.subject = journal.Subscriber(charge.CustomerID)
		}
		if done.ignored = "the charge is not paid"; unpaid {
			done.forget = done.forget || stillErased(tx, charge.CustomerID)
			return done, nil
		}
		done.ignored = "the charge was paid before onekit began"
		return done, s.Kits.Review(tx, charge.OrderID)
	}

	if charge.OrderID != 0 && s.Kits.HasKitLine(charge.Lines) {
		if k, _ := fulfillment.GetKit(tx.Reader, fulfillment.Ref{OrderID: charge.OrderID, Number: 1}); k == nil {
			charge.ClaimAt = tx.Now.Add(s.MatchWait)
		}
	}
	saved := inbox.SaveCharge(tx, charge)
	nothingShips, err := s.Kits.ChargeChanged(tx, saved)
	s.Rotations.Apply(tx, rotation.Paid{Charge: saved, TakenBack: nothingShips})
	return done, err
}

func applySubscription(tx *schema.Tx, d inbox.Delivery, subscription recharge.Subscription) receipt {
	at := cmp.Or(schema.At(subscription.UpdatedAt), d.ReceivedAt)
	if subscriberID := rotation.SubscriptionStatus(tx, subscription.ID, !subscription.Active(), at); subscriberID != 0 {
		return receipt{subject: journal.Subscriber(subscriberID)}
	}
	return receipt{ignored: "no rotation follows the subscription"}
}

// claimAgainAfter is the wait after a charge has failed to claim its kit.
const claimAgainAfter = 5 * time.Minute

// ClaimForCharges lets each charge whose order never came claim the kit itself. One that fails blocks no other.
func (s *Service) ClaimForCharges(ctx context.Context) (more bool, err error) {
	waiting, err := inbox.ChargesDueToClaim(s.DB.Read(ctx), s.DB.Now())
	if len(waiting) == 0 {
		return false, err
	}
	return true, s.DB.Write(ctx, func(tx *schema.Tx) error {
		for _, charge := range waiting {
			var retryAt schema.Time
			if err := tx.Try(func(tx *schema.Tx) error { return s.Kits.ClaimForCharge(tx, charge) }); err != nil {
				retryAt = tx.Now.Add(claimAgainAfter)
				s.Log.Error("claiming a kit for a charge failed", "charge_id", charge.ID, "error", err)
				reportUnclaimed(tx, charge, err)
			}
			inbox.SetClaimAt(tx, charge.ID, retryAt)
		}
		return nil
	})
}

// reportUnclaimed opens a problem for a claim that failed, unless the order has made it meanwhile.
func reportUnclaimed(tx *schema.Tx, charge inbox.Charge, failure error) {
	if !fulfillment.Claimed(tx, charge.OrderID) {
		journal.Open(tx, journal.Problem{Kind: journal.NotOrdered, Subject: journal.Order(charge.OrderID),
			Cause: fmt.Sprintf("charge %d paid for a kit that could not be claimed", charge.ID), Private: failure.Error()})
	}
}
