package subscriber_test

import (
	"slices"
	"testing"
	"time"

	"onekit/internal/sim/dbtest"
	"onekit/internal/subscriber"
	"onekit/schema"
)

var (
	mary = subscriber.Subscriber{ID: "1", Email: "MÉ@Example.com", FirstName: "Mary Ann", LastName: "de Vries", Phone: "+12025550100", DateOfBirth: "1990-01-02", Sex: "female"}
	mark = subscriber.Subscriber{ID: "2", Email: "mé@example.com", FirstName: "Mark", LastName: "Ünal"}
	bare = subscriber.Subscriber{ID: "3"}
)

func newFileOfThree(t *testing.T) *dbtest.File {
	t.Helper()
	f := dbtest.New(t)
	for _, s := range []subscriber.Subscriber{mary, mark, bare} {
		f.Write(func(tx *schema.Tx) { subscriber.Save(tx, s) })
	}
	return f
}

func ids(found []subscriber.Subscriber, err error) (all []int64) {
	for _, s := range dbtest.Must(found, err) {
		all = append(all, s.ID.Account())
	}
	slices.Sort(all)
	return all
}

func TestEmailMatchesInAnyCaseAndABlankMatchesNobody(t *testing.T) {
	t.Parallel()
	f := newFileOfThree(t)
	for email, want := range map[string][]int64{" mÉ@EXAMPLE.com ": {1, 2}, "mé@example": nil, "": nil, " ": nil} {
		dbtest.WantEqual(t, "with the email "+email, ids(subscriber.WithEmail(f.Read(), email)), want)
	}
}

func TestSearchMatchesTheStartOfAnEmailOrAName(t *testing.T) {
	t.Parallel()
	f := newFileOfThree(t)
	for text, want := range map[string][]int64{
		"MAR": {1, 2}, "mé@": {1, 2}, "ün": {2}, "mary ann": {1}, "de v": {1}, "Mary  Ann de": {1}, "mark ü": {2},
		"mark de": nil, "ries": nil, "%": nil, "m_r": nil, " ": nil,
	} {
		dbtest.WantEqual(t, "a search for "+text, ids(subscriber.Search(f.Read(), text, 10)), want)
	}
	dbtest.WantEqual(t, "results with a limit of one", len(ids(subscriber.Search(f.Read(), "mar", 1))), 1)
}

func TestSaveReplacesTheDetailsAndWhatFindsThem(t *testing.T) {
	t.Parallel()
	f := newFileOfThree(t)
	changed := subscriber.Subscriber{ID: mary.ID, Email: "new@example.com", FirstName: "Zoe", LastName: "Young"}
	f.Write(func(tx *schema.Tx) { subscriber.Save(tx, changed) })
	dbtest.WantEqual(t, "the subscriber", dbtest.Must(subscriber.Get(f.Read(), mary.ID)), &changed)
	for text, want := range map[string][]int64{"mé@": {2}, "mary": nil, "de": nil, "new@": {1}, "zoe young": {1}} {
		dbtest.WantEqual(t, "a search for "+text, ids(subscriber.Search(f.Read(), text, 10)), want)
	}
}

func TestEraseLeavesATombstoneWithTheLatestTime(t *testing.T) {
	t.Parallel()
	f := newFileOfThree(t)
	for range 2 {
		f.Now = f.Now.Add(time.Hour)
		f.Write(func(tx *schema.Tx) { subscriber.Erase(tx, mary.ID) })
		dbtest.WantEqual(t, "subscribers", ids(subscriber.After(f.Read(), 0, 10)), []int64{2, 3})
		f.Write(func(tx *schema.Tx) { subscriber.Save(tx, mary) })
		dbtest.WantEqual(t, "the tombstone, after they subscribe again", dbtest.Must(subscriber.ErasedAt(f.Read(), mary.ID)), f.Now)
	}
	dbtest.WantEqual(t, "the tombstone of someone else", dbtest.Must(subscriber.ErasedAt(f.Read(), mark.ID)), 0)
}

func TestRedactLeavesOnlyIDs(t *testing.T) {
	t.Parallel()
	f := newFileOfThree(t)
	f.Write(subscriber.Redact)
	dbtest.WantEqual(t, "subscribers", dbtest.Must(subscriber.After(f.Read(), 0, 10)), []subscriber.Subscriber{{ID: "1"}, {ID: "2"}, {ID: "3"}})
	for _, text := range []string{"m", "de"} {
		dbtest.WantEqual(t, "a search for "+text, ids(subscriber.Search(f.Read(), text, 10)), nil)
	}
}

func TestGapsCountEachMissingField(t *testing.T) {
	t.Parallel()
	dbtest.WantEqual(t, "gaps", dbtest.Must(subscriber.CountGaps(newFileOfThree(t).Read())), subscriber.Gaps{DateOfBirth: 2, Email: 1, Phone: 2, NoSex: []subscriber.ID{"2", "3"}})
}
