package binarytest

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"onekit/internal/inbox"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/schema"
	"onekit/tasso/tassosim"
)

var kills = flag.Int("kills", 4, "how many times to kill the service under load")

func TestAKillBetweenTassosAcceptanceAndOurWriteEndsWithOneKitLinked(t *testing.T) {
	t.Parallel()
	s := newSite(t).serve()
	accepted := make(chan struct{})
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Reached: func() { close(accepted) }, Hang: t.Context().Done()})
	sale := s.Checkout(s.newSubscriber(), shopsim.Performance)
	s.post(sale.Webhooks...)
	<-accepted
	_ = s.end(syscall.SIGKILL)

	s = s.serve()
	s.post(sale.Webhooks...)
	s.await("the kit to be linked", func() bool { return s.kit(sale).State == "ordered" })
	if orders := s.Tasso.Orders(); len(orders) != 1 || s.kit(sale).TassoOrderID != orders[0].ID {
		t.Errorf("the kit is %+v, and Tasso has %+v", s.kit(sale), orders)
	}
	s.run("audit")
}

// killMidway posts from eight senders and kills the service when one of the
// webhooks, picked at random, has been answered. It returns them by their fate.
func (s *service) killMidway(webhooks []shopsim.Webhook) (acknowledged, unanswered []shopsim.Webhook) {
	queue, fatal := make(chan shopsim.Webhook, len(webhooks)), 1+rand.IntN(len(webhooks))
	for _, webhook := range webhooks {
		queue <- webhook
	}
	close(queue)
	var mu sync.Mutex
	var senders sync.WaitGroup
	for range 8 {
		senders.Go(func() {
			for webhook := range queue {
				status, _ := webhook.Post(s.t.Context(), s.url)
				mu.Lock()
				if status != http.StatusOK {
					unanswered = append(unanswered, webhook)
				} else if acknowledged = append(acknowledged, webhook); len(acknowledged) == fatal {
					_ = s.process.Process.Kill()
				}
				mu.Unlock()
			}
		})
	}
	senders.Wait()
	_ = s.end(syscall.SIGKILL)
	return acknowledged, unanswered
}

// killAtAnOrder kills the service while Tasso has its next order in hand, before or after taking it.
func (s *service) killAtAnOrder(webhooks []shopsim.Webhook) (acknowledged, unanswered []shopsim.Webhook) {
	s.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: rand.IntN(2) == 0, Reset: true, Reached: func() { _ = s.process.Process.Kill() }})
	for _, webhook := range webhooks {
		if status, _ := webhook.Post(s.t.Context(), s.url); status == http.StatusOK {
			acknowledged = append(acknowledged, webhook)
		} else {
			unanswered = append(unanswered, webhook)
		}
	}
	<-s.silent
	_ = s.process.Wait()
	return acknowledged, unanswered
}

func (s *site) wantStored(webhooks []shopsim.Webhook) {
	s.t.Helper()
	db, err := schema.Open(s.t.Context(), filepath.Join(s.dir, "onekit.db"), schema.Options{})
	s.must(err)
	defer db.Close()
	r, stored := db.Read(s.t.Context()), make(map[string]bool)
	ids, err := schema.Column[int64](r, "SELECT id FROM deliveries WHERE topic <> 'sweep' AND topic <> 'lookup'")
	for _, id := range ids {
		delivery, err := inbox.GetDelivery(r, id)
		s.must(err)
		body, err := delivery.Body()
		s.must(err)
		stored[string(body)] = true
	}
	for _, webhook := range webhooks {
		if !stored[string(webhook.Body)] {
			err = errors.Join(err, fmt.Errorf("%s was answered 200 and is not in the file", webhook.Topic()))
		}
	}
	s.must(err)
}

// resendIfUnlisted does what an operator would: it resends a kit whose problem says that Tasso's listing lacks it.
func (s *service) resendIfUnlisted(sale shopsim.Sale) bool {
	s.t.Helper()
	var open struct {
		Problems []struct{ Subject, Cause string }
	}
	s.call(http.MethodGet, "/api/problems?kind=unconfirmed", "", &open)
	for _, problem := range open.Problems {
		if problem.Subject == "order:"+rigtest.Ref(sale) && strings.Contains(problem.Cause, "has no order that could be it") {
			s.run("kits", "resend", rigtest.Ref(sale), "--yes")
			return true
		}
	}
	return false
}

func TestKillsUnderLoadLoseNothingAndDoubleNothing(t *testing.T) {
	t.Parallel()
	site := newSite(t, "TASSO_SETTLE=500ms")
	var acknowledged, waiting []shopsim.Webhook
	for round := range *kills {
		s := site.serve()
		for range 10 {
			waiting = append(waiting, s.Checkout(s.newSubscriber(), shopsim.Performance).Webhooks...)
		}
		kill := s.killMidway
		if round%4 == 3 {
			kill = s.killAtAnOrder
		}
		var answered []shopsim.Webhook
		answered, waiting = kill(waiting)
		acknowledged = append(acknowledged, answered...)
	}
	site.wantStored(acknowledged) // no sender repeats one of these, so a loss would last

	s := site.serve()
	s.post(waiting...)
	var resent int
	for _, sale := range s.Sales() {
		s.await(fmt.Sprint("the kit of order ", sale.OrderID), func() bool {
			if s.resendIfUnlisted(sale) {
				resent++
			}
			return s.kit(sale).State == "ordered"
		})
	}

	sales, orders := s.Sales(), s.Tasso.Orders()
	if len(orders) != len(sales) {
		t.Errorf("Tasso has %d orders for %d sales", len(orders), len(sales))
	}
	for _, sale := range sales {
		if order := s.Tasso.Order(s.kit(sale).TassoOrderID); order.SubjectID != fmt.Sprint("shopify-", sale.Customer.ID) {
			t.Errorf("order %d is linked to %+v", sale.OrderID, order)
		}
		s.await("a rotation to move one panel", func() bool {
			subscription, _ := s.Recharge.Subscription(sale.SubscriptionID)
			return subscription.Variant == shopsim.PanelProduct(shopsim.Longevity, sale.Customer.Sex).Variant
		})
	}
	s.run("audit")
	t.Logf("%d kills, %d webhooks acknowledged before one, %d sales, %d kits, %d resent by the operator", *kills, len(acknowledged), len(sales), len(orders), resent)
}
