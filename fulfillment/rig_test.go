package fulfillment_test

import (
	"os"
	"time"

	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/tasso/tassosim"
)

// loseReply lets Tasso take the next order, and breaks the connection before it answers.
func loseReply(r *rigtest.Rig) {
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Reset: true})
}

// loseRequest breaks the connection of the next order before Tasso has taken it.
func loseRequest(r *rigtest.Rig) {
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Reset: true})
}

// finishKits gives every order at Tasso its final status, and polls.
func finishKits(r *rigtest.Rig) {
	r.T.Helper()
	for _, order := range r.Tasso.Orders() {
		if order.Status != "resultsReady" {
			r.Tasso.SetStatus(order.ID, "resultsReady")
		}
	}
	r.Run(server.Poll)
}

// sellOtherKits sells to other subscribers, so that a listing has later orders to show.
func sellOtherKits(r *rigtest.Rig, sales int, gap time.Duration) {
	r.T.Helper()
	for range sales {
		r.Live(1, gap)
		r.SellFirstKit()
	}
}

// addPatient enters the customer at Tasso, as another system would have.
func addPatient(r *rigtest.Rig, customer shopsim.Customer) string {
	return r.Tasso.AddPatient(tassosim.Patient{SubjectID: rigtest.SubjectID(customer)})
}

// copyFile takes a plain copy of the database, and returns a function that restores it.
func copyFile(r *rigtest.Rig) (restore func()) {
	r.T.Helper()
	r.Stop()
	old, err := os.ReadFile(r.Config.DB)
	r.Must(err)
	r.Start()
	return func() {
		r.Stop()
		r.Must(os.WriteFile(r.Config.DB, old, 0o600))
		r.Start()
	}
}
