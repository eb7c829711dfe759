package console

import (
	"strconv"
	"strings"

	"onekit/internal/journal"
)

// step is a button. In its path {subject} stands for the subject's own page, and {customer} for the customer's id.
type step link

var (
	retryKit       = step{Text: "Retry", Path: "{subject}/retry"}
	shipAnyway     = step{Text: "Ship anyway", Path: "{subject}/retry"}
	linkKit        = step{Text: "Link to a Tasso order", Path: "{subject}/link"}
	resendKit      = step{Text: "Send again", Path: "{subject}/resend", Danger: true}
	cancelKit      = step{Text: "Cancel the kit", Path: "{subject}/cancel", Danger: true}
	correctAddress = step{Text: "Correct the address", Path: "{subject}/address"}
	assignKit      = step{Text: "Assign", Path: "{subject}/assign"}
	replaceKit     = step{Text: "Replace the kit", Path: "{subject}/replace"}
	extraKit       = step{Text: "Order an extra kit", Path: "{subject}/extra"}
	addSubscriber  = step{Text: "Add the subscriber", Path: "/subscribers/new?customer={customer}"}
	editSubscriber = step{Text: "Edit the subscriber", Path: "/subscribers/{customer}/edit"}
	setNextPanel   = step{Text: "Set the next panel", Path: "/subscribers/{customer}/next-panel"}
	downloadData   = step{Text: "Download their data", Path: "/subscribers/{customer}/data"}
	replay         = step{Text: "Replay", Path: "{subject}/replay"}
	resume         = step{Text: "Resume", Path: "/service/resume"}
	seeService     = step{Text: "See the service", Path: "/service"}
	seeUnsent      = step{Text: "See what waits", Path: "/notifications?show=unsent"}
	seeRotation    = step{Text: "See the rotation", Path: "/subscribers/{customer}"}
)

// remedy is the console's answer to a kind of problem.
type remedy struct {
	// steps come before Resolve, which every problem has. The likeliest is first.
	steps []step
	// advice stands in for a next step that names a command for which there is a button.
	advice string
}

// A kind that is not here is dealt with outside onekit, and then resolved.
var remedies = map[journal.Kind]remedy{
	journal.Unconfirmed:         {[]step{linkKit, resendKit}, "Look for the order in Tasso's portal. If it is there, link it; if not, send the kit again."},
	journal.PossibleDuplicate:   {[]step{linkKit, resendKit}, "If one of Tasso's orders is this kit, link it; if none is, send the kit."},
	journal.TassoRefused:        {[]step{correctAddress, editSubscriber, retryKit}, "Correct what Tasso objects to, in the address or the subscriber, or retry."},
	journal.BadAddress:          {[]step{correctAddress, cancelKit}, "Ask the customer for a US address, or cancel the kit."},
	journal.NoSubscriber:        {[]step{addSubscriber, assignKit}, "Adding the buyer releases the kit. If it is for someone else, assign it to them."},
	journal.NoCharge:            {[]step{correctAddress, cancelKit}, "The kit goes on when the charge comes. If none will, give it an address or cancel it."},
	journal.LikelyGift:          {[]step{assignKit, shipAnyway}, "Assign it to the person who will give the sample, or ship it anyway if that is the buyer."},
	journal.CatalogConflict:     {[]step{retryKit}, "Correct the catalog and restart onekit, then retry."},
	journal.ExtraKits:           {[]step{extraKit}, "Order each further kit, or refund them and resolve this."},
	journal.NotOrdered:          {[]step{retryKit}, "The kit's timeline says what it waits for."},
	journal.KitTrouble:          {[]step{replaceKit}, "Look at the order in Tasso's portal. If it failed or is lost, replace the kit."},
	journal.NotShipped:          {[]step{replaceKit}, "Ask Tasso about the order. If it will never ship, replace the kit."},
	journal.StuckInTransit:      {[]step{replaceKit}, "Check the tracking. If the kit is lost, replace it."},
	journal.TassoOrderMissing:   {[]step{linkKit, replaceKit}, "Find the right id in Tasso's portal, and link the kit to it. If there is none, replace the kit."},
	journal.PaidAtCutover:       {[]step{shipAnyway, linkKit}, "If the previous system did not ship it, ship it now; if it did, link its Tasso order."},
	journal.PanelOwed:           {[]step{setNextPanel}, "Move the subscriber back to that panel, or resolve this to skip it."},
	journal.SecondSubscription:  {[]step{editSubscriber}, "Cancel one in Recharge. To follow the new one, edit the subscriber; to keep the old one, resolve this."},
	journal.UnknownVariant:      {[]step{setNextPanel}, "Add the variant to the catalog and restart, or set the next panel to put the subscription back on one."},
	journal.AmbiguousEmail:      {nil, "Search for the email, correct the wrong subscriber's, set the right one's next panel, then resolve this."},
	journal.DeliveryFailing:     {[]step{replay}, "onekit keeps trying. Replay the delivery once the cause is fixed."},
	journal.DeliveryUnreadable:  {[]step{replay}, "Look at its body. Replay it after an upgrade, or resolve this."},
	journal.StillPaused:         {[]step{resume}, "Resume when it is safe to ship."},
	journal.NotificationFailing: {[]step{seeUnsent}, "Check the receiver and its settings. Everything is kept, and sent in order once it is back."},
	journal.DataRequest:         {[]step{downloadData}, "Send them what onekit holds, then resolve this."},

	journal.VariantDesync:  {steps: []step{seeRotation}},
	journal.VendorDown:     {steps: []step{seeService}},
	journal.JobFailing:     {steps: []step{seeService}},
	journal.BackupFailed:   {steps: []step{seeService}},
	journal.BackupStale:    {steps: []step{seeService}},
	journal.ListingRefused: {steps: []step{seeService}},
}

func advice(kind journal.Kind) string {
	if text := remedies[kind].advice; text != "" {
		return text
	}
	return kind.NextStep("")
}

// buttons fills in the steps' paths, and leaves out those that need a customer if there is none.
func buttons(steps []step, subject journal.Subject, customerID int64) (links []link) {
	blanks := strings.NewReplacer("{subject}", subjectPath(subject), "{customer}", strconv.FormatInt(customerID, 10))
	for _, s := range steps {
		if customerID != 0 || !strings.Contains(s.Path, "{customer}") {
			links = append(links, link{s.Text, blanks.Replace(s.Path), s.Danger})
		}
	}
	return links
}
