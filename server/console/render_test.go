package console

import "testing"

func TestEveryPageParses(t *testing.T) {
	t.Parallel()
	pages := new(console).parseTemplates()
	if len(pages) == 0 {
		t.Fatal("there are no pages")
	}
	for name, parse := range pages {
		if parse().Lookup("layout") == nil {
			t.Errorf("%s has no layout", name)
		}
	}
}
