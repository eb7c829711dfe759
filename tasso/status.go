package tasso

// Status is how far an order has come.
type Status string

// The statuses of an order that goes well, in order.
const (
	Accepted           Status = "ACCEPTED"
	PendingFulfillment Status = "PENDING_FULFILLMENT"
	InTransitToPatient Status = "IN_TRANSIT_TO_PATIENT"
	AtPatient          Status = "AT_PATIENT"
	InTransitToLab     Status = "IN_TRANSIT_TO_LAB"
	AtLab              Status = "AT_LAB"
	ResultsReady       Status = "RESULTS_READY"
)

// The statuses of an order in trouble.
const (
	Delayed   Status = "DELAYED"
	Problem   Status = "PROBLEM"
	Cancelled Status = "CANCELLED"
	Rejected  Status = "REJECTED"
	Returned  Status = "RETURNED"
	Failed    Status = "FAILED"
)

// Dead reports whether the order will bring no sample to the lab.
func (s Status) Dead() bool { return s == Cancelled || s == Rejected || s == Returned || s == Failed }

// Troubled reports whether the status needs a person.
func (s Status) Troubled() bool { return s.Dead() || s == Delayed || s == Problem }

// Statuses lists them all, in the order of a kit's life.
func Statuses() []Status {
	return []Status{
		Accepted, PendingFulfillment, InTransitToPatient, AtPatient, InTransitToLab, AtLab, ResultsReady,
		Delayed, Problem, Cancelled, Rejected, Returned, Failed,
	}
}

// ParseStatus reads a status in Tasso's spelling or ours. Tasso may add statuses,
// so an unknown one is Problem, so that a person looks at it.
func ParseStatus(raw string) (s Status, known bool) {
	key := matchKey(raw)
	switch key {
	case "READYTOSHIP", "INLOGISTICS", "AWAITINGSHIPMENT":
		return PendingFulfillment, true
	}
	for _, status := range Statuses() {
		if key == matchKey(string(status)) {
			return status, true
		}
	}
	return Problem, false
}
