package shopifysim

import (
	"strconv"
	"time"

	"onekit/internal/remote/remotesim"
)

// orNull is nil, and so null, for a zero value.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func gid(kind string, id int64) string {
	return "gid://shopify/" + kind + "/" + strconv.FormatInt(id, 10)
}

// shopTime writes a time as webhooks do, in the shop's zone.
func shopTime(at time.Time) *string {
	if at.IsZero() {
		return nil
	}
	return new(at.In(time.FixedZone("", -5*60*60)).Format(time.RFC3339))
}

type emptyList [0]int

type money struct {
	Amount   string `json:"amount"`
	Currency string `json:"currency_code"`
}

type moneySet struct {
	Shop        money `json:"shop_money"`
	Presentment money `json:"presentment_money"`
}

func moneyOf(cents int) moneySet {
	amount := money{remotesim.Dollars(cents), "USD"}
	return moneySet{amount, amount}
}

type wireOrder struct {
	ID                 int64          `json:"id"`
	GID                string         `json:"admin_graphql_api_id"`
	BrowserIP          *string        `json:"browser_ip"`
	AcceptsMarketing   bool           `json:"buyer_accepts_marketing"`
	CancelReason       *string        `json:"cancel_reason"`
	CancelledAt        *string        `json:"cancelled_at"`
	CartToken          *string        `json:"cart_token"`
	CheckoutToken      *string        `json:"checkout_token"`
	Client             *wireClient    `json:"client_details"`
	ClosedAt           *string        `json:"closed_at"`
	Confirmation       string         `json:"confirmation_number"`
	ContactEmail       string         `json:"contact_email,omitempty"`
	CreatedAt          *string        `json:"created_at"`
	Currency           string         `json:"currency"`
	CurrentShippingSet moneySet       `json:"current_shipping_price_set"`
	CurrentSubtotal    string         `json:"current_subtotal_price"`
	CurrentSubtotalSet moneySet       `json:"current_subtotal_price_set"`
	CurrentDiscountSet moneySet       `json:"current_total_discounts_set"`
	CurrentTotal       string         `json:"current_total_price"`
	CurrentTotalSet    moneySet       `json:"current_total_price_set"`
	CurrentTaxSet      moneySet       `json:"current_total_tax_set"`
	Locale             string         `json:"customer_locale"`
	DiscountCodes      emptyList      `json:"discount_codes"`
	Email              string         `json:"email,omitempty"`
	FinancialStatus    string         `json:"financial_status"`
	FulfilmentStatus   *string        `json:"fulfillment_status"`
	LandingSite        *string        `json:"landing_site"`
	Name               string         `json:"name"`
	Note               *string        `json:"note"`
	NoteAttributes     emptyList      `json:"note_attributes"`
	StatusURL          string         `json:"order_status_url"`
	Gateways           [1]string      `json:"payment_gateway_names"`
	ProcessedAt        *string        `json:"processed_at"`
	Source             string         `json:"source_name"`
	Subtotal           string         `json:"subtotal_price"`
	SubtotalSet        moneySet       `json:"subtotal_price_set"`
	Tags               string         `json:"tags"`
	TaxLines           [1]wireTax     `json:"tax_lines"`
	Test               bool           `json:"test"`
	Token              string         `json:"token"`
	DiscountSet        moneySet       `json:"total_discounts_set"`
	LinesTotalSet      moneySet       `json:"total_line_items_price_set"`
	Total              string         `json:"total_price"`
	TotalSet           moneySet       `json:"total_price_set"`
	ShippingSet        moneySet       `json:"total_shipping_price_set"`
	TaxSet             moneySet       `json:"total_tax_set"`
	UpdatedAt          *string        `json:"updated_at"`
	BillingAddress     *wireAddress   `json:"billing_address"`
	Customer           *wireCustomer  `json:"customer"`
	Fulfilments        emptyList      `json:"fulfillments"`
	Lines              []wireLine     `json:"line_items"`
	Refunds            []wireRefund   `json:"refunds"`
	ShippingAddress    *wireAddress   `json:"shipping_address"`
	ShippingLines      [1]wireCarrier `json:"shipping_lines"`
}

type wireClient struct {
	Language  string `json:"accept_language"`
	IP        string `json:"browser_ip"`
	UserAgent string `json:"user_agent"`
}

type wireTax struct {
	Title    string   `json:"title"`
	Rate     float64  `json:"rate"`
	Price    string   `json:"price"`
	PriceSet moneySet `json:"price_set"`
}

type wireCarrier struct {
	ID            int64    `json:"id"`
	Title         string   `json:"title"`
	Price         string   `json:"price"`
	PriceSet      moneySet `json:"price_set"`
	DiscountedSet moneySet `json:"discounted_price_set"`
}

type wireCustomer struct {
	ID             int64        `json:"id"`
	GID            string       `json:"admin_graphql_api_id"`
	Email          string       `json:"email,omitempty"`
	FirstName      string       `json:"first_name,omitempty"`
	LastName       string       `json:"last_name,omitempty"`
	State          string       `json:"state"`
	Verified       bool         `json:"verified_email"`
	DefaultAddress *wireAddress `json:"default_address"`
}

type wireAddress struct {
	FirstName    string  `json:"first_name,omitempty"`
	LastName     string  `json:"last_name,omitempty"`
	Company      string  `json:"company,omitempty"`
	Line1        string  `json:"address1,omitempty"`
	Line2        string  `json:"address2,omitempty"`
	City         string  `json:"city,omitempty"`
	ZIP          string  `json:"zip,omitempty"`
	Phone        string  `json:"phone,omitempty"`
	Province     *string `json:"province"`
	ProvinceCode *string `json:"province_code"`
	Country      *string `json:"country"`
	CountryCode  *string `json:"country_code"`
}

type wireLine struct {
	ID               int64          `json:"id"`
	GID              string         `json:"admin_graphql_api_id"`
	Current          int            `json:"current_quantity"`
	Fulfillable      int            `json:"fulfillable_quantity"`
	Service          string         `json:"fulfillment_service"`
	GiftCard         bool           `json:"gift_card"`
	Price            string         `json:"price"`
	PriceSet         moneySet       `json:"price_set"`
	Properties       emptyList      `json:"properties"`
	Quantity         int            `json:"quantity"`
	RequiresShipping bool           `json:"requires_shipping"`
	SKU              *string        `json:"sku"`
	Title            string         `json:"title"`
	DiscountSet      moneySet       `json:"total_discount_set"`
	Variant          *int64         `json:"variant_id"`
	Vendor           string         `json:"vendor"`
	TaxLines         [1]wireTax     `json:"tax_lines"`
	Discounts        []wireDiscount `json:"discount_allocations"`
}

type wireDiscount struct {
	Amount    string   `json:"amount"`
	AmountSet moneySet `json:"amount_set"`
	Index     int      `json:"discount_application_index"`
}
