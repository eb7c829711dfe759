package ingest

import (
	"cmp"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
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
		inbox.SaveReversal(tx, inbox.Reversal{OrderID: charge.OrderID, Kind: inbox.ChargeRefunded})
	}
	// The refund of an old charge must not count as its payment, which the previous system has dealt with.
	tooOld := (d.Topic == recharge.TopicChargeRefunded || d.Topic == inbox.TopicSweep || wire.Refunded()) && charge.ProcessedAt < s.Settings.Floor
	if unpaid := !wire.Paid() && !wire.Refunded(); unpaid || tooOld {
		// No charge is stored for an erasure to follow, so the body is filed under its customer.
		done.subject = ""
		if charge.CustomerID != 0 {
			done.subject = journal.Subscriber(charge.CustomerID)
		}
		if done.ignored = "the charge is not paid"; unpaid {
			stillErased, _ := subscriber.IsErased(tx.Reader, subscriber.Holder(charge.CustomerID))
			done.forget = done.forget || stillErased
			return done, nil
		}
		done.ignored = "the charge was paid before onekit began"
		return done, s.Kits.Reconcile(tx, charge.OrderID)
	}

	charge.ClaimAt = tx.Now.Add(s.Settings.MatchWait)
	return done, s.Kits.ChargeSaved(tx, inbox.SaveCharge(tx, charge))
}

func applySubscription(tx *schema.Tx, d inbox.Delivery, subscription recharge.Subscription) receipt {
	at := cmp.Or(schema.At(subscription.UpdatedAt), d.ReceivedAt)
	if subscriberID := rotation.SubscriptionStatus(tx, subscription.ID, !subscription.Active(), at); subscriberID != "" {
		fulfillment.QueueSecondSubscriptions(tx)
		return receipt{subject: subscriberID.Subject()}
	}
	return receipt{ignored: "no rotation follows the subscription"}
}
