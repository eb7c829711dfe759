package admin_test

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/remote/remotesim"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
	"onekit/tasso/tassosim"
)

// checkout pays for a panel.
func checkout(r *rigtest.Rig, options ...shopsim.Option) shopsim.Sale {
	return r.Checkout(r.NewSubscriber(), shopsim.Performance, options...)
}

func sellFailing(r *rigtest.Rig, status int) shopsim.Sale {
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: status})
	return r.Sell(checkout(r))
}

func sellRefused(r *rigtest.Rig) shopsim.Sale { return sellFailing(r, http.StatusBadRequest) }

func sellFailedAtTasso(r *rigtest.Rig) shopsim.Sale {
	sale := r.Sell(checkout(r))
	r.Tasso.SetStatus(r.WantShipped(sale).ID, "failed")
	r.Live(1, time.Minute)
	return sale
}

// situations has a kit in every state, and in each reason that changes what it allows.
var situations = []struct {
	name    string
	state   fulfillment.State
	actions string
	sell    func(*rigtest.Rig) shopsim.Sale
}{
	{"held", fulfillment.Held, "retry address assign hold link cancel", sellRefused},
	{"waiting", fulfillment.Waiting, "address assign hold link cancel", func(r *rigtest.Rig) shopsim.Sale {
		sale := checkout(r)
		r.Deliver(sale.Webhooks[0]) // the order, without its charge
		return sale
	}},
	{"for the other sex", fulfillment.Held, "retry address assign switch hold link cancel", func(r *rigtest.Rig) shopsim.Sale {
		customer := r.NewSubscriber()
		r.UpdateSubscriber(customer, `{"sex":"male"}`)
		customer.Sex = shopsim.Female
		return r.Sell(r.Checkout(customer, shopsim.Energy))
	}},
	{"sending", fulfillment.Sending, "", func(r *rigtest.Rig) shopsim.Sale {
		sale := sellFailing(r, http.StatusBadGateway)
		r.Must(r.Admin.DB.Write(r.T.Context(), func(tx *schema.Tx) error {
			tx.ExecOne("UPDATE sends SET outcome = 'in_flight'")
			return r.Admin.Reconciler.Reconcile(tx, sale.OrderID)
		}))
		return sale
	}},
	{"unconfirmed", fulfillment.Unconfirmed, "link resend cancel", func(r *rigtest.Rig) shopsim.Sale { return sellFailing(r, http.StatusBadGateway) }},
	{"ordered", fulfillment.Ordered, "replace", func(r *rigtest.Rig) shopsim.Sale { return r.Sell(checkout(r)) }},
	{"ordered, with a further unit held", fulfillment.Ordered, "replace extra", func(r *rigtest.Rig) shopsim.Sale {
		return r.Sell(checkout(r, shopsim.WithItem(shopsim.OneOffKit()), shopsim.WithItem(shopsim.OneOffKit())))
	}},
	{"ordered, and failed", fulfillment.Ordered, "cancel replace", sellFailedAtTasso},
	{"linked to an id that Tasso has not confirmed", fulfillment.Unconfirmed, "link unlink cancel", func(r *rigtest.Rig) shopsim.Sale {
		sale := sellRefused(r)
		r.Did(act(r, sale, &admin.LinkRequest{TassoOrder: "mistyped-" + rigtest.Ref(sale)}))
		return sale
	}},
	{"a possible duplicate", fulfillment.Held, "address hold link resend cancel", func(r *rigtest.Rig) shopsim.Sale {
		sale := checkout(r)
		patient := r.Tasso.AddPatient(tassosim.Patient{SubjectID: "shopify-" + admin.ID(sale.Customer.ID).Text()})
		r.Tasso.AddOrder(patient, sale.Configuration)
		return r.Sell(sale)
	}},
	{"skipped", fulfillment.Skipped, "retry address assign link cancel", func(r *rigtest.Rig) shopsim.Sale {
		return r.Sell(checkout(r, shopsim.EditOrder(func(o *shopifysim.Order) { o.Test = true })))
	}},
	{"erased", fulfillment.Skipped, "link", func(r *rigtest.Rig) shopsim.Sale {
		sale := sellRefused(r)
		r.Did(r.Admin.EraseSubscriber(r.T.Context(), rigtest.Tester, subscriber.Holder(sale.Customer.ID)))
		return sale
	}},
	{"cancelled", fulfillment.Cancelled, "retry address assign link", func(r *rigtest.Rig) shopsim.Sale {
		sale := sellRefused(r)
		r.Deliver(r.CancelOrder(sale.OrderID).Webhooks...)
		return sale
	}},
}

func act(r *rigtest.Rig, sale shopsim.Sale, request admin.KitRequest) (admin.Result, error) {
	return r.Admin.ActOnKit(r.T.Context(), rigtest.Tester, rigtest.Ref(sale), request)
}

func show(r *rigtest.Rig, sale shopsim.Sale) admin.KitDetail {
	kit, err := r.Admin.Kit(r.T.Context(), rigtest.Ref(sale))
	r.Must(err)
	return kit
}

// fillIn returns an action's request as a page offers it, with good values for what a person types.
func fillIn(r *rigtest.Rig, action admin.KitAction, kit admin.KitDetail) admin.KitRequest {
	request := action.Form(kit).Request
	switch request := request.(type) {
	case *admin.AddressRequest:
		request.Address = admin.Address{Line1: "12 Canyon Rd", City: "Provo", Province: "UT", ZIP: "84604"}
	case *admin.AssignRequest:
		request.Customer = admin.PersonID(subscriber.Holder(r.NewSubscriber().ID))
	case *admin.LinkRequest:
		request.TassoOrder = "found-" + kit.Ref
	}
	return request
}

func TestAKitOffersExactlyTheActionsThatItAccepts(t *testing.T) {
	t.Parallel()
	uncovered := fulfillment.States()
	for _, situation := range situations {
		uncovered = slices.DeleteFunc(uncovered, func(s fulfillment.State) bool { return s == situation.state })
		t.Run(situation.name, func(t *testing.T) {
			t.Parallel()
			var r *rigtest.Rig
			var sale shopsim.Sale
			for _, action := range admin.KitActions {
				if r == nil {
					r = rigtest.New(t)
					sale = situation.sell(r)
				}
				kit := show(r, sale)
				if kit.State != situation.state || strings.Join(kit.Actions, " ") != situation.actions {
					t.Fatalf("the kit is %s and offers %v, want %s and %s", kit.State, kit.Actions, situation.state, situation.actions)
				}
				result, err := act(r, sale, fillIn(r, action, kit))
				if result.Changed != slices.Contains(kit.Actions, action.Name) {
					t.Errorf("it offers %v, and %s gave %+v, %v", kit.Actions, action.Name, result, err)
				}
				if refusal, ok := errors.AsType[*admin.Error](err); ok {
					wantNoCommand(t, refusal.ForPage())
				} else if err != nil {
					t.Fatalf("%s failed: %v", action.Name, err)
				}
				wantNoCommand(t, result.ForPage()+kit.Next.Page)
				if result.Changed || !reflect.DeepEqual(show(r, sale), kit) {
					r = nil // the next action needs the situation anew
				}
			}
		})
	}
	if len(uncovered) > 0 {
		t.Errorf("no situation has a kit that is %v", uncovered)
	}
}

func TestAnActionOnAKitThatHasChangedIsRefusedButARepeatIsAlreadyDone(t *testing.T) {
	t.Parallel()
	for _, action := range admin.KitActions {
		t.Run(action.Name, func(t *testing.T) {
			t.Parallel()
			r := rigtest.New(t)
			var sale shopsim.Sale
			for _, situation := range situations {
				if sale.OrderID == 0 && slices.Contains(strings.Fields(situation.actions), action.Name) {
					sale = situation.sell(r)
				}
			}
			before := show(r, sale)
			request := fillIn(r, action, before)
			request.SetSeen(admin.Seen{Version: "an earlier one"})
			_, err := act(r, sale, request)
			if refusal, ok := errors.AsType[*admin.Error](err); !ok || refusal.Code != admin.Conflict || !strings.Contains(refusal.Message, "since you looked") {
				t.Fatalf("a stale request gave %v", err)
			}
			if after := show(r, sale); !reflect.DeepEqual(after, before) {
				t.Fatalf("a stale request made\n%+v of\n%+v", after, before)
			}
			request.SetSeen(admin.Seen{Version: before.Version})
			r.Did(act(r, sale, request))
			if again, err := act(r, sale, request); err != nil || again.Changed {
				t.Errorf("a repeat gave %+v, %v", again, err)
			}
		})
	}
}

func TestAResendNeedsTheTokenOfTheLatestSend(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	sale := sellFailing(r, http.StatusBadGateway)
	first := r.Kit(sale).ResendToken
	r.Did(act(r, sale, &admin.ResendRequest{Token: first}))
	r.Tasso.FailNext(tassosim.OpPlaceOrder, 1, remotesim.Fault{Status: http.StatusBadGateway})
	r.Wait(time.Minute)
	for _, token := range []string{"", "none", first} {
		if _, err := act(r, sale, &admin.ResendRequest{Token: token}); err == nil || !strings.Contains(err.Error(), "since you looked") {
			t.Errorf("the token %q gave %v", token, err)
		}
	}
	r.Did(act(r, sale, &admin.ResendRequest{Token: r.Kit(sale).ResendToken}))
	r.Wait(5 * time.Minute) // past the backoff from the two failures
	r.WantOrders(1)
}

func TestAFormSaysWhatItsActionDoesToThisKit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		action    string
		kit       admin.Kit
		says      string
		needsNote bool
	}{
		{"cancel", admin.Kit{State: fulfillment.Held}, "is paid for", true},
		{"cancel", admin.Kit{State: fulfillment.Unconfirmed}, "Tasso may have this kit", true},
		{"cancel", admin.Kit{State: fulfillment.Ordered}, "no replacement is owed", true},
		{"cancel", admin.Kit{State: fulfillment.Skipped}, "not being sent", false},
		{"retry", admin.Kit{State: fulfillment.Held, Reason: fulfillment.TassoRefused}, "prepares the kit again", false},
		{"retry", admin.Kit{State: fulfillment.Cancelled, Reason: fulfillment.OrderRefunded}, "overrules that", false},
	} {
		action, _ := admin.FindKitAction(c.action)
		if form := action.Form(admin.KitDetail{Kit: c.kit}); !strings.Contains(form.Intro, c.says) || form.NeedsNote != c.needsNote {
			t.Errorf("%s of a kit that is %s has the form %+v", c.action, c.kit.State, form)
		}
	}
	retry, _ := admin.FindKitAction("retry")
	for _, kind := range journal.Kinds() {
		if hold := fulfillment.Reason(kind); hold.Waivable() {
			if form := retry.Form(admin.KitDetail{Kit: admin.Kit{State: fulfillment.Held, Reason: hold}}); !strings.Contains(form.Intro, "instead") || !strings.Contains(form.Intro, "o on ") {
				t.Errorf("the form for %s says not what is vouched for, or names no other course: %s", hold, form.Intro)
			}
		}
	}
}

func TestNextFollowsALinkAReplacementAndAWriteOff(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	replaced, writtenOff, linked := sellFailedAtTasso(r), sellFailedAtTasso(r), sellRefused(r)
	for _, c := range []struct {
		sale        shopsim.Sale
		request     admin.KitRequest
		reply, next string
	}{
		{replaced, &admin.ReplaceRequest{}, "-2 is waiting", "kit " + rigtest.Ref(replaced) + "-2 replaces it"},
		{replaced, &admin.RetryRequest{}, "Already done", "replaces it"},
		{writtenOff, &admin.CancelRequest{}, "is written off", "tester wrote it off"},
		{linked, &admin.LinkRequest{TassoOrder: "typed"}, "is being checked", "once Tasso shows order typed"},
	} {
		result, err := act(r, c.sale, c.request)
		r.Must(err)
		rigtest.WantContains(t, result.Message, c.reply)
		rigtest.WantContains(t, show(r, c.sale).Next.Text, c.next)
	}
	r.Did(r.Admin.ActOnKit(t.Context(), rigtest.Tester, rigtest.Ref(replaced)+"-2", &admin.CancelRequest{}))
	rigtest.WantContains(t, show(r, replaced).Next.Text, "onekit kits replace")
}
