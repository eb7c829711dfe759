package notify

import (
	"onekit/internal/journal"
)

// NoTrackingNumber is the verdict on a kit that has shipped before Tasso knows its number.
const NoTrackingNumber = NotYet("Tasso's tracking number")

// Shipment is how things stand now with the Tasso order that a notification is about.
type Shipment struct {
	OrderName string
	BuyerID   int64
	Buyer     Recipient
	// Latest is the event that describes it now: journal.KitOrdered, KitShipped and so on.
	Latest string
	// Gone is set once it is cancelled, lost, returned or replaced.
	Gone bool
	// AtHome is set while the subscriber has it.
	AtHome bool

	TrackingNumber, Carrier, TrackingURL string
}

// AwaitsNumber reports whether the kit is on its way, with a tracking number still to come.
func (s Shipment) AwaitsNumber() bool {
	return s.Latest == journal.KitShipped && s.TrackingNumber == "" && !s.Gone
}

// Question is what a held kit's buyer can answer now.
type Question struct {
	URL          string // of the details page; empty if nothing is asked
	OrderName    string
	Buyer        Recipient
	NeedsAddress bool
}

// Standing is how things stand now with the kit that a notification is about.
type Standing struct {
	Shipment Shipment
	Question Question
}
