package rechargesim

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"onekit/internal/remote/remotesim"
)

const (
	defaultLimit = 50
	maxLimit     = 250
	keptFor      = 90 * 24 * time.Hour
)

// Position is the charge's place in a listing by time of update.
func (c *Charge) Position() remotesim.Position {
	return remotesim.Position{Updated: c.UpdatedAt.Unix(), ID: c.ID}
}

func limitOf(query url.Values) (int, bool) {
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultLimit)))
	return limit, err == nil && limit > 0 && limit <= maxLimit
}

// listCharges pages by a cursor that carries the first page's filters and the position to go on from.
func (s *Sim) listCharges(r *http.Request) (int, any) {
	query := r.URL.Query()
	limit, ok := limitOf(query)
	if !ok {
		return invalid("limit", "must be between 1 and 250")
	}
	query.Del("limit")
	var from remotesim.Position
	if query.Has("cursor") {
		if len(query) > 1 {
			return invalid("cursor", "no filter may come with a cursor")
		}
		if query, from, ok = readCursor(query.Get("cursor")); !ok {
			return invalid("cursor", "is not valid")
		}
	}
	since, err := time.Parse(time.RFC3339, cmp.Or(query.Get("updated_at_min"), "2000-01-01T00:00:00Z"))
	if err != nil {
		return invalid("updated_at_min", "is not a time")
	}
	sorted := s.sorted(query, from, since)
	if sorted == nil {
		return invalid("sort_by", "only id-desc and updated_at-asc are simulated")
	}

	page := struct {
		Charges []wireCharge `json:"charges"`
		Next    nullable     `json:"next_cursor"`
	}{Charges: []wireCharge{}}
	now, statuses := s.now(), strings.Split(query.Get("status"), ",")
	for charge := range sorted {
		expired := !charge.ProcessedAt.IsZero() && now.Sub(charge.ProcessedAt) > keptFor
		if expired || now.Before(charge.HiddenUntil) || charge.UpdatedAt.Before(since) ||
			query.Has("status") && !slices.Contains(statuses, charge.Status) {
			continue
		}
		if len(page.Charges) == limit {
			page.Next = nullable(writeCursor(query, charge.Position()))
			break
		}
		page.Charges = append(page.Charges, charge.wire())
	}
	return http.StatusOK, page
}

// sorted yields charges from a position on, through an index where one fits. It is nil for an unknown order of sorting.
func (s *Sim) sorted(query url.Values, from remotesim.Position, since time.Time) iter.Seq[*Charge] {
	orderID, _ := strconv.ParseInt(query.Get("external_order_id"), 10, 64)
	switch sort := cmp.Or(query.Get("sort_by"), "id-desc"); {
	case query.Has("external_order_id"):
		return slices.Values(slices.DeleteFunc(slices.Clone(s.byOrder[orderID]), func(c *Charge) bool {
			return c.OrderID != orderID || c.ID < from.ID
		}))
	case sort == "updated_at-asc":
		return slices.Values(s.byUpdate[max(s.byUpdate.Seek(from), s.byUpdate.Seek(remotesim.Position{Updated: since.Unix()})):])
	case sort == "id-desc":
		return func(yield func(*Charge) bool) {
			id := cmp.Or(from.ID, firstChargeID+int64(len(s.charges))-1)
			for s.charge(id) != nil && yield(s.charge(id)) {
				id--
			}
		}
	default:
		return nil
	}
}

func writeCursor(query url.Values, from remotesim.Position) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %d &%s", from.Updated, from.ID, query.Encode()))
}

func readCursor(cursor string) (query url.Values, from remotesim.Position, ok bool) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return nil, from, false
	}
	var filters string
	if _, err := fmt.Sscan(string(text), &from.Updated, &from.ID, &filters); err != nil {
		return nil, from, false
	}
	query, err = url.ParseQuery(filters)
	return query, from, err == nil
}
