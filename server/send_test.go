package server_test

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
	s := newScenario(t)
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests} {
		s.Tasso.Intercept(func(call remotesim.Call) (fault remotesim.Fault) {
			if call.Op == tassosim.OpPlaceOrder {
				fault.Status = status
			}
			return fault
		})
		s.wantKit(s.checkout(), fulfillment.Waiting, fulfillment.TassoUnavailable)
		s.Tasso.Intercept(nil)
		s.Wait(time.Minute)
		s.wantAllShippedOnce()
	}
	s.WantProblems()
}

func TestRefusedSendIsHeldWithTassosWords(t *testing.T) {
	s := newScenario(t)
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity} {
		s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: status, Body: `{"message":"out of lancets"}`})
		sale := s.checkout()
		s.Live(1, time.Hour)
		if kit := s.wantKit(sale, fulfillment.Held, fulfillment.TassoRefused); !strings.Contains(kit.Why, "out of lancets") {
			t.Errorf("after %d the kit says %q", status, kit.Why)
		}
	}
	s.WantOrders(0)
	s.WantProblems(journal.TassoRefused, journal.TassoRefused, journal.TassoRefused, journal.TassoRefused)
}

func TestSendInDoubtIsFoundAndNotRepeated(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]remotesim.Fault{
		"timeout": {Hang: make(chan struct{})}, "reset": {Reset: true}, "redirect": {Redirect: "/orders"},
		"408": {Status: http.StatusRequestTimeout}, "500": {Status: http.StatusInternalServerError}, "503": {Status: http.StatusServiceUnavailable},
		"200 that is not JSON": {Body: "<html>"}, "200 with no id": {Body: "{}"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, func(c *server.Config) {
				if fault.Hang != nil {
					c.Vendors.Tasso.Timeout = 2 * time.Second
				}
			})
			fault.After = true
			s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, fault)
			s.wantKit(s.checkout(), fulfillment.Unconfirmed, fulfillment.ReplyLost)
			s.Wait(time.Minute)
			s.wantAllShippedOnce()
			s.wantCount("sends", s.Tasso.Calls(tassosim.OpPlaceOrder), 1)
			s.WantProblems()
		})
	}
}

func TestAnswerThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	for name, restart := range map[string]bool{"is written later": false, "is found after a restart": true} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			sale := s.Checkout(s.NewSubscriber(), shopsim.Performance)
			mend := s.refuseWrites("UPDATE ON kits WHEN new.state = 'ordered'")
			s.Post(sale.Webhooks...)
			if s.Server.Drain(t.Context()) == nil {
				t.Fatal("the write did not fail")
			}
			s.wantKit(sale, fulfillment.Sending, "")
			_, line, _ := strings.Cut(s.Log.String(), "CRITICAL")
			if line, _, _ = strings.Cut(line, "\n"); !strings.Contains(line, rigtest.Ref(sale)) || !strings.Contains(line, s.WantOrders(1)[0].ID) {
				t.Errorf("the CRITICAL line lacks an id: %q", line)
			}
			if mend(); restart {
				s.Restart()
			}
			s.Drain()
			s.wantAllShippedOnce()
		})
	}
}

func TestNothingFollowsADoubtUntilTassoCanBeRead(t *testing.T) {
	s := newScenario(t)
	s.loseReply()
	s.Tasso.FailNext(tassosim.OpListOrders, 2, remotesim.Fault{Status: http.StatusInternalServerError})
	s.checkout()
	s.checkout()
	for range 2 {
		s.Wait(time.Minute)
		s.WantOrders(1)
	}
	s.Wait(time.Minute)
	s.wantAllShippedOnce()
}

func TestGapGrowsWhileSendsFail(t *testing.T) {
	s := newScenario(t)
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 100, remotesim.Fault{Status: http.StatusInternalServerError})
	for range 12 {
		s.checkout()
	}
	for range 40 {
		s.Wait(time.Second)
	}
	// The gaps are about 2, 4, 8, 16 and 32 seconds.
	if sends := s.Tasso.Calls(tassosim.OpPlaceOrder); sends < 4 || sends > 6 {
		t.Errorf("%d sends in 52 seconds, want about 5", sends)
	}
}

// tassoBehindADoor serves Tasso on a port of its own, and returns a switch that makes that port refuse connections.
func tassoBehindADoor(r *rigtest.Rig) (setDown func(bool)) {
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
		door := &http.Server{Handler: r.Tasso}
		door.SetKeepAlivesEnabled(false)
		_ = door.Serve(listener)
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
			s := scenario{rigtest.NewStopped(t)}
			setDown := s.Tasso.SetDown
			if c.refuse {
				setDown = tassoBehindADoor(s.Rig)
			}
			s.Start()
			returning := []shopsim.Sale{s.checkout(), s.checkout(), s.checkout()}
			s.finishKits()

			setDown(true)
			for _, earlier := range returning {
				if c.newcomerFirst {
					s.checkout()
				}
				s.Sell(s.Renew(earlier.SubscriptionID))
				s.checkout()
				s.Live(4, 5*time.Minute)
				s.Live(4, 4*time.Hour)
				s.WantProblems(journal.VendorDown)
			}
			s.WantOrders(len(returning))

			setDown(false)
			s.Live(3, 5*time.Minute)
			s.WantProblems()
			s.wantAllShippedOnce()
			s.wantCount("patients", len(s.Tasso.Patients()), len(s.Sales())-len(returning))
		})
	}
}
