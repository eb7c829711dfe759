package console

import (
	"slices"
	"strconv"

	"onekit/fulfillment"
	"onekit/internal/sheet"
	"onekit/server/admin"
)

// onKit finds the kit of a form's address, and shows it beside the form.
func (c *console) onKit(describe func(*visit, *kitPage) form) func(*visit) (form, error) {
	return func(v *visit) (form, error) {
		kit, err := c.loadKit(v)
		if err != nil {
			return form{}, err
		}
		f := describe(v, kit)
		f.Kit, f.Back = kit, link{Text: kit.Name, Path: kitPath(kit.Ref)}
		return f, nil
	}
}

func (c *console) retryForm(v *visit, kit *kitPage) form {
	overrules := (kit.State.Stopped() || kit.Reason == fulfillment.LikelyGift) && !slices.Contains(fulfillment.RetriedInBulk(), kit.Reason)
	f := form{
		Title: "Retry the kit", Submit: "Retry now", Intro: "onekit prepares the kit again, and orders it if nothing stands in the way.",
		Fields: []field{{Kind: factField, Name: "reason", Value: string(kit.Reason)}},
		run: func(by admin.Operator) (admin.Result, error) {
			// A page left open must not overrule a rule that has stopped the kit meanwhile.
			if overrules && v.typed("reason") != string(kit.Reason) {
				return admin.Result{}, &admin.Error{Code: admin.Conflict, Message: "the kit has changed since you looked, so nothing was done"}
			}
			return c.admin.Retry(v.ctx, by, kit.Ref, fulfillment.Reason(v.typed("reason")))
		},
	}
	if overrules {
		f.Title, f.Submit, f.Danger = "Ship the kit anyway", "Ship it anyway", true
		f.Intro = "The kit was stopped because " + kit.Reason.Text() + ". Going on overrules that, and orders a kit."
	}
	return f
}

func (c *console) linkForm(v *visit, kit *kitPage) form {
	return form{
		Title: "Link to a Tasso order", Submit: "Link the order",
		Intro:  "If Tasso already has this kit, give its order id from Tasso's portal. onekit follows that order and sends nothing.",
		Fields: []field{{Kind: textField, Name: "tasso_order", Label: "Tasso order id", Value: v.query("tasso_order"), Required: true}},
		run: func(by admin.Operator) (admin.Result, error) {
			return c.admin.Link(v.ctx, by, kit.Ref, v.typed("tasso_order"))
		},
	}
}

func (c *console) resendForm(v *visit, kit *kitPage) form {
	return form{
		Title: "Send the kit again", Submit: "Tasso does not have it: send it", Danger: true,
		Intro:  "Look in Tasso's portal first. If the order is there, this ships a second kit, and onekit can't call it back.",
		Fields: []field{{Kind: factField, Name: "seen", Value: kit.ResendToken}},
		run: func(by admin.Operator) (admin.Result, error) {
			return c.admin.Resend(v.ctx, by, kit.Ref, v.typed("seen"))
		},
	}
}

func (c *console) cancelForm(v *visit, kit *kitPage) form {
	return form{
		Title: "Cancel the kit", Submit: "Cancel the kit", Danger: true,
		Intro: "Nothing ships for this order unless someone retries it. Cancelling here refunds nothing: do that in Shopify.",
		run:   func(by admin.Operator) (admin.Result, error) { return c.admin.Cancel(v.ctx, by, kit.Ref) },
	}
}

func (c *console) addressForm(v *visit, kit *kitPage) form {
	return form{
		Title: "Correct the address", Submit: "Save the address", Fields: addressFields(kit.Address),
		Intro: "This changes where this kit goes. Correct it in Recharge too, or the next renewal will have the old address.",
		run: func(by admin.Operator) (admin.Result, error) {
			return c.admin.SetAddress(v.ctx, by, kit.Ref, typedAddress(v))
		},
	}
}

func (c *console) replaceForm(v *visit, kit *kitPage) form {
	return form{
		Title: "Replace the kit", Submit: "Order a replacement", Danger: true, Fields: addressFields(kit.Address),
		Intro: "This orders a new kit in place of one that failed or was lost, once for each Tasso order. Check the address first.",
		run: func(by admin.Operator) (admin.Result, error) {
			if address := typedAddress(v); address != kit.Address {
				return c.admin.Replace(v.ctx, by, kit.Ref, &address)
			}
			return c.admin.Replace(v.ctx, by, kit.Ref, nil)
		},
	}
}

func addressFields(a admin.Address) []field {
	return []field{
		{Kind: textField, Name: "first_name", Label: "First name", Value: a.FirstName, Half: true},
		{Kind: textField, Name: "last_name", Label: "Last name", Value: a.LastName, Half: true},
		{Kind: textField, Name: "line1", Label: "Street", Value: a.Line1, Required: true},
		{Kind: textField, Name: "line2", Label: "Apartment or unit", Value: a.Line2, Half: true},
		{Kind: textField, Name: "city", Label: "City", Value: a.City, Required: true, Half: true},
		{Kind: textField, Name: "state", Label: "State", Value: a.Province, Required: true, Half: true},
		{Kind: textField, Name: "zip", Label: "ZIP code", Value: a.ZIP, Required: true, Half: true},
		{Kind: textField, Name: "country", Label: "Country", Value: a.Country, Half: true, Hint: "Tasso ships only within the US."},
		{Kind: textField, Name: "phone", Label: "Phone", Value: a.Phone, Half: true},
	}
}

func typedAddress(v *visit) admin.Address {
	return admin.Address{
		FirstName: v.typed("first_name"), LastName: v.typed("last_name"), Line1: v.typed("line1"), Line2: v.typed("line2"),
		City: v.typed("city"), Province: v.typed("state"), ZIP: v.typed("zip"), Country: v.typed("country"), Phone: v.typed("phone"),
	}
}

func (c *console) assignForm(v *visit, kit *kitPage) form {
	return form{
		Title: "Assign to a subscriber", Submit: "Assign the kit",
		Intro:  "Tasso files the sample under this person, so name the one who will give it. They must be a subscriber already.",
		Fields: []field{{Kind: textField, Name: "subscriber", Label: "Their email or Shopify customer id", Required: true}},
		run: func(by admin.Operator) (admin.Result, error) {
			id, err := sheet.ParseID(v.typed("subscriber"))
			if err != nil {
				if id, err = c.admin.SubscriberWithEmail(v.ctx, v.typed("subscriber")); err != nil {
					return admin.Result{}, err
				}
			}
			return c.admin.Assign(v.ctx, by, kit.Ref, id)
		},
	}
}

func (c *console) extraForm(v *visit, kit *kitPage) form {
	unit := strconv.Itoa(kit.NextUnit)
	return form{
		Title: "Order an extra kit", Submit: "Order kit " + unit, Danger: true,
		Intro:  "onekit sends one kit for each order by itself. This sends one more, if the order paid for it.",
		Fields: []field{{Kind: factField, Name: "unit", Value: unit}},
		run: func(by admin.Operator) (admin.Result, error) {
			unit, _ := strconv.Atoi(v.typed("unit")) // 0 is refused
			return c.admin.OrderExtra(v.ctx, by, kit.Ref, unit)
		},
	}
}

func (c *console) retryAllForm(v *visit) (form, error) {
	reasons := []option{{"", "Any of these reasons"}}
	for _, reason := range fulfillment.RetriedInBulk() {
		reasons = append(reasons, option{string(reason), sentence(reason.Text())})
	}
	return form{
		Title: "Retry kits together", Submit: "Retry them", Back: link{Text: "Kits", Path: "/kits"},
		Intro: "Each kit that matches is prepared again. This overrules nothing: a cancelled, test or possibly duplicate kit stays as it is.",
		Fields: []field{
			{Kind: selectField, Name: "reason", Label: "Reason", Value: v.query("reason"), Options: reasons},
			{Kind: textField, Name: "sku", Label: "SKU", Value: v.query("sku"), Hint: "Give a reason, a SKU or both."},
		},
		run: func(by admin.Operator) (admin.Result, error) {
			return c.admin.RetryAll(v.ctx, by, admin.RetryFilter{Reason: fulfillment.Reason(v.typed("reason")), SKU: v.typed("sku")})
		},
	}, nil
}
