package fulfillment_test

import (
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server"
	"onekit/tasso/tassosim"
)

func TestSendThatOrderedNothingIsTriedAgain(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests} {
		r.Tasso.Intercept(func(call remotesim.Call) (fault remotesim.Fault) {
			if call.Op == tassosim.OpPlaceOrder {
				fault.Status = status
			}
			return fault
		})
		r.WantKit(r.SellFirstKit(), fulfillment.Waiting, fulfillment.TassoUnavailable)
		r.Tasso.Intercept(nil)
		r.Wait(time.Minute)
		r.WantAllShippedOnce()
	}
	r.WantProblems()
}

func TestRefusedSendIsHeldWithTassosMessage(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity} {
		r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: status, Body: `{"message":"out of lancets"}`})
		sale := r.SellFirstKit()
		r.Live(1, time.Hour)
		if kit := r.WantKit(sale, fulfillment.Held, fulfillment.TassoRefused); !strings.Contains(kit.Why, "out of lancets") {
			t.Errorf("after %d the kit says %q", status, kit.Why)
		}
	}
	r.WantOrders(0)
	r.WantProblems(journal.TassoRefused, journal.TassoRefused, journal.TassoRefused, journal.TassoRefused)
}

func TestUnconfirmedSendIsFoundAndNotRepeated(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]remotesim.Fault{
		"timeout": {Hang: make(chan struct{})}, "reset": {Reset: true}, "redirect": {Redirect: "/orders"},
		"408": {Status: http.StatusRequestTimeout}, "500": {Status: http.StatusInternalServerError}, "503": {Status: http.StatusServiceUnavailable},
		"200 that is not JSON": {Body: "<html>"}, "200 with no id": {Body: "{}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t, func(c *server.Config) {
				if fault.Hang != nil {
					c.Vendors.Tasso.Timeout = 2 * time.Second
				}
			})
			fault.After = true
			r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, fault)
			r.WantKit(r.SellFirstKit(), fulfillment.Unconfirmed, fulfillment.ReplyLost)
			r.Wait(time.Minute)
			r.WantAllShippedOnce()
			r.WantCount("sends", r.Tasso.Calls(tassosim.OpPlaceOrder), 1)
			r.WantProblems()
		})
	}
}

func TestAnswerThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	for name, restart := range map[string]bool{"is written later": false, "is found after a restart": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewCaughtUp(t)
			sale := r.Checkout(r.NewSubscriber(), shopsim.Performance)
			allowWrites := r.RefuseWrites("UPDATE ON sends")
			r.Post(sale.Webhooks...)
			if r.Server.Drain(t.Context()) == nil {
				t.Fatal("the write did not fail")
			}
			r.WantKit(sale, fulfillment.Sending, "")
			_, line, _ := strings.Cut(r.Log.String(), "CRITICAL")
			if line, _, _ = strings.Cut(line, "\n"); !strings.Contains(line, rigtest.Ref(sale)) || !strings.Contains(line, r.WantOrders(1)[0].ID) {
				t.Errorf("the CRITICAL line lacks an id: %q", line)
			}
			if allowWrites(); restart {
				r.Restart()
			}
			r.Drain()
			r.WantAllShippedOnce()
		})
	}
}

func TestAnswerIsKeptWhenItsKitCannotBeWritten(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	allowWrites := r.RefuseWrites("UPDATE ON kits WHEN new.state = 'ordered'")
	r.WantKit(r.SellFirstKit(), fulfillment.Sending, "")
	r.WantProblems(journal.OrderFailing)
	allowWrites()
	r.Restart()
	r.Wait(5 * time.Minute)
	r.WantAllShippedOnce()
	r.WantProblems()
}

func TestNothingIsSentAfterAnUnconfirmedSendUntilAListingSucceeds(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	loseReply(r)
	r.Tasso.FailNext(tassosim.OpListOrders, 2, remotesim.Fault{Status: http.StatusInternalServerError})
	r.SellFirstKit()
	r.SellFirstKit()
	for range 2 {
		r.Wait(time.Minute)
		r.WantOrders(1)
	}
	r.Wait(time.Minute)
	r.WantAllShippedOnce()
}

func TestBackoffGrowsWhileSendsFail(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 100, remotesim.Fault{Status: http.StatusInternalServerError})
	for range 12 {
		r.SellFirstKit()
	}
	for range 40 {
		r.Wait(time.Second)
	}
	// The gaps are about 2, 4, 8, 16 and 32 seconds.
	if sends := r.Tasso.Calls(tassosim.OpPlaceOrder); sends < 4 || sends > 6 {
		t.Errorf("%d sends in 52 seconds, want about 5", sends)
	}
}

// tassoOnOwnPort serves Tasso on a port of its own, and returns a switch that makes that port refuse connections.
func tassoOnOwnPort(r *rigtest.Rig) (setDown func(bool)) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.Must(err)
	address := listener.Addr().String()
	// An open connection keeps the port from being given to anyone else meanwhile.
	near, err := net.Dial("tcp", address)
	r.Must(err)
	far, err := listener.Accept()
	r.Must(err)
	r.T.Cleanup(func() { _, _, _ = near.Close(), far.Close(), listener.Close() })
	serve := func(listener net.Listener) {
		front := &http.Server{Handler: r.Tasso}
		front.SetKeepAlivesEnabled(false)
		_ = front.Serve(listener)
	}
	go serve(listener)
	r.Config.Vendors.Tasso.URL = "http://" + address
	return func(down bool) {
		if down {
			r.Must(listener.Close())
			return
		}
		listener, err = net.Listen("tcp", address)
		r.Must(err)
		go serve(listener)
	}
}

func TestTwoDayOutageIsOneProblemAndLosesNoKit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ refuse, newcomerFirst bool }{
		"503, a renewal first": {false, false}, "503, a newcomer first": {false, true},
		"refused, a renewal first": {true, false}, "refused, a newcomer first": {true, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.NewStopped(t)
			setDown := r.Tasso.SetDown
			if c.refuse {
				setDown = tassoOnOwnPort(r)
			}
			r.Start()
			returning := []shopsim.Sale{r.SellFirstKit(), r.SellFirstKit(), r.SellFirstKit()}
			finishKits(r)

			setDown(true)
			for _, earlier := range returning {
				if c.newcomerFirst {
					r.SellFirstKit()
				}
				r.Sell(r.Renew(earlier.SubscriptionID))
				r.SellFirstKit()
				r.Live(4, 5*time.Minute)
				r.Live(4, 4*time.Hour)
				r.WantProblems(journal.VendorDown)
			}
			r.WantOrders(len(returning))

			setDown(false)
			r.Live(3, 5*time.Minute)
			if !c.refuse && !c.newcomerFirst { // the outage began with a send, and a 503 does not say that it failed
				r.Live(1, r.Config.Settle)
				r.WantProblems(journal.Unconfirmed)
				resend(r, rigtest.Ref(r.Sales()[len(returning)]))
			}
			r.WantProblems()
			r.WantAllShippedOnce()
			r.WantCount("patients", len(r.Tasso.Patients()), len(r.Sales())-len(returning))
		})
	}
}
