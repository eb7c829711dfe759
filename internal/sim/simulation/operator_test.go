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

// problemKey identifies a problem that the operator has been shown.
type problemKey struct {
	kind journal.Kind
	noun string
	id   int64
}

// retryOnDiskError repeats a query or an action until the disk does not fail. A refusal is not retried.
func retryOnDiskError[T any](h *harness, request func() (T, error)) (answer T, refused bool) {
	for {
		answer, err := request()
		h.restartIfCrashed()
		if errors.Is(err, errDisk) {
			continue
		}
		if _, refused = errors.AsType[*admin.Error](err); !refused {
			h.must(err)
		}
		return answer, refused
	}
}

func (h *harness) do(what, about string, action func(*admin.Admin) (admin.Result, error)) (done bool) {
	result, refused := retryOnDiskError(h, func() (admin.Result, error) { return action(h.admin()) })
	if !refused {
		h.record("operator: "+what, about, result.Message)
	}
	return !refused
}

func (h *harness) enrol(p *person) {
	change := rig.Enrolment(p.Customer)
	change.RotationOrder = p.panels
	h.do("subscribers set", subjectOf(p.Customer), func(a *admin.Admin) (admin.Result, error) { return a.SetSubscriber(h.ctx, operator, p.ID, change) })
	h.moves = append(h.moves, move{who: p, at: h.clock.Now(), panels: p.panels})
}

func (h *harness) setNext(p *person, panel string) {
	if h.do("subscribers set-next", subjectOf(p.Customer), func(a *admin.Admin) (admin.Result, error) { return a.SetNextPanel(h.ctx, operator, p.ID, panel) }) {
		h.moves = append(h.moves, move{who: p, at: h.clock.Now(), next: panel})
	}
}

func (h *harness) resume() {
	if status, _ := retryOnDiskError(h, func() (admin.Status, error) { return h.admin().Status(h.ctx) }); status.PausedAt != 0 {
		h.do("resume", "", func(a *admin.Admin) (admin.Result, error) { return a.Resume(h.ctx, operator) })
	}
}

// openProblems returns the open problems, and remembers that they were shown.
func (h *harness) openProblems() (open []admin.Problem) {
	for page := (admin.ProblemPage{}); ; {
		page, _ = retryOnDiskError(h, func() (admin.ProblemPage, error) { return h.admin().Problems(h.ctx, admin.ProblemFilter{}, page.Next) })
		if open = append(open, page.Problems...); page.Next == 0 {
			break
		}
	}
	for _, problem := range open {
		if seen := (problemKey{problem.Kind, problem.Subject.Noun(), problem.Subject.ID()}); !h.shown[seen] {
			h.shown[seen] = true
			h.record("problem: "+string(problem.Kind), problem.Subject, problem.Cause)
		}
	}
	return open
}

func (h *harness) shownForOrder(kind journal.Kind, orderID int64) bool {
	return h.shown[problemKey{kind, "order", orderID}]
}

// clearProblems does what each open problem's next step says.
func (h *harness) clearProblems() {
	for _, problem := range h.openProblems() {
		switch {
		case problem.Subject.Noun() == "order":
			h.clearKitProblem(problem)
		case problem.Kind == journal.WrongPanel, problem.Kind == journal.DeliveryUnreadable:
			h.resolve(problem)
		}
	}
}

func (h *harness) resolve(problem admin.Problem) {
	h.do("problems resolve", string(problem.Subject), func(a *admin.Admin) (admin.Result, error) {
		return a.Resolve(h.ctx, operator, admin.ProblemSelection{IDs: []int64{problem.ID}})
	})
}

var tassoOrderID = regexp.MustCompile(`order-\d+`)

func (h *harness) clearKitProblem(problem admin.Problem) {
	ref, bought := problem.Subject.Name(), h.purchaseOf[problem.Subject.ID()]
	kit, _ := retryOnDiskError(h, func() (admin.KitDetail, error) { return h.admin().Kit(h.ctx, ref) })
	if !slices.ContainsFunc(kit.Problems, func(p admin.Problem) bool { return p.ID == problem.ID }) {
		return // an earlier step has closed it
	}
	switch problem.Kind {
	case journal.Unconfirmed, journal.PossibleDuplicate:
		h.linkOrResend(kit, bought)
	case journal.NoSubscriber:
		h.enrol(h.people[slices.IndexFunc(h.people, func(p *person) bool { return p.ID == kit.CustomerID })])
	case journal.LikelyGift:
		h.enrol(bought.patient)
		h.do("kits assign", ref, func(a *admin.Admin) (admin.Result, error) {
			return a.ActOnKit(h.ctx, operator, ref, &admin.AssignRequest{Customer: admin.ID(bought.patient.ID)})
		})
	case journal.BadAddress, journal.TassoRefused, journal.NoCharge:
		h.askForAddress(kit, bought)
	case journal.ExtraKits:
		if h.do("kits extra", ref, func(a *admin.Admin) (admin.Result, error) {
			return a.ActOnKit(h.ctx, operator, ref, &admin.ExtraRequest{Unit: 2})
		}) {
			bought.extraOrdered = true
		}
	case journal.NotOrdered:
		h.do("kits retry", ref, func(a *admin.Admin) (admin.Result, error) {
			return a.ActOnKit(h.ctx, operator, ref, &admin.RetryRequest{})
		})
	case journal.KitTrouble:
		h.replace(kit, problem)
	case journal.CancelledAfterSend:
		// A kit that is still unconfirmed has no order to cancel yet.
		if id := tassoOrderID.FindString(kit.TassoOrderID + " " + problem.Cause); id != "" {
			h.cancelInPortal(id)
			h.resolve(problem)
		}
	case journal.DuplicateKit:
		h.cancelInPortal(tassoOrderID.FindString(problem.Cause))
		h.resolve(problem)
	case journal.PanelOwed:
		if bought.patient.subscription != 0 && h.chance(0.7) {
			h.setNext(bought.patient, bought.Panel)
		}
		h.resolve(problem)
	}
}

// linkOrResend looks in Tasso's portal for an order that is this kit and no other.
func (h *harness) linkOrResend(kit admin.KitDetail, bought *purchase) {
	theirs, _ := retryOnDiskError(h, func() (admin.SubscriberDetail, error) { return h.admin().SubscriberDetail(h.ctx, kit.CustomerID) })
	found := slices.DeleteFunc(h.inPortal("shopify-"+strconv.FormatInt(kit.CustomerID, 10)), func(o tassosim.Order) bool {
		return o.Configuration != shopsim.ProductOf(0, kit.SKU).Configuration || o.Replaces != kit.Replaces ||
			o.CreatedAt.Before(bought.PaidAt) || o.OrderedTo != tassoAddress(bought.address) ||
			o.Reference != "" && orderOf(o) != kit.OrderID ||
			slices.ContainsFunc(theirs.Kits, func(k admin.Kit) bool { return k.TassoOrderID == o.ID })
	})
	for _, order := range found {
		if h.do("kits link", kit.Ref, func(a *admin.Admin) (admin.Result, error) {
			return a.ActOnKit(h.ctx, operator, kit.Ref, &admin.LinkRequest{TassoOrder: order.ID})
		}) {
			return
		}
	}
	h.do("kits resend", kit.Ref, func(a *admin.Admin) (admin.Result, error) {
		return a.ActOnKit(h.ctx, operator, kit.Ref, &admin.ResendRequest{Token: kit.ResendToken})
	})
}

func (h *harness) askForAddress(kit admin.KitDetail, bought *purchase) {
	if bought.declinesKit {
		if h.do("kits cancel", kit.Ref, func(a *admin.Admin) (admin.Result, error) {
			return a.ActOnKit(h.ctx, operator, kit.Ref, &admin.CancelRequest{})
		}) {
			bought.cancelled = true
		}
		return
	}
	if bought.patient.ID != bought.Customer.ID { // the buyer mentions that it is a gift
		h.enrol(bought.patient)
		h.do("kits assign", kit.Ref, func(a *admin.Admin) (admin.Result, error) {
			return a.ActOnKit(h.ctx, operator, kit.Ref, &admin.AssignRequest{Customer: admin.ID(bought.patient.ID)})
		})
	}
	to := bought.address
	h.do("kits address", kit.Ref, func(a *admin.Admin) (admin.Result, error) {
		return a.ActOnKit(h.ctx, operator, kit.Ref, &admin.AddressRequest{Address: admin.Address{Line1: to.Line1, Line2: to.Line2, City: to.City, Province: to.State, ZIP: to.ZIP}})
	})
}

// replace orders another kit for one that has failed, here or in Tasso's portal.
func (h *harness) replace(kit admin.KitDetail, problem admin.Problem) {
	order := h.shop.Tasso.Order(kit.TassoOrderID)
	switch sale, _ := h.shop.Sale(kit.OrderID); {
	case !failed(order) || order.ReplacedBy != "":
	case !sale.OwesKit():
		h.resolve(problem)
	case h.chance(0.3):
		h.record("operator: replaced in Tasso's portal", order.ID, h.shop.Tasso.Replace(order.ID))
	default:
		h.replacementsFor[order.ID] = true
		h.do("kits replace", kit.Ref, func(a *admin.Admin) (admin.Result, error) {
			return a.ActOnKit(h.ctx, operator, kit.Ref, &admin.ReplaceRequest{})
		})
	}
}

// unpromptedAction is an operator's action that no problem asked for, and that must do no harm.
func (h *harness) unpromptedAction() {
	switch h.rng.IntN(3) {
	case 0:
		h.do("pause", "", func(a *admin.Admin) (admin.Result, error) { return a.Pause(h.ctx, operator) })
	case 1:
		h.do("kits retry --reason", "", func(a *admin.Admin) (admin.Result, error) {
			return a.RetryAll(h.ctx, operator, admin.RetryFilter{Reason: fulfillment.TassoUnavailable})
		})
	default:
		id := 1 + h.rng.Int64N(int64(len(h.acks)+1))
		h.do("deliveries replay", strconv.FormatInt(id, 10), func(a *admin.Admin) (admin.Result, error) { return a.Replay(h.ctx, operator, id) })
	}
	h.clock.Advance(time.Second)
}
