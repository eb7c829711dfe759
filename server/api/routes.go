package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/sheet"
	"onekit/server/admin"
)

type route struct {
	Method, Path string
	endpoint
}

// routes lists the operations. A test writes docs/openapi.json from it.
func routes(a *admin.Admin) []route {
	const get, put, post = http.MethodGet, http.MethodPut, http.MethodPost
	return []route{
		{get, "/api/status", query(func(c *call) (admin.Status, error) { return a.Status(c.ctx) })},
		{get, "/api/trends", query(func(c *call) (admin.Trends, error) { return a.Trends(c.ctx) })},
		{get, "/api/search", query(func(c *call) (admin.Matches, error) { return a.Search(c.ctx, c.query("q")) })},
		{get, "/api/explain", query(func(c *call) (admin.Explanation, error) { return a.Explain(c.ctx, c.query("q")) })},
		{get, "/api/audit", query(func(c *call) (admin.Audit, error) { return a.Audit(c.withLongDeadline()) })},
		{post, "/api/audit/repair", action(func(c *call, _ struct{}) (admin.Result, error) { return a.Repair(c.withLongDeadline(), c.by) })},
		{post, "/api/pause", action(func(c *call, _ struct{}) (admin.Result, error) { return a.Pause(c.ctx, c.by) })},
		{post, "/api/resume", action(func(c *call, _ struct{}) (admin.Result, error) { return a.Resume(c.ctx, c.by) })},

		{get, "/api/subscribers", query(func(c *call) (admin.SubscriberPage, error) { return a.Subscribers(c.ctx, c.cursor) })},
		{get, "/api/subscribers/:shopify_customer_id", query(func(c *call) (admin.Subscriber, error) { return a.Subscriber(c.ctx, c.id) })},
		{put, "/api/subscribers/:shopify_customer_id", action(putSubscriber)},
		{http.MethodDelete, "/api/subscribers/:shopify_customer_id", action(func(c *call, _ struct{}) (admin.Result, error) {
			return a.EraseSubscriber(c.ctx, c.by, c.id)
		})},
		{get, "/api/subscribers/:shopify_customer_id/detail", query(func(c *call) (admin.SubscriberDetail, error) { return a.SubscriberDetail(c.ctx, c.id) })},
		{put, "/api/subscribers/:shopify_customer_id/next_panel", action(putNextPanel)},
		{post, "/api/imports/subscribers", importer(a.ImportSubscribers)},
		{post, "/api/imports/kits", importer(a.ImportKits)},
		{get, "/api/exports/subscribers", endpoint{serve: exportSubscribers}},

		{get, "/api/orders", query(func(c *call) (admin.KitPage, error) { return a.Kits(c.ctx, c.query("stage"), c.cursor) })},
		{get, "/api/orders/:kit", query(func(c *call) (admin.KitDetail, error) { return a.Kit(c.ctx, c.kit) })},
		{post, "/api/orders/:kit/retry", action(func(c *call, in retryRequest) (admin.Result, error) { return a.Retry(c.ctx, c.by, c.kit, in.Despite) })},
		{post, "/api/orders/:kit/cancel", action(func(c *call, _ struct{}) (admin.Result, error) { return a.Cancel(c.ctx, c.by, c.kit) })},
		{post, "/api/orders/:kit/link", action(func(c *call, in linkRequest) (admin.Result, error) {
			return a.Link(c.ctx, c.by, c.kit, in.TassoOrderID)
		})},
		{post, "/api/orders/:kit/resend", action(func(c *call, in resendRequest) (admin.Result, error) { return a.Resend(c.ctx, c.by, c.kit, in.Token) })},
		{post, "/api/orders/:kit/address", action(func(c *call, in admin.Address) (admin.Result, error) { return a.SetAddress(c.ctx, c.by, c.kit, in) })},
		{post, "/api/orders/:kit/assign", action(func(c *call, in assignRequest) (admin.Result, error) {
			return a.Assign(c.ctx, c.by, c.kit, int64(in.CustomerID))
		})},
		{post, "/api/orders/:kit/replace", action(func(c *call, in replaceRequest) (admin.Result, error) {
			return a.Replace(c.ctx, c.by, c.kit, in.Address)
		})},
		{post, "/api/orders/:kit/extra", action(func(c *call, in extraRequest) (admin.Result, error) {
			return a.OrderExtra(c.ctx, c.by, c.kit, cmp.Or(in.Unit, 2))
		})},
		{post, "/api/retries", action(func(c *call, in admin.RetryFilter) (admin.Result, error) { return a.RetryAll(c.ctx, c.by, in) })},

		{get, "/api/problems", query(func(c *call) (admin.ProblemPage, error) {
			return a.Problems(c.ctx, journal.Kind(c.query("kind")), c.cursor)
		})},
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
}

type (
	retryRequest struct {
		Despite fulfillment.Reason `json:"despite"`
	}
	linkRequest struct {
		TassoOrderID string `json:"tasso_order_id"`
	}
	resendRequest struct {
		Token string `json:"resend_token"`
	}
	assignRequest struct {
		CustomerID jsonID `json:"shopify_customer_id"`
	}
	replaceRequest struct {
		Address *admin.Address `json:"address"`
	}
	extraRequest struct {
		Unit int `json:"unit"`
	}
	nextPanelRequest struct {
		Panel string `json:"panel"`
	}
	resolveRequest struct {
		IDs  []jsonID     `json:"ids"`
		Kind journal.Kind `json:"kind"`
	}
	// subscriberRequest also takes, and ignores, what only GET returns, so that a reply can be sent back.
	subscriberRequest struct {
		admin.SubscriberChange
		SubscriptionID *jsonID `json:"recharge_subscription_id"`
		ID             jsonID  `json:"id"`
		GID            jsonID  `json:"shopify_customer_id"`
		Recharge       string  `json:"recharge"`
		RenewsOn       string  `json:"renews_on"`
	}
)

// jsonID is an id given as a string, a gid or a number. It is 0 if that is empty.
type jsonID int64

func (id *jsonID) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	if text == "" {
		return nil
	}
	number, err := sheet.ParseTypedID(text)
	if err != nil {
		return fmt.Errorf("%.60s is not an id", data)
	}
	*id = jsonID(number)
	return nil
}

func (id jsonID) text() string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(int64(id), 10)
}

func putSubscriber(c *call, in subscriberRequest) (admin.Subscriber, error) {
	for _, id := range []jsonID{in.ID, in.GID} {
		if id != 0 && int64(id) != c.id {
			return admin.Subscriber{}, admin.Invalidf("the body is of customer %d, and the path names %d", id, c.id)
		}
	}
	if in.SubscriptionID != nil {
		in.SubscriberChange.SubscriptionID = new(in.SubscriptionID.text())
	}
	if _, err := c.admin.SetSubscriber(c.ctx, c.by, c.id, in.SubscriberChange); err != nil {
		return admin.Subscriber{}, err
	}
	return c.admin.Subscriber(c.ctx, c.id)
}

func putNextPanel(c *call, in nextPanelRequest) (admin.Subscriber, error) {
	if _, err := c.admin.SetNextPanel(c.ctx, c.by, c.id, in.Panel); err != nil {
		return admin.Subscriber{}, err
	}
	return c.admin.Subscriber(c.ctx, c.id)
}

func resolveProblems(c *call, in resolveRequest) (admin.Result, error) {
	which := admin.ProblemSelection{Kind: in.Kind}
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
