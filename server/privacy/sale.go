package privacy

import (
	"cmp"
	"slices"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// erasedName stands in for the name on a parcel. A blank would pass for anyone's, and so release a kit that was held as a gift.
const erasedName = "[erased]"

// sale is an order of which an erasure takes all or part. What stays is decided by who remains and
// not by who went, so that it can be decided again when a sender brings the order back.
type sale struct {
	order  inbox.Order
	charge *inbox.Charge
	// buyerStays is set if the erased person only got a kit or a parcel from it.
	buyerStays   bool
	erased, kept []fulfillment.Kit
	remaining    []subscriber.Subscriber
}

// saleOf reads an order once its people's records are gone, and before its own data is.
func (f *Records) saleOf(orderID int64, whole bool) sale {
	order, errOrder := inbox.GetOrder(f.Reader, orderID)
	charge, errCharge := inbox.ChargeOfOrder(f.Reader, orderID)
	s := sale{order: *cmp.Or(order, &inbox.Order{ID: orderID}), charge: charge}
	buyer := subscriber.Holder(cmp.Or(s.order.CustomerID, cmp.Or(charge, &inbox.Charge{}).CustomerID))
	erasedAt, errErased := subscriber.ErasedAt(f.Reader, buyer)
	s.buyerStays = !whole && buyer != "" && !slices.Contains(f.Customers, buyer) && (erasedAt == 0 || s.order.PaidAt > erasedAt)
	account, err := subscriber.OnAccount(f.Reader, buyer.Account())
	if f.Fail(cmp.Or(errOrder, errCharge, errErased, err)); s.buyerStays {
		s.remaining = slices.Concat(account, []subscriber.Subscriber{{FirstName: s.order.Contact.FirstName, LastName: s.order.Contact.LastName}})
	}
	for _, k := range f.Kits {
		if k.OrderID != orderID {
			continue
		}
		person, err := subscriber.Get(f.Reader, k.Person)
		goneAt, errGone := subscriber.ErasedAt(f.Reader, k.Person)
		f.Fail(cmp.Or(err, errGone))
		// A gift to another account outlives its buyer. A guest's kit is taken for the guest's own, whoever it was assigned to.
		gift := person != nil && k.Person.Account() != buyer.Account() && (buyer != "" || len(f.Customers) > 0)
		if slices.Contains(f.Customers, k.Person) || person == nil && goneAt >= k.PaidAt || !s.buyerStays && !gift {
			s.erased = append(s.erased, k)
		} else if s.kept = append(s.kept, k); person != nil {
			s.remaining = append(s.remaining, *person)
		}
	}
	return s
}

func (s *sale) remains(name subscriber.Name) bool {
	return name == subscriber.Name{} || slices.ContainsFunc(s.remaining, func(person subscriber.Subscriber) bool { return person.GoesBy(name) })
}

// withoutErased returns an address with nothing of an erased addressee. The place itself stays if someone else's kit goes there.
func (s *sale) withoutErased(a inbox.Address) inbox.Address {
	if s.remains(fulfillment.Addressee(a)) {
		return a
	}
	if !slices.ContainsFunc(s.kept, func(k fulfillment.Kit) bool { return k.State != fulfillment.Skipped }) {
		a = inbox.Address{}
	}
	a.FirstName, a.LastName, a.Phone = "", erasedName, ""
	return a
}

// keepOthersPart follows inbox.Erase. It erases the kits that go, and puts back what belongs to those who remain.
func (s *sale) keepOthersPart(tx *schema.Tx) {
	for _, k := range s.erased {
		k.Erase(tx)
	}
	for _, k := range s.kept {
		k.EraseOthers(tx, s.withoutErased)
	}
	var kept inbox.Contact
	if s.buyerStays {
		kept = s.order.Contact
		kept.Address = s.withoutErased(kept.Address)
	}
	inbox.RestoreOrder(tx, s.order.ID, kept, fulfillment.LastSettings(tx).HoldTagsIn(s.order.Tags))
	if s.charge != nil {
		if kept = s.charge.Contact; s.buyerStays {
			kept.Address = s.withoutErased(kept.Address)
			inbox.RestoreCharge(tx, s.charge.ID, kept)
		}
		for _, line := range s.charge.Lines {
			if tied, _ := subscriber.GetSubscription(tx.Reader, line.Subscription); !s.remains(tied.ParcelName) {
				subscriber.Tie(tx, tied.ID, tied.Person, subscriber.Name{Last: erasedName})
			}
		}
	}
	if len(s.erased)+len(s.kept) > 0 {
		fulfillment.Queue(tx, s.order.ID)
	}
}
