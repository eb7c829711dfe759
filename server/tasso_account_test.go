package server_test

import (
	"cmp"
	"strings"
	"testing"

	"onekit/internal/sim/rigtest"
	"onekit/server"
	"onekit/tasso/tassosim"
)

func TestAFileServesOneTassoAccount(t *testing.T) {
	t.Parallel()
	r := rigtest.New(t)
	r.Stop()
	for _, other := range []struct{ url, project string }{{url: r.RechargeURL}, {project: "production"}} {
		config := r.Config
		account := &config.Vendors.Tasso
		account.URL, account.ProjectID = cmp.Or(other.url, account.URL), cmp.Or(other.project, account.ProjectID)
		if _, err := server.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), "belongs to Tasso project "+tassosim.ProjectID) {
			t.Errorf("with %+v the start gives %v", other, err)
		}
	}
	r.Config.Vendors.Tasso.URL += "/"
	r.Start()
}
