package api

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"reflect"
	"strconv"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/server/admin"
)

type route struct {
	Method, Path string
	endpoint
}

// routes lists the operations. A test writes docs/openapi.json from it.
func routes(a *admin.Admin) []route {
	const get, put, post = http.MethodGet, http.MethodPut, http.MethodPost
	all := []route{
		{get, "/api/status", query(func(c *call) (admin.Status, error) { return a.Status(c.ctx) })},
		{get, "/api/trends", query(func(c *call) (admin.Trends, error) { return a.Trends(c.ctx) })},
		{get, "/api/search", query(func(c *call) (admin.Matches, error) { return a.Search(c.ctx, c.query("q")) })},
		{get, "/api/explain", query(func(c *call) (admin.Explanation, error) { return a.Explain(c.ctx, c.query("q")) })},
		{get, "/api/audit", query(func(c *call) (admin.Audit, error) { return a.Audit(c.withLongDeadline()) })},
		{post, "/api/audit/repair", action(func(c *call, _ struct{}) (admin.Result, error) { return a.Repair(c.withLongDeadline(), c.by) })},
		{post, "/api/pause", action(func(c *call, _ struct{}) (admin.Result, error) { return a.Pause(c.ctx, c.by) })},
		{post, "/api/resume", action(func(c *call, _ struct{}) (admin.Result, error) { return a.Resume(c.ctx, c.by) })},

		{get, "/api/subscribers", query(func(c *call) (admin.SubscriberPage, error) { return a.Subscribers(c.ctx, c.cursor) })},
		{get, "/api/subscribers/:shopify_customer_id", query(func(c *call) (admin.Subscriber, error) { return a.Subscriber(c.ctx, c.person) })},
		{put, "/api/subscribers/:shopify_customer_id", action(putSubscriber)},
		{http.MethodDelete, "/api/subscribers/:shopify_customer_id", action(func(c *call, _ struct{}) (admin.Result, error) {
			return a.EraseSubscriber(c.ctx, c.by, c.person)
		})},
		{get, "/api/subscribers/:shopify_customer_id/detail", query(func(c *call) (admin.SubscriberDetail, error) { return a.SubscriberDetail(c.ctx, c.person) })},
		{put, "/api/subscribers/:shopify_customer_id/next_panel", action(putNextPanel)},
		{post, "/api/subscribers/:shopify_customer_id/people", action(addPerson)},
		{post, "/api/subscribers/:shopify_customer_id/forget_name", action(func(c *call, in forgetNameRequest) (admin.Result, error) {
			return a.ForgetName(c.ctx, c.by, c.person, in.Name)
		})},
		{post, "/api/imports/subscribers", importer(a.ImportSubscribers)},
		{post, "/api/imports/kits", importer(a.ImportKits)},
		{get, "/api/exports/subscribers", endpoint{serve: exportSubscribers}},

		{get, "/api/orders", query(func(c *call) (admin.KitPage, error) { return a.Kits(c.ctx, c.query("stage"), c.cursor) })},
		{get, "/api/orders/:kit", query(func(c *call) (admin.KitDetail, error) { return a.Kit(c.ctx, c.kit) })},
		{post, "/api/retries", action(retryAll)},
		{get, "/api/unlisted", query(func(c *call) (admin.UnlistedKits, error) { return a.Unlisted(c.ctx) })},
		{post, "/api/unlisted/resend", action(resendUnlisted)},

		{get, "/api/catalog", query(func(c *call) (admin.CatalogList, error) { return a.ListCatalog(c.ctx) })},
		{post, "/api/catalog/ignore", action(func(c *call, in admin.IgnoreRequest) (admin.Result, error) { return a.IgnoreProducts(c.ctx, c.by, in) })},

		{get, "/api/problems", query(listProblems)},
		{post, "/api/problems/resolve", action(resolveProblems)},

		{get, "/api/deliveries", query(listDeliveries)},
		{get, "/api/deliveries/:id", query(func(c *call) (admin.Delivery, error) { return a.Delivery(c.ctx, c.id) })},
		{post, "/api/deliveries/:id/replay", action(func(c *call, _ struct{}) (admin.Result, error) { return a.Replay(c.ctx, c.by, c.id) })},

		{get, "/api/notifications", query(func(c *call) (admin.NotificationPage, error) {
			return a.Notifications(c.ctx, admin.NotificationFilter{Channel: journal.Channel(c.query("channel")), Unsent: c.query("unsent") == "true"}, c.cursor)
		})},
		{post, "/api/notifications/:id/resend", action(func(c *call, _ struct{}) (admin.Result, error) { return a.ResendNotification(c.ctx, c.by, c.id) })},
		{post, "/api/notifications/:id/drop", action(func(c *call, _ struct{}) (admin.Result, error) { return a.DropNotification(c.ctx, c.by, c.id) })},
	}
	for _, action := range admin.KitActions {
		all = append(all, route{post, "/api/orders/:kit/" + action.Name, kitAction(action)})
	}
	return all
}

func kitAction(action admin.KitAction) endpoint {
	made := query(func(c *call) (admin.Result, error) {
		request := action.NewRequest()
		if err := readJSON(c, request); err != nil {
			return admin.Result{}, err
		}
		return c.admin.ActOnKit(c.ctx, c.by, c.kit, request)
	})
	made.in = reflect.TypeOf(action.NewRequest()).Elem()
	return made
}

type (
	nextPanelRequest struct {
		Panel string `json:"panel"`
	}
	forgetNameRequest struct {
		Name string `json:"name" help:"One of other_names, from the person's detail."`
	}
	// personRequest takes the subscription's id as a number too.
	personRequest struct {
		admin.SubscriberChange
		SubscriptionID *admin.ID `json:"recharge_subscription_id"`
	}
	resolveRequest struct {
		IDs  []admin.ID   `json:"ids"`
		Kind journal.Kind `json:"kind"`
		UpTo *admin.ID    `json:"up_to" help:"The highest id that you saw. Problems that have opened since are left alone."`
	}
	retryAllRequest struct {
		admin.RetryFilter
		UpTo *admin.ID `json:"up_to" help:"With a reason, only kits whose open problem has this id or a lower one."`
	}
	resendUnlistedRequest struct {
		Kits []admin.SeenKit `json:"kits" help:"The kit and version of each, from GET /api/unlisted."`
	}
	// subscriberRequest also takes, and ignores, what only GET returns, so that a reply can be sent back.
	subscriberRequest struct {
		personRequest
		ID       admin.PersonID `json:"id"`
		GID      admin.PersonID `json:"shopify_customer_id"`
		Recharge string         `json:"recharge"`
		RenewsOn string         `json:"renews_on"`
	}
)

func (in personRequest) change() admin.SubscriberChange {
	if in.SubscriptionID != nil {
		in.SubscriberChange.SubscriptionID = new(in.SubscriptionID.Text())
	}
	return in.SubscriberChange
}

func addPerson(c *call, in personRequest) (admin.Subscriber, error) {
	id, _, err := c.admin.AddPerson(c.ctx, c.by, c.person, in.change())
	if err != nil {
		return admin.Subscriber{}, err
	}
	return c.admin.Subscriber(c.ctx, id)
}

func putSubscriber(c *call, in subscriberRequest) (admin.Subscriber, error) {
	for _, id := range []admin.PersonID{in.ID, in.GID} {
		if id != "" && subscriber.ID(id) != c.person {
			return admin.Subscriber{}, admin.Invalidf("the body is of customer %s, and the path names %s", id, c.person)
		}
	}
	if _, err := c.admin.SetSubscriber(c.ctx, c.by, c.person, in.change()); err != nil {
		return admin.Subscriber{}, err
	}
	return c.admin.Subscriber(c.ctx, c.person)
}

func putNextPanel(c *call, in nextPanelRequest) (admin.Subscriber, error) {
	if _, err := c.admin.SetNextPanel(c.ctx, c.by, c.person, in.Panel); err != nil {
		return admin.Subscriber{}, err
	}
	return c.admin.Subscriber(c.ctx, c.person)
}

func retryAll(c *call, in retryAllRequest) (admin.Result, error) {
	in.RetryFilter.UpTo = (*int64)(in.UpTo)
	return c.admin.RetryAll(c.ctx, c.by, in.RetryFilter)
}

func resendUnlisted(c *call, in resendUnlistedRequest) (admin.Result, error) {
	if in.Kits == nil {
		return admin.Result{}, admin.Invalidf("kits must name each kit and its version, from GET /api/unlisted")
	}
	return c.admin.ResendUnlisted(c.ctx, c.by, in.Kits)
}

func listProblems(c *call) (admin.ProblemPage, error) {
	snoozed, err := strconv.ParseBool(cmp.Or(c.query("snoozed"), "false"))
	if err != nil {
		return admin.ProblemPage{}, admin.Invalidf("snoozed must be true or false")
	}
	return c.admin.Problems(c.ctx, admin.ProblemFilter{Kind: journal.Kind(c.query("kind")), Snoozed: snoozed}, c.cursor)
}

func resolveProblems(c *call, in resolveRequest) (admin.Result, error) {
	which := admin.ProblemSelection{Kind: in.Kind, UpTo: (*int64)(in.UpTo)}
	for _, id := range in.IDs {
		which.IDs = append(which.IDs, int64(id))
	}
	return c.admin.Resolve(c.ctx, c.by, which)
}

func listDeliveries(c *call) (admin.DeliveryPage, error) {
	filter := admin.DeliveryFilter{Sender: inbox.Sender(c.query("sender")), Topic: c.query("topic"), State: inbox.State(c.query("state"))}
	return c.admin.Deliveries(c.ctx, filter, c.cursor)
}

func importer(run func(context.Context, admin.Operator, io.Reader, admin.ImportOptions) (admin.ImportResult, error)) endpoint {
	return query(func(c *call) (admin.ImportResult, error) {
		// Any value but false is a dry run, so that a misspelt one changes nothing.
		dryRun := c.request.URL.Query().Has("dry_run") && c.query("dry_run") != "false"
		return run(c.withLongDeadline(), c.by, c.request.Body, admin.ImportOptions{DryRun: dryRun})
	})
}

func exportSubscribers(c *call) error {
	c.writer.Header().Set("Content-Type", "text/csv; charset=utf-8")
	if err := c.admin.ExportSubscribers(c.ctx, c.writer); err != nil {
		c.log.Error("an export failed", "error", err)
		panic(http.ErrAbortHandler) // a cut-off file must not pass for a whole one
	}
	return nil
}
