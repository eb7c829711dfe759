package tassosim

import (
	"fmt"
	"slices"
	"time"
)

const accepted = "accepted"

// Order is one kit in the ledger.
type Order struct {
	ID            string
	PatientID     string
	SubjectID     string // the patient's
	Configuration string
	Attributes    []Attribute
	Reference     string // the value of the first attribute
	ProviderNPI   string
	// Foreign marks an order that did not come through the API.
	Foreign bool

	Status         string // in Tasso's spelling
	CreatedAt      time.Time
	ChangedAt      time.Time // of the status
	ListedAt       time.Time // the listing lacks the order until then
	TrackingNumber string
	Replaces       string
	ReplacedBy     string

	// OrderedFor is the patient as they were when the order was placed.
	OrderedFor Patient
	// OrderedTo is the patient's address when the order was placed. The kit goes
	// to ShippedTo, their address when the order left "accepted".
	OrderedTo, ShippedTo Address
}

// Attribute is a custom attribute of an order.
type Attribute struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type order struct {
	Order
	lastChange int // position in Sim.changes
}

// change is an entry in a log that is sorted by time, so that a listing can
// start in the middle. An order is listed at its last change only.
type change struct {
	at    time.Time
	order *order
}

// Orders returns every order, oldest first.
func (s *Sim) Orders() []Order { return s.OrdersAfter(0) }

// OrdersAfter returns all but the first n orders, for a caller that has seen those.
func (s *Sim) OrdersAfter(n int) []Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	var orders []Order
	for _, o := range s.orders[min(n, len(s.orders)):] {
		orders = append(orders, o.snapshot())
	}
	return orders
}

// Order returns one order.
func (s *Sim) Order(id string) Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	return mustFind(s.orderByID, id).snapshot()
}

// AddOrder places a foreign order unchecked, as another system would, and returns its id.
func (s *Sim) AddOrder(patientID, configuration string, attributes ...Attribute) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addOrder(Order{PatientID: patientID, Configuration: configuration, Attributes: slices.Clone(attributes), Foreign: true}).ID
}

// Replace orders a kit again as staff do in Tasso's portal, and returns the new id.
func (s *Sim) Replace(orderID string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := mustFind(s.orderByID, orderID)
	return s.addOrder(Order{PatientID: old.PatientID, Configuration: old.Configuration, Replaces: old.ID, Foreign: true}).ID
}

// SetStatus moves an order to any status. One that has shipped gets a tracking number.
func (s *Sim) SetStatus(orderID, raw string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := mustFind(s.orderByID, orderID)
	if o.Status == accepted && !slices.Contains([]string{accepted, "cancelled", "rejected"}, raw) {
		o.ShippedTo = s.patientByID[o.PatientID].Address
	}
	if slices.Contains([]string{"inTransitToPatient", "atPatient", "inTransitToLab", "atLab", "resultsReady", "returned"}, raw) {
		o.TrackingNumber = "9400100000000000" + o.ID[len("order-"):]
	}
	o.Status, o.ChangedAt = raw, s.now()
	s.logChange(o)
}

// SetTrackingNumber changes an order's number and not its status. The empty one takes it away.
func (s *Sim) SetTrackingNumber(orderID, number string) {
	s.set(func() {
		o := mustFind(s.orderByID, orderID)
		o.TrackingNumber = number
		s.logChange(o)
	})
}

// SetListedAt keeps one order out of the listing until a time.
func (s *Sim) SetListedAt(orderID string, at time.Time) {
	s.set(func() { mustFind(s.orderByID, orderID).ListedAt = at })
}

func (s *Sim) addOrder(entry Order) *order {
	patient, now := mustFind(s.patientByID, entry.PatientID), s.now()
	o := &order{Order: entry}
	o.ID = fmt.Sprintf("order-%06d", len(s.orders)+1)
	o.SubjectID, o.OrderedFor, o.OrderedTo = patient.SubjectID, *patient, patient.Address
	o.Status, o.CreatedAt, o.ChangedAt, o.ListedAt = accepted, now, now, now.Add(s.listLag)
	if len(o.Attributes) > 0 {
		o.Reference = o.Attributes[0].Value
	}
	s.orders = append(s.orders, o)
	s.orderByID[o.ID] = o
	s.logChange(o)
	if old := s.orderByID[o.Replaces]; old != nil {
		old.ReplacedBy = o.ID
		s.logChange(old)
	}
	return o
}

func (s *Sim) logChange(o *order) {
	at := s.now()
	if n := len(s.changes); n > 0 && at.Before(s.changes[n-1].at) {
		at = s.changes[n-1].at // the log stays sorted if the clock steps back
	}
	o.lastChange = len(s.changes)
	s.changes = append(s.changes, change{at: at, order: o})
}

func (o *order) snapshot() Order {
	entry := o.Order
	entry.Attributes = slices.Clone(entry.Attributes)
	return entry
}
