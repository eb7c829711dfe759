package console

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/server/admin"
)

// An action on many covers only what the operator was shown. So the link that leads
// to its form, or else the form, carries the things themselves or their highest id.

// problemsShown selects the problems of a kind that were open when the operator looked, and returns the field that carries them.
func (c *console) problemsShown(req *request, kind journal.Kind) (admin.ProblemSelection, field, error) {
	last, err := c.admin.LastProblemID(req.ctx)
	if text := req.query("up_to"); text != "" {
		last, _ = strconv.ParseInt(text, 10, 64) // 0 covers nothing
	}
	return admin.ProblemSelection{Kind: kind, UpTo: &last}, field{Kind: hiddenField, Name: "up_to", Value: strconv.FormatInt(last, 10)}, err
}

// postedUpTo returns what the field of problemsShown held.
func (req *request) postedUpTo() *int64 {
	last, _ := strconv.ParseInt(cmp.Or(req.posted("up_to"), req.query("up_to")), 10, 64)
	return &last
}

// cover lists the selected problems beside the form.
func (c *console) cover(req *request, f *form, which admin.ProblemSelection) (admin.Selected, error) {
	selected, err := c.admin.Select(req.ctx, which)
	for _, row := range problemRows(req, selected.First) {
		f.Covers = append(f.Covers, covered{row.Name, row.Person, row.Cause})
	}
	f.More = selected.ToClose + selected.ToSnooze - len(selected.First)
	return selected, err
}

func (c *console) resolveForm(req *request) (f form, err error) {
	f = form{Submit: "Resolve", RequiredNote: "What was done", Back: link{Text: "Back", Path: localPath(req.query("back"), "/problems")}}
	var which admin.ProblemSelection
	if kind := journal.Kind(req.query("kind")); kind != "" {
		f.Fields, f.Danger = make([]field, 1), true
		if which, f.Fields[0], err = c.problemsShown(req, kind); err != nil {
			return f, err
		}
	} else {
		for _, text := range req.http.URL.Query()["id"] {
			id, _ := strconv.ParseInt(text, 10, 64) // 0 names no problem
			which.IDs = append(which.IDs, id)
		}
		if len(which.IDs) == 0 {
			return f, admin.Invalidf("tick the problems to resolve first")
		}
	}
	f.run = func(by admin.Operator) (admin.Result, error) {
		if which.Kind != "" {
			which.UpTo = req.postedUpTo()
		}
		return c.admin.Resolve(req.ctx, by, which)
	}
	selected, err := c.cover(req, &f, which)
	f.Title, f.Intro = "Resolve "+admin.Count(selected.ToClose+selected.ToSnooze, "problem"), whatResolvingDoes(selected)
	if selected.ToClose == 0 && selected.ToSnooze > 0 {
		f.Submit = "Snooze for 7 days"
	}
	return f, err
}

func whatResolvingDoes(selected admin.Selected) string {
	var said []string
	if selected.ToClose > 0 {
		said = append(said, "This closes "+admin.Count(selected.ToClose, "problem")+" for good.")
	}
	if selected.ToSnooze > 0 {
		said = append(said, "This only snoozes "+admin.Count(selected.ToSnooze, "problem")+" for 7 days, since the cause still stands. "+
			"It ships nothing and cancels nothing: a held kit stays held.")
	}
	return cmp.Or(strings.Join(said, " "), "Each of those problems is closed or snoozed already.")
}

func (c *console) retryAllForm(req *request) (form, error) {
	f := form{
		Title: "Retry kits together", Submit: "Retry them", Back: link{Text: "Kits", Path: "/kits"},
		Intro: "Each kit is prepared again. This overrules nothing: a cancelled, test or possibly duplicate kit stays as it is.",
	}
	if req.query("up_to") != "" {
		reason := req.query("reason")
		which, _, err := c.problemsShown(req, journal.Kind(reason))
		f.run = func(by admin.Operator) (admin.Result, error) {
			return c.admin.RetryAll(req.ctx, by, admin.RetryFilter{Reason: fulfillment.Reason(reason), UpTo: which.UpTo})
		}
		_, errCover := c.cover(req, &f, which)
		return f, cmp.Or(err, errCover)
	}
	reasons := []option{{Value: "", Text: "Any of these reasons"}}
	for _, reason := range fulfillment.RetriedInBulk() {
		reasons = append(reasons, option{Value: string(reason), Text: sentence(reason.Text())})
	}
	f.Fields = []field{
		{Kind: selectField, Name: "reason", Label: "Reason", Value: req.query("reason"), Options: reasons},
		{Kind: textField, Name: "sku", Label: "SKU", Value: req.query("sku"), Hint: "Give a reason, a SKU or both."},
	}
	f.run = func(by admin.Operator) (admin.Result, error) {
		return c.admin.RetryAll(req.ctx, by, admin.RetryFilter{Reason: fulfillment.Reason(req.posted("reason")), SKU: req.posted("sku")})
	}
	return f, nil
}

func (c *console) resendUnlistedForm(req *request) (form, error) {
	list, err := c.admin.Unlisted(req.ctx)
	f := form{
		Title: "Resend " + admin.Count(len(list.Kits), "unlisted kit"), Submit: "Tasso has none of these: send them", Danger: true,
		Back: link{Text: "Kits", Path: "/kits"},
		Intro: "Tasso's answer to each of these was lost, and its listing has shown no order for them since. The listing can lag, so look " +
			"in Tasso's portal first: whatever is there ships a second kit. A kit that changes while this page is open is skipped.",
	}
	if len(list.Kits) == 0 {
		f.Title, f.Submit = "No kit is unlisted", ""
		f.Intro = "An unconfirmed kit shows here once Tasso has had time to list its order, and has not."
	}
	var seen []string
	for _, k := range list.Kits {
		f.Covers, seen = append(f.Covers, covered{k.Name(), k.Person, k.Test()}), append(seen, fmt.Sprint(k.Ref, "_", k.Version))
	}
	f.Fields = []field{{Kind: factField, Name: "kits", Value: strings.Join(seen, " ")}}
	f.run = func(by admin.Operator) (admin.Result, error) {
		var shown []admin.SeenKit
		for text := range strings.FieldsSeq(req.posted("kits")) {
			ref, version, _ := strings.Cut(text, "_")
			shown = append(shown, admin.SeenKit{Ref: ref, Version: version})
		}
		return c.admin.ResendUnlisted(req.ctx, by, shown)
	}
	return f, err
}
