package tassosim

import (
	"slices"
	"time"
)

// settings are how the project is set up, and the choices where Tasso's behaviour is not known.
type settings struct {
	configurations []string
	attributes     []string
	required       []string
	unverifiable   []string
	diagnostic     bool
	uniqueSubjects bool
	bareListItems  bool
	listLag        time.Duration
	listRefusal    int
	expiredStatus  int
}

func (s *Sim) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// SetConfigurations sets the kinds of kit that may be ordered.
func (s *Sim) SetConfigurations(ids ...string) {
	s.set(func() { s.configurations = slices.Clone(ids) })
}

// SetAttributes sets the names of the custom attributes that an order may carry.
func (s *Sim) SetAttributes(names ...string) { s.set(func() { s.attributes = slices.Clone(names) }) }

// SetRequiredFields sets what a new patient needs besides a name and an
// address, out of dateOfBirth, assignedSex, email and phoneNumber.
func (s *Sim) SetRequiredFields(fields ...string) {
	s.set(func() { s.required = slices.Clone(fields) })
}

// SetUnverifiable sets the first lines of the addresses that are refused.
func (s *Sim) SetUnverifiable(lines ...string) {
	s.set(func() { s.unverifiable = slices.Clone(lines) })
}

// SetDiagnostic makes this a diagnostic project, whose orders need a provider.
func (s *Sim) SetDiagnostic(on bool) { s.set(func() { s.diagnostic = on }) }

// SetUniqueSubjects answers 409 to a second patient with the same subjectId.
func (s *Sim) SetUniqueSubjects(on bool) { s.set(func() { s.uniqueSubjects = on }) }

// SetBareListItems leaves customAttributes out of the listing of orders.
func (s *Sim) SetBareListItems(on bool) { s.set(func() { s.bareListItems = on }) }

// SetListLag keeps each order placed from now on out of the listing for a
// while. It can be fetched by id at once. See also [Sim.SetListedAt].
func (s *Sim) SetListLag(lag time.Duration) { s.set(func() { s.listLag = lag }) }

// RefuseListing answers the listing of orders with status; 0 ends that.
func (s *Sim) RefuseListing(status int) { s.set(func() { s.listRefusal = status }) }

// SetExpiredStatus sets the answer to a token that is not valid, which starts as 401.
func (s *Sim) SetExpiredStatus(status int) { s.set(func() { s.expiredStatus = status }) }
