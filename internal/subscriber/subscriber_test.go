package subscriber_test

import (
	"slices"
	"testing"
	"time"

	"onekit/internal/subscriber"
	"onekit/schema"
)

var (
	mary = subscriber.Subscriber{ID: "1", Email: "MÉ@Example.com", FirstName: "Mary Ann", LastName: "de Vries", Phone: "+12025550100", DateOfBirth: "1990-01-02", Sex: "female"}
	mark = subscriber.Subscriber{ID: "2", Email: "mé@example.com", FirstName: "Mark", LastName: "Ünal"}
	bare = subscriber.Subscriber{ID: "3"}
)

func newFileOfThree(t *testing.T) *file {
	t.Helper()
	f := newFile(t)
	for _, s := range []subscriber.Subscriber{mary, mark, bare} {
		f.write(func(tx *schema.Tx) { subscriber.Save(tx, s) })
	}
	return f
}

func ids(found []subscriber.Subscriber, err error) (all []int64) {
	for _, s := range must(found, err) {
		all = append(all, s.ID.Account())
	}
	slices.Sort(all)
	return all
}

func TestEmailMatchesInAnyCaseAndABlankMatchesNobody(t *testing.T) {
	t.Parallel()
	f := newFileOfThree(t)
	for email, want := range map[string][]int64{" mÉ@EXAMPLE.com ": {1, 2}, "mé@example": nil, "": nil, " ": nil} {
		wantEqual(t, "with the email "+email, ids(subscriber.WithEmail(f.read(), email)), want)
	}
}

func TestSearchMatchesTheStartOfAnEmailOrAName(t *testing.T) {
	t.Parallel()
	f := newFileOfThree(t)
	for text, want := range map[string][]int64{
		"MAR": {1, 2}, "mé@": {1, 2}, "ün": {2}, "mary ann": {1}, "de v": {1}, "Mary  Ann de": {1}, "mark ü": {2},
		"mark de": nil, "ries": nil, "%": nil, "m_r": nil, " ": nil,
	} {
		wantEqual(t, "a search for "+text, ids(subscriber.Search(f.read(), text, 10)), want)
	}
	wantEqual(t, "results with a limit of one", len(ids(subscriber.Search(f.read(), "mar", 1))), 1)
}

func TestSaveReplacesTheDetailsAndWhatFindsThem(t *testing.T) {
	t.Parallel()
	f := newFileOfThree(t)
	changed := subscriber.Subscriber{ID: mary.ID, Email: "new@example.com", FirstName: "Zoe", LastName: "Young"}
	f.write(func(tx *schema.Tx) { subscriber.Save(tx, changed) })
	wantEqual(t, "the subscriber", must(subscriber.Get(f.read(), mary.ID)), &changed)
	for text, want := range map[string][]int64{"mé@": {2}, "mary": nil, "de": nil, "new@": {1}, "zoe young": {1}} {
		wantEqual(t, "a search for "+text, ids(subscriber.Search(f.read(), text, 10)), want)
	}
}

func TestEraseLeavesATombstoneWithTheLatestTime(t *testing.T) {
	t.Parallel()
	f := newFileOfThree(t)
	for range 2 {
		f.now = f.now.Add(time.Hour)
		f.write(func(tx *schema.Tx) { subscriber.Erase(tx, mary.ID) })
		wantEqual(t, "subscribers", ids(subscriber.After(f.read(), 0, 10)), []int64{2, 3})
		f.write(func(tx *schema.Tx) { subscriber.Save(tx, mary) })
		wantEqual(t, "the tombstone, after they subscribe again", must(subscriber.ErasedAt(f.read(), mary.ID)), f.now)
	}
	wantEqual(t, "the tombstone of someone else", must(subscriber.ErasedAt(f.read(), mark.ID)), 0)
}

func TestRedactLeavesOnlyIDs(t *testing.T) {
	t.Parallel()
	f := newFileOfThree(t)
	f.write(subscriber.Redact)
	wantEqual(t, "subscribers", must(subscriber.After(f.read(), 0, 10)), []subscriber.Subscriber{{ID: "1"}, {ID: "2"}, {ID: "3"}})
	for _, text := range []string{"m", "de"} {
		wantEqual(t, "a search for "+text, ids(subscriber.Search(f.read(), text, 10)), nil)
	}
}

func TestGapsCountEachMissingField(t *testing.T) {
	t.Parallel()
	wantEqual(t, "gaps", must(subscriber.CountGaps(newFileOfThree(t).read())), subscriber.Gaps{DateOfBirth: 2, Email: 1, Phone: 2, NoSex: []subscriber.ID{"2", "3"}})
}
