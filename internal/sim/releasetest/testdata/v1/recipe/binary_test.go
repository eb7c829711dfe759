package recipe

import (
	"bytes"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os/exec"
	"time"

	"onekit/fulfillment"
	"onekit/internal/remote/remotesim"
	"onekit/internal/rig"
	"onekit/internal/rig/rigtest"
	"onekit/internal/shopsim"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

func (s *story) released(env map[string]string, args ...any) *exec.Cmd {
	command := exec.CommandContext(s.T.Context(), *binary, words(args)...)
	command.Dir = s.dir
	for name, value := range env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command
}

// run runs a command of the released binary, which must succeed.
func (s *story) run(args ...any) []byte {
	s.T.Helper()
	var stdout, stderr bytes.Buffer
	command := s.released(s.env, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		s.T.Fatalf("%v: %v\n%s%s", args, err, &stdout, &stderr)
	}
	return stdout.Bytes()
}

// serve starts the released binary and points the rig's requests at it.
func (s *story) serve() (kill func()) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	address, notify := free.Addr().String(), s.Config.Notify
	s.Must(free.Close())
	env := map[string]string{
		"ONEKIT_LISTEN": address, "ONEKIT_ADMIN_LISTEN": address, "ONEKIT_ADMIN_TOKEN": rig.AdminToken, "ONEKIT_BACKUP_EVERY": "0",
		"ONEKIT_START_AT": s.Config.StartAt.Format(time.RFC3339), "ONEKIT_RETRY_BASE": "10m", "TASSO_RATE": "1000", "TASSO_TIMEOUT": "5m",
		"ONEKIT_ALERT_URL": notify.AlertURL, "ONEKIT_EVENTS_URL": notify.EventsURL, "ONEKIT_EVENTS_SECRET": notify.EventsSecret,
		"ONEKIT_SMTP_URL": notify.SMTPURL, "ONEKIT_EMAIL_FROM": notify.EmailFrom, "ONEKIT_ALERT_EMAIL": notify.AlertEmail, "ONEKIT_EMAIL_CUSTOMERS": "true",
	}
	maps.Copy(env, s.env)
	service := s.released(env, "serve")
	service.Stderr = s.Log
	s.Must(service.Start())
	s.URL = "http://" + address
	s.await("the service", func() bool {
		response, err := http.Get(s.URL + "/healthz")
		return err == nil && response.Body.Close() == nil
	})
	// Payment times are whole seconds, and must fall after this start and its first sweep.
	time.Sleep(2 * time.Second)
	return func() {
		s.Must(service.Process.Kill())
		_ = service.Wait()
	}
}

func (s *story) await(what string, done func() bool) {
	s.T.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.T.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *story) awaitKit(sale shopsim.Sale, state fulfillment.State, reason fulfillment.Reason) {
	s.T.Helper()
	s.await(fmt.Sprint("a kit that is ", state, " ", reason), func() bool {
		if status, _ := s.Request(http.MethodGet, "/api/orders/"+rigtest.Ref(sale), ""); status != http.StatusOK {
			return false
		}
		kit := rigtest.API[admin.KitDetail](s.Rig, http.MethodGet, "/api/orders/"+rigtest.Ref(sale), "")
		return kit.State == state && kit.Reason == reason
	})
}

// hangSend sells a kit that Tasso takes, lists ten minutes late, and never answers for.
func (s *story) hangSend(name, about string) shopsim.Sale {
	s.Tasso.SetListLag(10 * time.Minute)
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Hang: make(chan struct{})})
	sale := s.name(name, about, s.checkout())
	s.Post(sale.Webhooks...)
	s.await("the send", func() bool { return len(s.Shipped(sale.Customer)) == 1 })
	s.cases[name].Candidate = s.Shipped(sale.Customer)[0].ID
	return sale
}

func (s *story) killMidSend() {
	kill := s.serve()
	interrupted := s.hangSend("interrupted", "The binary was killed in mid-send and started again; Tasso has the order")
	early := s.name("awaiting_listing", "Paid before the last start", s.checkout())
	s.due("awaiting_listing", early)
	kill()

	kill = s.serve()
	defer kill()
	s.awaitKit(interrupted, fulfillment.Unconfirmed, fulfillment.Interrupted)
	s.Post(early.Webhooks...)
	s.awaitKit(early, fulfillment.Waiting, fulfillment.AwaitingListing)

	s.hangSend("sending", "The binary was killed in mid-send; Tasso has the order")

	plain := s.name("waiting", "Ready to send, behind the send that hung", s.checkout())
	s.due("waiting", plain)
	s.Post(plain.Webhooks...)
	s.awaitKit(plain, fulfillment.Waiting, "")

	uncharged := s.name("awaiting_charge", "Its order came, and its charge's webhook did not", s.checkout())
	s.due("awaiting_charge", uncharged)
	s.Post(uncharged.Webhooks[0])
	s.awaitKit(uncharged, fulfillment.Waiting, fulfillment.AwaitingCharge)

	joy := s.name("awaiting_order", "Joy reported it paid with no lines, and Shopify's webhook did not come", s.Buy(s.NewSubscriber(), shopsim.OneOffKit()))
	s.due("awaiting_order", joy)
	order, _ := s.Shopify.Order(joy.OrderID)
	order.Lines = nil
	s.Post(s.SignJoy("orders/paid", order.JoyBody("orders/paid", "7002", 1)))
	s.awaitKit(joy, fulfillment.Waiting, fulfillment.AwaitingOrder)
}

// takeInWithoutWorking leaves deliveries that were never dispatched. The binary dispatches
// too quickly to be killed in between, so this opens the server package and runs no worker.
func (s *story) takeInWithoutWorking() {
	s.Config.Backups.Every = 0
	s.Start()
	defer s.Stop()
	sale := s.name("pending_deliveries", "Its webhooks were answered 200, and not yet dispatched", s.checkout())
	s.due("pending_deliveries", sale)
	s.Post(sale.Webhooks...)

	unsigned := s.SignJoy("orders/paid", []byte("{}"))
	unsigned.Body = []byte(`{"id": 1}`)
	for range 10 {
		_, err := unsigned.Post(s.T.Context(), s.URL)
		s.Must(err)
	}
}
