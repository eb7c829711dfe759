package rotation_test

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"onekit/internal/catalog"
	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/sim/dbtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/rotation"
	"onekit/schema"
)

const subscriberID, subscriptionID = 7, 70

// result is what a run of charges leaves behind.
type result struct {
	place    rotation.Place
	outcomes []rotation.Outcome // by time of payment
	problems int
}

// charges draws a subscription's charges, oldest first. Any of them may be for any panel.
func charges(t *rapid.T) (all []inbox.Charge) {
	checkout := rapid.Bool().Draw(t, "begins with a checkout")
	for i, panel := range rapid.SliceOfN(rapid.SampledFrom(shopsim.Panels()), 1, 8).Draw(t, "panels paid for") {
		all = append(all, inbox.Charge{
			ID: int64(i + 1), CustomerID: subscriberID, ProcessedAt: schema.Time(1000 * (i + 1)), Checkout: checkout && i == 0,
			Lines: []inbox.Line{{Subscription: subscriptionID, Variant: shopsim.PanelProduct(panel, shopsim.Female).Variant, Quantity: 1}},
		})
	}
	return all
}

func TestChargesLeaveTheSameResultHoweverTheyArrive(t *testing.T) {
	t.Parallel()
	db := dbtest.Open(t, nil)
	products, err := catalog.Contents{Text: shopsim.CatalogCSV(), HasFile: true}.Parse()
	if err != nil {
		t.Fatal(err)
	}

	// Each run is rolled back, so that the next starts from nothing.
	undo := errors.New("undo")
	run := func(check *rapid.T, start rotation.Rotation, arrivals []inbox.Charge) (got result) {
		err := db.Write(t.Context(), func(tx *schema.Tx) error {
			subscriber.Save(tx, subscriber.Subscriber{ID: subscriber.Holder(subscriberID)})
			tx.Fail(rotation.Create(tx, journal.Operator{}, start, ""))
			for _, charge := range arrivals {
				line := charge.Lines[0]
				item, _ := products.Find(line.SKU, line.Variant)
				rotation.Apply(tx, rotation.Paid{Charge: &charge, Panels: []rotation.PaidPanel{{SubscriptionID: line.Subscription, Panel: item.Panel}}})
			}
			end, err := rotation.Get(tx.Reader, subscriber.Holder(subscriberID))
			if err != nil {
				return err
			}
			processed, _ := rotation.ChargesOf(tx.Reader, subscriber.Holder(subscriberID))
			problems, _ := journal.Problems(tx.Reader, journal.ProblemFilter{})
			got = result{place: end.Place, problems: len(problems)}
			for _, charge := range processed {
				got.outcomes = append(got.outcomes, charge.Outcome)
			}
			return undo
		})
		if !errors.Is(err, undo) {
			check.Fatal(err)
		}
		return got
	}

	rapid.Check(t, func(t *rapid.T) {
		start := rotation.Rotation{
			SubscriberID: subscriber.Holder(subscriberID), Panels: rapid.Permutation(shopsim.Panels()).Draw(t, "rotation order"),
			Place: rotation.Place{Position: rapid.IntRange(0, 2).Draw(t, "position"), Cycle: 1},
		}
		paid := charges(t)
		repeats := rapid.SliceOfN(rapid.SampledFrom(paid), 0, 8).Draw(t, "repeats")
		want, got := run(t, start, paid), run(t, start, rapid.Permutation(slices.Concat(paid, repeats)).Draw(t, "arrivals"))
		if got.place != want.place || !slices.Equal(got.outcomes, want.outcomes) || got.problems != want.problems {
			t.Fatalf("got %+v, but in order and once each they give %+v", got, want)
		}
		if len(got.outcomes) != len(paid) || got.place.Steps+got.problems != len(paid) {
			t.Fatalf("%d charges gave %+v, want one step or one problem for each", len(paid), got)
		}
	})
}
