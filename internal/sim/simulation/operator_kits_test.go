package simulation

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
	"onekit/tasso/tassosim"
)

var (
	tassoOrderID = regexp.MustCompile(`order-\d+`)
	personID     = regexp.MustCompile(`\d+(-\d+)?`)
)

// form is an action that the operator has filled in, on a page that showed a kit.
type form struct {
	action  string
	kit     admin.KitDetail
	request admin.KitRequest
}

func (h *harness) lookAt(ref string) admin.KitDetail {
	kit, _ := retryOnDiskError(h, func() (admin.KitDetail, error) { return h.admin().Kit(h.ctx, ref) })
	return kit
}

// act submits a form, or sometimes leaves its page open. It reports false only if onekit refuses.
func (h *harness) act(action string, kit admin.KitDetail, request admin.KitRequest) bool {
	if h.careless(0.15) {
		h.openPages = append(h.openPages, form{action, kit, request})
		return true
	}
	return h.submit(form{action, kit, request})
}

// submitOpenPage submits a form that was left open, whatever has happened since.
func (h *harness) submitOpenPage() {
	if len(h.openPages) == 0 {
		return
	}
	at := h.rng.IntN(len(h.openPages))
	f := h.openPages[at]
	h.openPages = slices.Delete(h.openPages, at, at+1)
	if h.record("operator: pages submitted late", f.action, f.kit.Ref); !h.submit(f) {
		h.record("operator: pages submitted late and refused")
	}
}

func (h *harness) submit(f form) (done bool) {
	f.request.SetSeen(admin.Seen{Version: f.kit.Version})
	done = h.do("kits "+f.action, f.kit.Ref, func(a *admin.Admin) (admin.Result, error) { return a.ActOnKit(h.ctx, operator, f.kit.Ref, f.request) })
	word := decision{h.purchaseOf[f.kit.OrderID], f.kit.Ref, f.kit.SKU, h.clock.Now()}
	switch f.action {
	case "extra", "assign":
		h.releases = append(h.releases, word)
	case "address":
		word.bought.corrected = true
	case "retry":
		word.bought.holdOverruled = word.bought.holdOverruled || f.kit.Reason == fulfillment.OnHold
		word.bought.stateOverruled = word.bought.stateOverruled || f.kit.Reason == fulfillment.BlockedState
	case "cancel":
		if done && h.lookAt(f.kit.Ref).Reason == fulfillment.ByOperator {
			h.writeOffs = append(h.writeOffs, word)
		}
	}
	return done
}

func (h *harness) clearKitProblem(problem admin.Problem) {
	kit, bought := h.lookAt(problem.Subject.Name()), h.purchaseOf[problem.Subject.ID()]
	if !slices.ContainsFunc(kit.Problems, func(p admin.Problem) bool { return p.ID == problem.ID }) {
		return // an earlier step has closed it
	}
	declined, giver := bought.declinesKit && kit.Replaces == "", bought.giver(kit.SKU)
	switch problem.Kind {
	case journal.Unconfirmed, journal.PossibleDuplicate, journal.Kind(fulfillment.LinkUndone):
		h.linkOrResend(kit, bought)
	case journal.NoSubscriber, journal.Kind(fulfillment.DetailsMissing), journal.Kind(fulfillment.UnderAge):
		// This says nothing of whose kit it is, so any other hold must still catch a gift.
		h.enrol(h.people[slices.IndexFunc(h.people, func(p *person) bool { return p.id == kit.CustomerID })])
	case journal.LikelyGift:
		if kit.CustomerID == giver.id {
			h.act("retry", kit, &admin.RetryRequest{}) // it is the same person
		} else {
			h.assign(kit, giver)
		}
	case journal.Kind(fulfillment.SecondSubscription), journal.Kind(fulfillment.WrongSex):
		h.assign(kit, giver)
	case journal.Kind(fulfillment.OnHold):
		h.answerHold(kit, bought)
	case journal.BadAddress, journal.TassoRefused, journal.NoCharge:
		h.askForAddress(kit, bought, declined)
	case journal.ExtraKits:
		switch {
		case declined:
			h.act("cancel", kit, &admin.CancelRequest{})
		case slices.ContainsFunc(bought.people, func(p *person) bool { return p != giver }):
			h.assign(kit, giver)
		default:
			h.act("extra", kit, &admin.ExtraRequest{Unit: kit.NextUnit})
		}
	case journal.Kind(fulfillment.Exchange), journal.Kind(fulfillment.RefundUnclear), journal.Kind(fulfillment.FoundLate):
		if declined {
			h.act("cancel", kit, &admin.CancelRequest{})
		} else {
			h.act("retry", kit, &admin.RetryRequest{})
		}
	case journal.NotOrdered, journal.Kind(fulfillment.BlockedState):
		h.act("retry", kit, &admin.RetryRequest{})
	case journal.KitTrouble:
		h.replace(kit, bought)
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
		for _, u := range bought.units {
			owed := bought.subscriberTo(u.product)
			if u.product.Panel != "" && strings.Contains(problem.Cause, fmt.Sprint("subscriber ", owed.id, " ")) && h.chance(0.7) {
				h.setNext(owed, u.product.Panel)
			}
		}
		h.resolve(problem)
	}
}

func (h *harness) assign(kit admin.KitDetail, p *person) {
	h.enrol(p)
	// Adding them changes the page, and may give them the kit by the name on its parcel.
	h.act("assign", h.lookAt(kit.Ref), &admin.AssignRequest{Customer: admin.PersonID(p.id), ThisKitOnly: h.purchaseOf[kit.OrderID].givenTo != nil})
}

// answerHold lifts the shop's hold or overrules it. One that is lifted already must let go by itself, if there is an API to ask.
func (h *harness) answerHold(kit admin.KitDetail, bought *purchase) {
	switch {
	case bought.onHold() && h.chance(0.7):
		h.liftHold(bought)
	case bought.onHold() || h.noAdminAPI:
		h.act("retry", kit, &admin.RetryRequest{})
	}
}

// linkOrResend looks in Tasso's portal for an order that is this kit and no other.
func (h *harness) linkOrResend(kit admin.KitDetail, bought *purchase) {
	subjectID, test := fmt.Sprint("shopify-", kit.CustomerID), shopsim.ProductOf(0, kit.SKU).Configuration
	if h.careless(0.2) && h.mistypeLink(kit, subjectID, test) {
		return
	}
	theirs, _ := retryOnDiskError(h, func() (admin.SubscriberDetail, error) { return h.admin().SubscriberDetail(h.ctx, kit.CustomerID) })
	found := slices.DeleteFunc(h.inPortal(subjectID), func(o tassosim.Order) bool {
		return testOf(o.Configuration) != test || o.Replaces != kit.Replaces ||
			o.CreatedAt.Before(bought.PaidAt) || o.Replaces == "" && !h.rightAddress(bought, o) ||
			o.Reference != "" && orderOf(o) != kit.OrderID ||
			slices.ContainsFunc(theirs.Kits, func(k admin.Kit) bool { return k.TassoOrderID == h.latest(o).ID || k.TassoOrderID == o.ID })
	})
	for _, order := range found {
		if h.act("link", kit, &admin.LinkRequest{TassoOrder: order.ID}) {
			return
		}
	}
	h.act("resend", kit, &admin.ResendRequest{})
}

// mistypeLink links a kit to an order that is not its own, and reports whether onekit took that for now.
func (h *harness) mistypeLink(kit admin.KitDetail, subjectID, test string) bool {
	id, whose := "order-999999", "no order"
	var wrong []tassosim.Order
	switch h.rng.IntN(3) {
	case 0:
		wrong = filter(h.shop.Tasso.OrdersAfter(max(h.tassoOrdersSeen-8, 0)), func(o tassosim.Order) bool { return o.SubjectID != subjectID })
		whose = "another customer's order"
	case 1:
		wrong = filter(h.inPortal(subjectID), func(o tassosim.Order) bool { return testOf(o.Configuration) != test })
		whose = "their order of another test"
	}
	// One that no listing has shown is the hardest to refuse.
	if hidden := filter(wrong, func(o tassosim.Order) bool { return o.ListedAt.After(h.clock.Now()) }); len(hidden) > 0 {
		wrong = hidden
	}
	if len(wrong) > 0 {
		id = wrong[len(wrong)-1].ID
	} else {
		whose = "no order"
	}
	h.record("operator: links mistyped as "+whose, kit.Ref, id)
	return h.act("link", kit, &admin.LinkRequest{TassoOrder: id})
}

func (h *harness) askForAddress(kit admin.KitDetail, bought *purchase, declined bool) {
	switch to := bought.address; {
	case declined:
		h.act("cancel", kit, &admin.CancelRequest{})
	default:
		h.act("address", kit, &admin.AddressRequest{Address: admin.Address{Line1: to.Line1, Line2: to.Line2, City: to.City, Province: to.State, ZIP: to.ZIP}})
	}
}

// replace orders another kit for one that has failed, here or in Tasso's portal.
func (h *harness) replace(kit admin.KitDetail, bought *purchase) {
	switch order := h.shop.Tasso.Order(kit.TassoOrderID); {
	case !failed(order) || order.ReplacedBy != "":
	case !bought.wants(kit.SKU):
		h.act("cancel", kit, &admin.CancelRequest{})
	case h.chance(0.3):
		h.record("operator: replaced in Tasso's portal", order.ID, h.shop.Tasso.Replace(order.ID))
	default:
		h.replacementsFor[order.ID] = true
		h.act("replace", kit, &admin.ReplaceRequest{})
	}
}
