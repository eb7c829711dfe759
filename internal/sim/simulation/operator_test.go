package simulation

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rig"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

// The operator knows what onekit shows, what Tasso's portal shows, and what a customer says when asked.
var operator = admin.Operator{Name: "operator", Note: "as the next step says"}

// sighting is a problem that the operator has had in their list.
type sighting struct {
	kind journal.Kind
	noun string
	id   int64
}

// ask repeats a query or an action for as long as the disk fails under it. A refusal is an answer.
func ask[T any](w *world, request func() (T, error)) (answer T, refused bool) {
	for {
		answer, err := request()
		w.revive()
		if errors.Is(err, errDisk) {
			continue
		}
		if _, refused = errors.AsType[*admin.Error](err); !refused {
			w.must(err)
		}
		return answer, refused
	}
}

func (w *world) do(what, about string, action func(*admin.Admin) (admin.Result, error)) (done bool) {
	result, refused := ask(w, func() (admin.Result, error) { return action(w.admin()) })
	if !refused {
		w.note("operator: "+what, about, result.Message)
	}
	return !refused
}

func (w *world) enrol(p *person) {
	change := rig.Enrolment(p.Customer)
	change.RotationOrder = p.panels
	w.do("subscribers set", subjectOf(p.Customer), func(a *admin.Admin) (admin.Result, error) { return a.SetSubscriber(w.ctx, operator, p.ID, change) })
	w.moves = append(w.moves, move{who: p, at: w.clock.Now(), panels: p.panels})
}

func (w *world) setNext(p *person, panel string) {
	if w.do("subscribers set-next", subjectOf(p.Customer), func(a *admin.Admin) (admin.Result, error) { return a.SetNextPanel(w.ctx, operator, p.ID, panel) }) {
		w.moves = append(w.moves, move{who: p, at: w.clock.Now(), next: panel})
	}
}

func (w *world) resume() {
	if status, _ := ask(w, func() (admin.Status, error) { return w.admin().Status(w.ctx) }); status.PausedAt != 0 {
		w.do("resume", "", func(a *admin.Admin) (admin.Result, error) { return a.Resume(w.ctx, operator) })
	}
}

// lookAtProblems returns the open problems, and remembers that they were shown.
func (w *world) lookAtProblems() (open []admin.Problem) {
	for page := (admin.ProblemPage{}); ; {
		page, _ = ask(w, func() (admin.ProblemPage, error) { return w.admin().Problems(w.ctx, "", page.Next) })
		if open = append(open, page.Problems...); page.Next == 0 {
			break
		}
	}
	for _, problem := range open {
		if seen := (sighting{problem.Kind, problem.Subject.Noun(), problem.Subject.ID()}); !w.shown[seen] {
			w.shown[seen] = true
			w.note("problem: "+string(problem.Kind), problem.Subject, problem.Cause)
		}
	}
	return open
}

func (w *world) shownForOrder(kind journal.Kind, orderID int64) bool {
	return w.shown[sighting{kind, "order", orderID}]
}

// clearProblems does what each open problem's next step says.
func (w *world) clearProblems() {
	for _, problem := range w.lookAtProblems() {
		switch {
		case problem.Subject.Noun() == "order":
			w.clearKitProblem(problem)
		case problem.Kind == journal.WrongPanel, problem.Kind == journal.DeliveryUnreadable:
			w.resolve(problem)
		}
	}
}

func (w *world) resolve(problem admin.Problem) {
	w.do("problems resolve", string(problem.Subject), func(a *admin.Admin) (admin.Result, error) {
		return a.Resolve(w.ctx, operator, admin.ProblemSelection{IDs: []int64{problem.ID}})
	})
}

var tassoOrderID = regexp.MustCompile(`order-\d+`)

func (w *world) clearKitProblem(problem admin.Problem) {
	ref, bought := problem.Subject.Name(), w.purchaseOf[problem.Subject.ID()]
	kit, _ := ask(w, func() (admin.KitDetail, error) { return w.admin().Kit(w.ctx, ref) })
	if !slices.ContainsFunc(kit.Problems, func(p admin.Problem) bool { return p.ID == problem.ID }) {
		return // an earlier step has closed it
	}
	switch problem.Kind {
	case journal.Unconfirmed, journal.PossibleDuplicate:
		w.linkOrResend(kit, bought)
	case journal.NoSubscriber:
		w.enrol(w.people[slices.IndexFunc(w.people, func(p *person) bool { return p.ID == kit.CustomerID })])
	case journal.LikelyGift:
		w.enrol(bought.patient)
		w.do("kits assign", ref, func(a *admin.Admin) (admin.Result, error) { return a.Assign(w.ctx, operator, ref, bought.patient.ID) })
	case journal.BadAddress, journal.TassoRefused, journal.NoCharge:
		w.askForAddress(kit, bought)
	case journal.ExtraKits:
		if w.do("kits extra", ref, func(a *admin.Admin) (admin.Result, error) { return a.OrderExtra(w.ctx, operator, ref, 2) }) {
			bought.extraOrdered = true
		}
	case journal.NotOrdered:
		w.do("kits retry", ref, func(a *admin.Admin) (admin.Result, error) { return a.Retry(w.ctx, operator, ref, "") })
	case journal.KitTrouble:
		w.replace(kit, problem)
	case journal.CancelledAfterSend:
		// A kit that is still in doubt has no order to cancel yet.
		if id := tassoOrderID.FindString(kit.TassoOrderID + " " + problem.Cause); id != "" {
			w.cancelInPortal(id)
			w.resolve(problem)
		}
	case journal.DuplicateKit:
		w.cancelInPortal(tassoOrderID.FindString(problem.Cause))
		w.resolve(problem)
	case journal.PanelOwed:
		if bought.patient.subscription != 0 && w.chance(0.7) {
			w.setNext(bought.patient, bought.Panel)
		}
		w.resolve(problem)
	}
}

// linkOrResend looks in Tasso's portal for an order that is this kit and no other.
func (w *world) linkOrResend(kit admin.KitDetail, bought *purchase) {
	theirs, _ := ask(w, func() (admin.SubscriberDetail, error) { return w.admin().SubscriberDetail(w.ctx, kit.CustomerID) })
	found := slices.DeleteFunc(w.inPortal("shopify-"+strconv.FormatInt(kit.CustomerID, 10)), func(o tassosim.Order) bool {
		return o.Configuration != shopsim.ProductOf(0, kit.SKU).Configuration || o.Replaces != kit.Replaces ||
			o.CreatedAt.Before(bought.PaidAt) || o.OrderedTo != atTassoAs(bought.address) ||
			o.Reference != "" && orderOf(o) != kit.OrderID ||
			slices.ContainsFunc(theirs.Kits, func(k admin.Kit) bool { return k.TassoOrderID == o.ID })
	})
	for _, order := range found {
		if w.do("kits link", kit.Ref, func(a *admin.Admin) (admin.Result, error) { return a.Link(w.ctx, operator, kit.Ref, order.ID) }) {
			return
		}
	}
	w.do("kits resend", kit.Ref, func(a *admin.Admin) (admin.Result, error) { return a.Resend(w.ctx, operator, kit.Ref, kit.ResendToken) })
}

func (w *world) askForAddress(kit admin.KitDetail, bought *purchase) {
	if bought.givesUp {
		if w.do("kits cancel", kit.Ref, func(a *admin.Admin) (admin.Result, error) { return a.Cancel(w.ctx, operator, kit.Ref) }) {
			bought.cancelled = true
		}
		return
	}
	if bought.patient.ID != bought.Customer.ID { // the buyer mentions that it is a gift
		w.enrol(bought.patient)
		w.do("kits assign", kit.Ref, func(a *admin.Admin) (admin.Result, error) {
			return a.Assign(w.ctx, operator, kit.Ref, bought.patient.ID)
		})
	}
	to := bought.address
	w.do("kits address", kit.Ref, func(a *admin.Admin) (admin.Result, error) {
		return a.SetAddress(w.ctx, operator, kit.Ref, admin.Address{Line1: to.Line1, Line2: to.Line2, City: to.City, Province: to.State, ZIP: to.ZIP})
	})
}

// replace orders another kit for one that has failed, here or in Tasso's portal.
func (w *world) replace(kit admin.KitDetail, problem admin.Problem) {
	order := w.shop.Tasso.Order(kit.TassoOrderID)
	switch sale, _ := w.shop.Sale(kit.OrderID); {
	case !dead(order) || order.ReplacedBy != "":
	case !sale.OwesKit():
		w.resolve(problem)
	case w.chance(0.3):
		w.note("operator: replaced in Tasso's portal", order.ID, w.shop.Tasso.Replace(order.ID))
	default:
		w.replacementsFor[order.ID] = true
		w.do("kits replace", kit.Ref, func(a *admin.Admin) (admin.Result, error) { return a.Replace(w.ctx, operator, kit.Ref, nil) })
	}
}

// meddle is an operator's action that no problem asked for, and that must do no harm.
func (w *world) meddle() {
	switch w.luck.IntN(3) {
	case 0:
		w.do("pause", "", func(a *admin.Admin) (admin.Result, error) { return a.Pause(w.ctx, operator) })
	case 1:
		w.do("kits retry --reason", "", func(a *admin.Admin) (admin.Result, error) {
			return a.RetryAll(w.ctx, operator, admin.RetryFilter{Reason: fulfillment.TassoUnavailable})
		})
	default:
		id := 1 + w.luck.Int64N(int64(len(w.acks)+1))
		w.do("deliveries replay", strconv.FormatInt(id, 10), func(a *admin.Admin) (admin.Result, error) { return a.Replay(w.ctx, operator, id) })
	}
	w.clock.Advance(time.Second)
}
