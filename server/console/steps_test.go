package console

import (
	"testing"

	"onekit/internal/journal"
)

// TestEveryLinkWorksAndTextStaysText follows each of these buttons to its page.
func TestEveryStepOfEveryKindIsAButton(t *testing.T) {
	t.Parallel()
	for _, info := range journal.KindTable() {
		for i, button := range buttons(info.Steps, journal.Order(1042), "7") {
			if button.Text == "" || button.Path == "" {
				t.Errorf("the step %q of %s is neither in admin.KitActions nor in pageSteps", info.Steps[i], info.Kind)
			}
		}
	}
}
