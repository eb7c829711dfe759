package notify

import (
	"onekit/internal/journal"
	"onekit/schema"
)

// NoTrackingNumber is the verdict on a kit that has shipped before Tasso knows its number.
const NoTrackingNumber = NotYet("Tasso's tracking number")

// Parcel is how things stand now with the Tasso order that a notification is about.
type Parcel struct {
	OrderName string
	// Latest is the event that describes it now: journal.KitOrdered, KitShipped and so on.
	Latest string
	// Gone is set once it is cancelled, lost, returned or replaced.
	Gone bool
	// AtHome is set while the subscriber has it.
	AtHome bool

	TrackingNumber, Carrier, TrackingURL string
}

// FindParcel looks up the parcel of a notification about a kit.
type FindParcel func(schema.Reader, journal.Notification) (Parcel, error)

// AwaitsNumber reports whether the parcel is on its way, with a tracking number still to come.
func (p Parcel) AwaitsNumber() bool {
	return p.Latest == journal.KitShipped && p.TrackingNumber == "" && !p.Gone
}
