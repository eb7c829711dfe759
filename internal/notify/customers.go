package notify

import (
	"cmp"
	"context"
	"errors"
	"net/mail"
	"time"

	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// askAfter gives the shop's own app time to supply what is missing, as it often does seconds after the order.
const askAfter = 2 * time.Minute

// Recipient is whom an email goes to.
type Recipient struct{ FirstName, Email string }

// Customers emails subscribers and buyers about their kits.
type Customers struct {
	DB        *schema.DB
	Mailer    *Mailer
	Templates Templates
}

// Send mails one notice, if it is still true. The address is read only now, so an erasure or a correction counts.
func (c Customers) Send(ctx context.Context, n journal.Notification, now Standing) error {
	if n.Event == journal.KitAsked {
		return c.ask(ctx, n, now.Question)
	}
	shipment := now.Shipment
	to, err := recipient(c.DB.Read(ctx), n, shipment)
	current := shipment.Latest == n.Event || n.Event == journal.KitNotReturned && shipment.AtHome
	switch {
	case err != nil:
		return err
	case to.Email == "":
		return NotNeeded("there is no subscriber with an email")
	case shipment.Gone || !current:
		return NotNeeded("the kit is past that stage")
	case shipment.AwaitsNumber():
		return NoTrackingNumber
	}
	return c.mail(ctx, n, to, templateFields{OrderName: shipment.OrderName, TrackingNumber: shipment.TrackingNumber, Carrier: shipment.Carrier, TrackingURL: shipment.TrackingURL})
}

func (c Customers) ask(ctx context.Context, n journal.Notification, question Question) error {
	switch {
	case question.URL == "":
		return NotNeeded("the kit no longer needs an answer")
	case c.DB.Now() < n.At.Add(askAfter):
		return NotYet("the shop's app, which may yet supply what is missing")
	}
	return c.mail(ctx, n, question.Buyer, templateFields{OrderName: question.OrderName, DetailsURL: question.URL, NeedsAddress: question.NeedsAddress})
}

// recipient returns the kit's person, or if they have no email, the holder of their account who bought it.
// The holder is told of the parcel, as any buyer is, but not of what someone else has done about their sample.
func recipient(r schema.Reader, n journal.Notification, shipment Shipment) (Recipient, error) {
	person, err := subscriber.Get(r, personOf(n.Notice))
	switch {
	case person == nil:
		return Recipient{}, err
	case person.Email != "" || person.ID.Number() == 1 || n.Event == journal.KitNotReturned || shipment.BuyerID != person.ID.Account():
		return Recipient{person.FirstName, person.Email}, nil
	}
	holder, err := subscriber.Get(r, subscriber.Holder(shipment.BuyerID))
	if holder == nil {
		return shipment.Buyer, err
	}
	return Recipient{holder.FirstName, holder.Email}, nil
}

func personOf(notice journal.Notice) subscriber.ID {
	return cmp.Or(subscriber.ID(notice.Person), subscriber.Holder(notice.CustomerID))
}

func (c Customers) mail(ctx context.Context, n journal.Notification, to Recipient, fields templateFields) error {
	address, err := mail.ParseAddress(to.Email)
	if err != nil {
		return NotNeeded("the customer's email is not an address")
	}
	fields.FirstName = to.FirstName
	subject, body, err := c.Templates.byEvent[n.Event].render(fields)
	if err != nil {
		return errors.New("the template " + templateFiles[n.Event] + " failed") // err may quote a field
	}
	if err = c.Mailer.send(ctx, messageID(n), subject, body, address); errors.Is(err, errNoMailbox) {
		return NotNeeded(errNoMailbox.Error())
	}
	return err
}
