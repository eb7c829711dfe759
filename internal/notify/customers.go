package notify

import (
	"cmp"
	"context"
	"errors"
	"net/mail"

	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// Customers emails subscribers about their kits.
type Customers struct {
	DB        *schema.DB
	Mailer    *Mailer
	Templates Templates
}

// Send mails one notice, if it is still true. The address is read only now, so an erasure or a correction counts.
func (c Customers) Send(ctx context.Context, n journal.Notification, shipment Shipment) error {
	r := c.DB.Read(ctx)
	person, err := subscriber.Get(r, cmp.Or(subscriber.ID(n.Notice.Person), subscriber.Holder(n.Notice.CustomerID)))
	if err != nil {
		return err
	}
	if person == nil || person.Email == "" {
		return NotNeeded("there is no subscriber with an email")
	}
	to, err := mail.ParseAddress(person.Email)
	if err != nil {
		return NotNeeded("the subscriber's email is not an address")
	}
	current := shipment.Latest == n.Event || n.Event == journal.KitNotReturned && shipment.AtHome
	switch {
	case shipment.Gone || !current:
		return NotNeeded("the kit is past that stage")
	case shipment.AwaitsNumber():
		return NoTrackingNumber
	}
	subject, body, err := c.Templates.byEvent[n.Event].render(
		templateFields{person.FirstName, shipment.OrderName, shipment.TrackingNumber, shipment.Carrier, shipment.TrackingURL})
	if err != nil {
		return errors.New("the template " + templateFiles[n.Event] + " failed") // err may quote a field
	}
	if err = c.Mailer.send(ctx, messageID(n), subject, body, to); errors.Is(err, errNoMailbox) {
		return NotNeeded(errNoMailbox.Error())
	}
	return err
}
