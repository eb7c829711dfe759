package simulation

import (
	"errors"
	"strconv"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rig"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server/admin"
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
	var refusal error
	result, refused := retryOnDiskError(h, func() (result admin.Result, _ error) {
		result, refusal = action(h.admin())
		return result, refusal
	})
	if !refused {
		h.record("operator: "+what, about, result.Message)
	} else {
		h.record("operator: refused", what, about, refusal)
	}
	return !refused
}

func (h *harness) enrol(p *person) { h.enrolBorn(p, p.DateOfBirth) }

// enrolBorn enrols a person with a birth date that may be wrong or missing.
func (h *harness) enrolBorn(p *person, born string) {
	change := rig.Enrolment(p.Customer)
	change.RotationOrder, change.DateOfBirth = p.panels, &born
	if !h.do("subscribers set", p.subjectID(), func(a *admin.Admin) (admin.Result, error) { return a.SetSubscriber(h.ctx, operator, p.id, change) }) {
		h.t.Fatalf("subscriber %s could not be added", p.id)
	}
	h.moves = append(h.moves, move{who: p, at: h.clock.Now(), panels: p.panels})
}

func (h *harness) setNext(p *person, panel string) {
	if h.do("subscribers set-next", p.subjectID(), func(a *admin.Admin) (admin.Result, error) {
		return a.SetNextPanel(h.ctx, operator, p.id, panel)
	}) {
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
		if problem.Kind == journal.WrongPanel {
			for _, id := range personID.FindAllString(problem.Cause, -1) {
				h.wrongPanels[chargeOf{problem.Subject.ID(), subscriber.ID(id)}] = true
			}
		}
		if seen := (problemKey{problem.Kind, problem.Subject.Noun(), problem.Subject.ID()}); !h.shown[seen] {
			h.shown[seen] = true
			h.record("problem: "+string(problem.Kind), problem.Subject, problem.Cause)
			if problem.Kind == journal.DuplicateKit { // a true one breaks promise 2
				h.t.Errorf("%s opened a duplicate_kit problem: %s", problem.Subject, problem.Cause)
			}
		}
	}
	return open
}

func (h *harness) shownForOrder(kind journal.Kind, orderID int64) bool {
	return h.shown[problemKey{kind, "order", orderID}]
}

// careless reports whether the operator makes a mistake, which they do only while the faults last.
func (h *harness) careless(p float64) bool { return h.webhooks.unreliable && h.chance(p) }

// clearProblems does what each open problem's next step says, or sometimes only resolves it.
func (h *harness) clearProblems() {
	for _, problem := range h.openProblems() {
		switch {
		case h.careless(0.05):
			h.record("operator: resolved with nothing done", problem.Kind)
			h.resolve(problem)
		case problem.Kind == journal.PartlyPaid:
			h.settleBalance(h.purchaseOf[problem.Subject.ID()])
		case problem.Subject.Noun() == "order":
			h.clearKitProblem(problem)
		case problem.Kind == journal.UnknownProduct:
			h.do("catalog ignore", "", func(a *admin.Admin) (admin.Result, error) {
				return a.IgnoreProducts(h.ctx, operator, admin.IgnoreRequest{SKUs: []string{shopsim.NonKit().SKU}})
			})
			h.repairCatalog()
		case problem.Kind == journal.BadCatalog, problem.Kind == journal.UnknownVariant:
			h.repairCatalog()
		case problem.Kind == journal.WrongPanel, problem.Kind == journal.DeliveryUnreadable, problem.Kind == journal.NoPanelLine:
			h.resolve(problem)
		}
	}
}

func (h *harness) resolve(problem admin.Problem) {
	h.do("problems resolve", string(problem.Subject), func(a *admin.Admin) (admin.Result, error) {
		return a.Resolve(h.ctx, operator, admin.ProblemSelection{IDs: []int64{problem.ID}})
	})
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
