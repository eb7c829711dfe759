package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/recharge/rechargesim"
	"onekit/server"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

// waitLimit is how long the story waits for any one step before it fails.
const waitLimit = 30 * time.Second

// Run plays a short story, and returns an error if a promise broke.
func Run(ctx context.Context, out io.Writer) error {
	shortIntervals := func(config *server.Config) {
		config.RetryBase, config.PollEvery = 50*time.Millisecond, 250*time.Millisecond
	}
	return withSetup(ctx, time.Now, shortIntervals, func(s *setup) error {
		if err := s.whileServing(ctx, (&story{setup: s, out: out}).run); err != nil {
			return err
		}
		// Counted once the service has stopped, so that no call is still in flight.
		return checkLedgers(s.shop, out)
	})
}

// story follows one subscriber, and then a couple. It prints only what it has read back from onekit or from a simulator.
type story struct {
	*setup
	out          io.Writer
	customer     shopsim.Customer
	subscription int64
}

func (s *story) printf(format string, args ...any) { fmt.Fprintf(s.out, "   "+format+"\n", args...) }

func (s *story) run(ctx context.Context) error {
	s.customer = s.shop.NewCustomer()
	fmt.Fprintf(s.out, "onekit is serving on %s, between simulators of Shopify, Recharge and Tasso.\n", s.url)
	for i, scene := range []struct {
		title string
		run   func(context.Context) error
	}{
		{s.customer.FirstName + " subscribes, and pays for her first blood test", s.checkout},
		{"She renews three times, and goes round the panels", s.renewals},
		{"She adds a vitamin D test and a water bottle to a renewal", s.addOn},
		{"Her next renewal's webhooks each arrive ten times at once", s.duplicateWebhooks},
		{"Tasso takes an order, and its reply is lost", s.lostReply},
		{"Recharge fails just as her subscription should change panel", s.failedSwap},
		{"She gives a friend a subscription", s.gift},
		{"A couple subscribe on one account, and renew", s.couple},
	} {
		fmt.Fprintf(s.out, "\n%d. %s\n", i+1, scene.title)
		if err := scene.run(ctx); err != nil {
			return fmt.Errorf("scene %d: %w", i+1, err)
		}
	}
	audit, err := s.admin.Audit(ctx)
	if err == nil && !audit.Passed {
		err = fmt.Errorf("the database failed its audit: %v", audit.Findings)
	}
	return err
}

func (s *story) checkout(ctx context.Context) error {
	if err := s.enrol(ctx, s.customer); err != nil {
		return err
	}
	sale := s.shop.Checkout(s.customer, shopsim.Panels()[0])
	s.subscription = sale.SubscriptionID
	return s.sell(ctx, sale)
}

func (s *story) renewals(ctx context.Context) error {
	for range shopsim.Panels() {
		if err := s.sell(ctx, s.shop.Renew(s.subscription)); err != nil {
			return err
		}
	}
	return nil
}

func (s *story) addOn(ctx context.Context) error {
	sale := s.shop.Renew(s.subscription, shopsim.WithItem(shopsim.OneOffKit()), shopsim.WithItem(shopsim.NonKit()))
	if err := s.sell(ctx, sale); err != nil {
		return err
	}
	kit, err := s.awaitKit(ctx, fulfillment.Ref{OrderID: sale.OrderID, Number: 2}, fulfillment.Ordered)
	if err == nil {
		s.printf("Its %s is a kit of its own: Tasso has %s. The bottle is marked as no kit.", kit.Title, kit.TassoOrderID)
	}
	return err
}

func (s *story) duplicateWebhooks(ctx context.Context) error {
	const copies = 10
	sale := s.shop.Renew(s.subscription)
	var senders errgroup.Group
	for _, webhook := range slices.Repeat(sale.Webhooks, copies) {
		senders.Go(func() error { return s.post(ctx, s.shop.Repeat(webhook)) })
	}
	if err := senders.Wait(); err != nil {
		return err
	}
	s.printf("All %d deliveries were answered 200.", copies*len(sale.Webhooks))
	return s.awaitKitAndSwap(ctx, sale)
}

func (s *story) lostReply(ctx context.Context) error {
	s.shop.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{After: true, Reset: true})
	requests := s.shop.Tasso.Calls(tassosim.OpPlaceOrder)
	sale := s.shop.Renew(s.subscription)
	if err := s.post(ctx, sale.Webhooks...); err != nil {
		return err
	}
	if err := s.awaitEvent(ctx, "kit.unconfirmed"); err != nil {
		return err
	}
	s.printf("Asking again could ship two kits, so onekit never does by itself. It looks for the order in Tasso's listing.")
	if err := s.awaitKitAndSwap(ctx, sale); err != nil {
		return err
	}
	s.printf("It was found and linked. Requests that Tasso got for it: %d.", s.shop.Tasso.Calls(tassosim.OpPlaceOrder)-requests)
	return nil
}

func (s *story) failedSwap(ctx context.Context) error {
	const failures = 3
	s.shop.Recharge.FailNext(rechargesim.OpSwap, failures, remotesim.Fault{Status: http.StatusInternalServerError})
	sale := s.shop.Renew(s.subscription)
	if err := s.post(ctx, sale.Webhooks...); err != nil {
		return err
	}
	if err := s.awaitEvent(ctx, journal.ProblemOpened); err != nil {
		return err
	}
	s.printf("After %d failures onekit opens a problem, %q, and keeps trying.", failures, journal.VariantDesync.Title())
	if err := s.awaitKitAndSwap(ctx, sale); err != nil {
		return err
	}
	if err := s.awaitEvent(ctx, journal.ProblemClosed); err != nil {
		return err
	}
	s.printf("Recharge came back, and the problem closed by itself.")
	return nil
}

func (s *story) sell(ctx context.Context, sale shopsim.Sale) error {
	if err := s.post(ctx, sale.Webhooks...); err != nil {
		return err
	}
	return s.awaitKitAndSwap(ctx, sale)
}

func (s *story) awaitKit(ctx context.Context, ref fulfillment.Ref, state fulfillment.State) (kit admin.KitDetail, err error) {
	err = await(ctx, "kit "+ref.String(), func() (err error) {
		if kit, err = s.admin.Kit(ctx, ref.String()); err == nil && kit.State != state {
			err = fmt.Errorf("it is %s", kit.State)
		}
		return err
	})
	return kit, err
}

// awaitKitAndSwap waits for a sale's first kit and its swap, and prints both.
func (s *story) awaitKitAndSwap(ctx context.Context, sale shopsim.Sale) error {
	kit, err := s.awaitKit(ctx, fulfillment.Ref{OrderID: sale.OrderID, Number: 1}, fulfillment.Ordered)
	if err != nil {
		return err
	}
	next, err := s.awaitSwap(ctx, s.subscription, sale.Panel)
	if err == nil {
		s.printf("%s paid for %-11s  →  Tasso has %s  →  Recharge now holds %s", sale.OrderName, sale.Panel, kit.TassoOrderID, next)
	}
	return err
}

// awaitSwap waits for a subscription to leave a panel, and returns its next.
func (s *story) awaitSwap(ctx context.Context, subscription int64, from string) (next string, err error) {
	err = await(ctx, "the swap from "+from, func() error {
		if next = subscribedPanel(s.shop, subscription); next == from {
			return errors.New("the subscription still holds it")
		}
		return nil
	})
	return next, err
}

func (s *story) awaitEvent(ctx context.Context, event string) error {
	return await(ctx, event, func() error {
		detail, err := s.admin.SubscriberDetail(ctx, subscriber.Holder(s.customer.ID))
		if err == nil && !slices.ContainsFunc(detail.History, func(m journal.Entry) bool { return m.Event == event }) {
			err = errors.New("it is not in the history")
		}
		return err
	})
}

// await repeats a check until it passes.
func await(ctx context.Context, what string, check func() error) error {
	for deadline := time.Now().Add(waitLimit); ; {
		err := check()
		switch {
		case err == nil:
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("waited %s for %s: %w", waitLimit, what, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}
