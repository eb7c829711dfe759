package releasetest

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
)

// These types have the fields of the released JSON that are stored facts. They leave out
// what is worded or worked out on reading, and what a migration may express in a new way.
type (
	report struct {
		Subscribers   []subscriber       `json:"subscribers"`
		Kits          []kit              `json:"kits"`
		Problems      []problem          `json:"problems"`
		Deliveries    []delivery         `json:"deliveries"`
		Notifications []notification     `json:"notifications"`
		History       map[string][]entry `json:"history"` // by subject
	}
	subscriber struct {
		ID           string   `json:"id"`
		Email        string   `json:"email"`
		FirstName    string   `json:"first_name"`
		LastName     string   `json:"last_name"`
		Phone        string   `json:"phone"`
		DateOfBirth  string   `json:"date_of_birth"`
		Sex          string   `json:"sex"`
		Patient      string   `json:"tasso_patient_id"`
		Subscription string   `json:"recharge_subscription_id"`
		Panels       []string `json:"rotation_order"`
		NextPanel    string   `json:"next_panel"`
		Position     int      `json:"position"`
		Cycle        int      `json:"cycle"`
	}
	kit struct {
		Ref        string `json:"kit"`
		Order      string `json:"shopify_order_id"`
		OrderName  string `json:"order_name"`
		Customer   string `json:"customer_id"`
		State      string `json:"state"`
		SKU        string `json:"sku"`
		PaidAt     string `json:"paid_at"`
		OrderedAt  string `json:"ordered_at"`
		TassoOrder string `json:"tasso_order_id"`
		Replaces   string `json:"replaces"`
		Status     string `json:"status"`
		Carrier    string `json:"carrier"`
		Tracking   string `json:"tracking_number"`
	}
	problem struct {
		ID       string `json:"id"`
		Kind     string `json:"kind"`
		Subject  string `json:"subject"`
		OpenedAt string `json:"opened_at"`
	}
	delivery struct {
		ID         string `json:"id"`
		Sender     string `json:"sender"`
		Topic      string `json:"topic"`
		ReceivedAt string `json:"received_at"`
		State      string `json:"state"`
		Subject    string `json:"subject"`
	}
	notification struct {
		ID      string `json:"id"`
		At      string `json:"at"`
		Subject string `json:"subject"`
		Event   string `json:"event"`
		Channel string `json:"channel"`
		DoneAt  string `json:"done_at"` // empty while it is unsent
	}
	entry struct {
		At      string `json:"at"`
		Subject string `json:"subject"`
		Event   string `json:"event"`
		Text    string `json:"text"`
		Detail  string `json:"detail"`
		Actor   string `json:"actor"`
	}
	explanation struct {
		Kits     []kit   `json:"kits"`
		Timeline []entry `json:"timeline"`
	}
)

// reported returns what the released binary said of its file.
func (s *shop) reported() report { return decode[report](s.T, pinned(s.T, "reported.json.gz")) }

// list returns every page of a listing, whose items are under key.
func list[T any](s *shop, path, key string) (all []T) {
	s.T.Helper()
	for query := ""; ; {
		page := decode[map[string]json.RawMessage](s.T, s.get(path+query))
		all = append(all, decode[[]T](s.T, page[key])...)
		if page["next_cursor"] == nil {
			return all
		}
		query = "?cursor=" + url.QueryEscape(decode[string](s.T, page["next_cursor"]))
	}
}

// wantKept reports each released item that has no match of its own among today's. Today may have more.
func wantKept[T any](s *shop, released, today []T, matches func(released, today T) bool) {
	s.T.Helper()
	if len(released) == 0 {
		s.T.Errorf("the release reported no %T", released)
	}
	today = slices.Clone(today)
	for _, item := range released {
		if i := slices.IndexFunc(today, func(other T) bool { return matches(item, other) }); i >= 0 {
			today = slices.Delete(today, i, i+1)
		} else {
			s.T.Errorf("lost or changed: %T %+v", item, item)
		}
	}
}

func equal[T comparable](a, b T) bool { return a == b }

// sameProblem allows the one kind that has been renamed.
func sameProblem(released, today problem) bool {
	if released.Kind == "second_subscription" {
		released.Kind = "not_rotated"
	}
	return released == today
}

// sameKit allows a kit to gain the SKU and customer that the release had not yet chosen. It also
// allows a new state that says the same about Tasso: that it has the kit, may have it, or does not.
func sameKit(released, today kit) bool {
	released.SKU, released.Customer = cmp.Or(released.SKU, today.SKU), cmp.Or(released.Customer, today.Customer)
	for _, alike := range [][]string{{"sending", "unconfirmed"}, {"waiting", "held", "skipped"}} {
		if slices.Contains(alike, released.State) && slices.Contains(alike, today.State) {
			released.State = today.State
		}
	}
	return released == today
}
