package details_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"onekit/fulfillment"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/internal/subscriber"
	"onekit/server"
	"onekit/tasso/tassosim"
)

const publicURL = "https://kits.example"

type rig struct{ *rigtest.Rig }

func newRig(t *testing.T) rig {
	t.Helper()
	return rig{rigtest.New(t, func(c *server.Config) {
		c.PublicURL, c.Notify.EmailFrom, c.MinAge = publicURL, "Simulated Labs <kits@shop.example>", 18
	})}
}

// page is a reply, after any redirect.
type page struct {
	url, body string
	status    int
	header    http.Header
}

func (r rig) request(method, address, body string) page {
	request, err := http.NewRequestWithContext(r.T.Context(), method, address, strings.NewReader(body))
	r.Must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	r.Must(err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	r.Must(err)
	return page{response.Request.URL.String(), string(reply), response.StatusCode, response.Header}
}

func (r rig) get(address string) page { return r.request(http.MethodGet, address, "") }

// open returns the page of one of a sale's kits, which must be held for the reason.
func (r rig) open(sale shopsim.Sale, number int, reason fulfillment.Reason) page {
	r.T.Helper()
	reader := r.Admin.DB.Read(r.T.Context())
	kit, err := fulfillment.GetKit(reader, fulfillment.Ref{OrderID: sale.OrderID, Number: number})
	if r.Must(err); kit.Reason != reason {
		r.T.Fatalf("the kit is %s (%s), want %s", kit.State, kit.Reason, reason)
	}
	address, err := r.Admin.Reconciler.DetailsURL(reader, r.Admin.DB.Now(), kit)
	r.Must(err)
	return r.want(r.get(r.URL+strings.TrimPrefix(address, publicURL)), http.StatusOK, "Simulated Labs", sale.OrderName)
}

// submit posts a page's form.
func (r rig) submit(p page, fields string) page {
	question := regexp.MustCompile(`name="question" value="(\w+)"`).FindStringSubmatch(p.body)[1]
	return r.request(http.MethodPost, p.url, "question="+question+"&"+fields)
}

// finish gives the last answer that is needed, and does the work that follows.
func (r rig) finish(p page, fields string) page {
	r.T.Helper()
	defer r.Drain()
	return r.want(r.submit(p, fields), http.StatusOK, "Thank you")
}

func (r rig) want(p page, status int, phrases ...string) page {
	r.T.Helper()
	if p.status != status {
		r.T.Fatalf("got %d, want %d:\n%s", p.status, status, p.body)
	}
	rigtest.WantContains(r.T, html.UnescapeString(p.body), phrases...)
	return p
}

func (r rig) wantFields(p page, want ...string) {
	r.T.Helper()
	var got []string
	for _, match := range regexp.MustCompile(`<input [^>]*name="(\w+)"`).FindAllStringSubmatch(p.body, -1) {
		got = append(got, match[1])
	}
	if got = slices.Compact(got); !slices.Equal(got, append([]string{"question"}, want...)) {
		r.T.Fatalf("the page asks for %v, want %v", got, want)
	}
}

// wantFor checks that a Tasso order is filed under a person, whose id is the buyer's with a suffix.
func (r rig) wantFor(order tassosim.Order, buyer shopsim.Customer, suffix string, person shopsim.Customer) {
	r.T.Helper()
	got := order.OrderedFor
	if got.SubjectID != rigtest.SubjectID(buyer)+suffix || got.FirstName != person.FirstName || got.LastName != person.LastName || got.DateOfBirth != person.DateOfBirth || got.Sex != person.Sex {
		r.T.Fatalf("the kit is for %+v, want %+v as %q", got, person, suffix)
	}
}

func (r rig) account(buyer shopsim.Customer) []subscriber.Subscriber {
	r.T.Helper()
	people, err := subscriber.OnAccount(r.Admin.DB.Read(r.T.Context()), buyer.ID)
	r.Must(err)
	return people
}

func (r rig) gift(buyer, recipient shopsim.Customer) shopsim.Sale {
	return r.buy(buyer, shopsim.ShipTo(recipient))
}

// buy sells a one-time kit, and waits until no charge is expected.
func (r rig) buy(buyer shopsim.Customer, option shopsim.Option) shopsim.Sale {
	sale := r.Sell(r.BuyWith(buyer, []shopsim.Product{shopsim.OneOffKit()}, option))
	r.Wait(r.Config.MatchWait)
	return sale
}

func details(who string, c shopsim.Customer) string {
	return fmt.Sprintf("who=%s&first_name=%s&last_name=%s&date_of_birth=%s&sex=%s", who, url.QueryEscape(c.FirstName), url.QueryEscape(c.LastName), c.DateOfBirth, c.Sex)
}

const goodAddress = "line1=7+Corrected+Way&city=Provo&state=utah&zip=84604"
