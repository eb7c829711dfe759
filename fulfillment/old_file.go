package fulfillment

import (
	"fmt"
	"slices"

	"onekit/internal/journal"
	"onekit/schema"
)

// Any start may be on an old copy of the file, and nothing in a copy made with
// cp says so. The kits that were sent after it was made come back as Tasso
// orders that belong to no kit, once Tasso lists them.

// listingLags is set for good once a listing has lacked an order that Tasso had confirmed before it began.
const listingLags schema.Mark = "listing_lags"

func noteLag(tx *schema.Tx, pass listing) {
	if since, _ := listingLags.At(tx.Reader); since != 0 {
		return
	}
	if lacks, _ := schema.Value[bool](tx.Reader,
		"SELECT 1 FROM tasso_orders WHERE placed_at > ? AND first_seen_at < ? AND first_listed_at IS NULL LIMIT 1",
		pass.since.Add(clockSlack), pass.began); lacks {
		listingLags.Set(tx, tx.Now, "")
	}
}

// settledAt is when Tasso lists all that was sent before this start.
func (s *Service) settledAt() schema.Time { return s.startedAt.Add(s.Settle) }

// mayBeUnlisted reports whether the kit could have been sent before this
// start, unknown to the file, and be missing from a listing that began at listed.
func (s *Service) mayBeUnlisted(tx *schema.Tx, k *Kit, listed schema.Time) bool {
	if k.PaidAt >= s.startedAt || listed >= s.settledAt() {
		return false
	}
	lags, _ := listingLags.At(tx.Reader)
	refused, _ := listingIsRefused.At(tx.Reader)
	return lags != 0 && lags <= s.startedAt && refused == 0
}

// addressesForgotten is when the file last looked old.
const addressesForgotten schema.Mark = "addresses_forgotten"

// suspectOldFile takes a stranger from before this start as a sign that the
// file has missed some work, which may have changed anyone's address.
func (s *Service) suspectOldFile(tx *schema.Tx, stranger *TassoOrder) {
	listed, _ := listedTo.At(tx.Reader)
	forgotten, _ := addressesForgotten.At(tx.Reader)
	if forgotten < s.startedAt && (listed < s.startedAt || stranger.EarliestAt < s.startedAt) {
		ForgetAddresses(tx)
		addressesForgotten.Set(tx, tx.Now, "")
	}
}

// reportUnwanted tells a person if Tasso has an order that may be this kit,
// which was stopped as unsent.
func (k *Kit) reportUnwanted(tx *schema.Tx) {
	candidates, _ := Candidates(tx.Reader, k)
	candidates = slices.DeleteFunc(candidates, func(order TassoOrder) bool {
		return dead(order.Status) && order.ReplacedBy == "" || order.Reference == "" && order.EarliestAt > k.PaidAt.Add(lateTwinWithin)
	})
	if len(candidates) > 0 {
		journal.OpenOnce(tx, k.problem(journal.CancelledAfterSend, fmt.Sprintf(
			"%s, but Tasso order %s belongs to no kit and may be this one", k.Reason.Text(), orderIDs(candidates))))
	}
}
