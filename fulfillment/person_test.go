package fulfillment_test

import (
	"fmt"
	"testing"
	"time"

	"onekit/fulfillment"
	"onekit/internal/journal"
	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
)

func TestOtherSpellingsOfTheNameShipUnderTheNameOnRecord(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	for _, parcel := range [][2]string{{"Beatrice", "Fiction"}, {"", "Béatrice Fictión"}, {"BÉATRICE M.", "FICTIÓN"}} {
		customer := r.NewCustomer()
		customer.FirstName, customer.LastName = "Béatrice", "Fictión"
		sellKit(r, r.Enrol(customer), addressedTo(parcel[0], parcel[1]))
		wantKitsOf(r, holder(customer), customer, shopsim.OneOffKit())
	}
	r.WantProblems()
}

func TestANameThatWasSaidToBeTheSamePersonIsRemembered(t *testing.T) {
	t.Parallel()
	r, kit := rigtest.NewCaughtUp(t, rigtest.NoRecharge), shopsim.OneOffKit()
	customer := r.NewSubscriber()
	nickname := addressedTo("Addie", customer.LastName)
	first := sellKit(r, customer, nickname)
	sellKit(r, customer, nickname)
	r.WantOrders(0)

	retry(r, first)
	wantKitsOf(r, holder(customer), customer, kit, kit)
	edit(r, customer, `{"phone": "+12025550188"}`)
	sellKit(r, customer, addressedTo("ADDIE", customer.LastName))
	wantKitsOf(r, holder(customer), customer, kit, kit, kit)

	r.WantKit(sellKit(r, customer, addressedTo("Adam", customer.LastName)), fulfillment.Held, fulfillment.LikelyGift)
	r.WantKit(sellKit(r, r.NewSubscriber(), nickname), fulfillment.Held, fulfillment.LikelyGift)
	r.WantOrders(3)
}

func TestAKitIsForThePersonOnTheAccountWhoseNameIsOnTheParcel(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	her, him := r.NewSubscriber(), r.NewCustomer()
	r.WantKit(sellKit(r, her, shopsim.ShipTo(him)), fulfillment.Held, fulfillment.LikelyGift)
	his := addPerson(r, her, him)
	sellKit(r, her)
	wantKitsOf(r, his, him, shopsim.OneOffKit())
	wantKitsOf(r, holder(her), her, shopsim.OneOffKit())
	r.WantProblems()
	r.WantAudit()
}

func TestANameThatTwoPeopleOnTheAccountShareIsHeld(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	mother := r.NewSubscriber()
	daughter := mother
	daughter.DateOfBirth = "1990-02-03"
	id := addPerson(r, mother, daughter)
	sale := sellKit(r, mother)
	r.WantKit(sale, fulfillment.Held, fulfillment.LikelyGift)
	assign(r, rigtest.Ref(sale), id)
	wantKitsOf(r, id, daughter, shopsim.OneOffKit())
	r.WantKit(sellKit(r, mother), fulfillment.Held, fulfillment.LikelyGift)
}

func TestAGiftWhoseAddressIsCorrectedIsStillAGift(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t, rigtest.NoRecharge)
	buyer, recipient := r.NewSubscriber(), r.NewSubscriber()
	sale := sellKit(r, buyer, shopsim.ShipTo(recipient), withZIP("972055"))
	correction := correctTo(reno())
	correction.FirstName, correction.LastName = buyer.FirstName, buyer.LastName
	act(r, rigtest.Ref(sale), correction)
	r.WantKit(sale, fulfillment.Held, fulfillment.LikelyGift)
	r.WantOrders(0)

	assign(r, rigtest.Ref(sale), holder(recipient))
	if got := wantKitsOf(r, holder(recipient), recipient, shopsim.OneOffKit())[0].OrderedTo.Line1; got != reno().Line1 {
		t.Errorf("shipped to %s", got)
	}
	r.WantProblems()
}

func TestAProductForTheOtherSexIsHeldAndCanBeSwitched(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	woman, man := r.NewSubscriber(), r.NewSubscriber()
	sale := r.Sell(r.Checkout(man, shopsim.Performance, addressedTo(woman.FirstName, woman.LastName)))
	assign(r, rigtest.Ref(sale), holder(woman))
	r.WantKit(sale, fulfillment.Held, fulfillment.WrongSex)
	r.WantProblems(journal.WrongSex)
	r.WantOrders(0)

	act(r, rigtest.Ref(sale), &admin.SwitchRequest{})
	r.SellRenewal(sale, addressedTo(woman.FirstName, woman.LastName))
	wantKitsOf(r, holder(woman), woman, panelsOf(woman, 2)...)
	r.WantProblems()
	r.WantAudit()
}

func TestAKitIsHeldUntilTheDetailsThatItNeedsCome(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	customer := r.NewCustomer()
	bare := customer
	bare.DateOfBirth, bare.Sex = "", ""
	r.Enrol(bare)
	panel, anySex := r.Sell(r.Checkout(customer, shopsim.Performance)), sellKit(r, customer)
	r.Wait(r.Config.MatchWait)
	wantUnwaivable(r, panel, fulfillment.DetailsMissing)
	r.WantKit(anySex, fulfillment.Held, fulfillment.DetailsMissing)
	r.WantOrders(0)

	edit(r, customer, fmt.Sprintf(`{"date_of_birth": %q}`, customer.DateOfBirth))
	r.WantShipped(anySex)
	r.WantKit(panel, fulfillment.Held, fulfillment.DetailsMissing)
	r.Enrol(customer)
	r.Drain()
	if got := r.WantShipped(panel).OrderedFor; got.Sex != customer.Sex || got.DateOfBirth != customer.DateOfBirth {
		t.Errorf("it was ordered for %+v", got)
	}
	r.WantProblems()
}

func TestAnOrderThatNamesNobodyIsHeldEvenWithAnAddress(t *testing.T) {
	t.Parallel()
	r := rigtest.NewCaughtUp(t)
	her, him := r.NewSubscriber(), r.NewCustomer()
	sale := r.BuyWith(her, []shopsim.Product{shopsim.OneOffKit()}, shopsim.ShipTo(him)) // its webhook is lost
	r.Live(3, time.Hour)
	act(r, rigtest.Ref(sale), correctTo(him.Address))
	r.WantKit(sale, fulfillment.Held, fulfillment.LikelyGift)
	his := addPerson(r, her, him)
	assign(r, rigtest.Ref(sale), his)
	wantKitsOf(r, his, him, shopsim.OneOffKit())
}
