package shopify

import (
	"math/big"
	"strconv"
	"strings"

	"onekit/internal/loose"
)

// cents is an amount written as "12.50" or 12.5, in hundredths. It never passes
// through a float. Further digits are rounded, and anything else reads as 0.
type cents int64

// maxAmountBits leaves room to add up amounts without overflow.
const maxAmountBits = 44

func (c *cents) UnmarshalJSON(data []byte) error {
	var text loose.Text
	_ = text.UnmarshalJSON(data) // it accepts any value
	unsigned, negative := strings.CutPrefix(string(text), "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	thousandths, err := strconv.ParseUint(whole+(fraction + "000")[:3], 10, maxAmountBits)
	if err != nil || strings.Trim(fraction, "0123456789") != "" {
		thousandths = 0
	}
	if *c = cents((thousandths + 5) / 10); negative {
		*c = -*c
	}
	return nil
}

// MarshalJSON writes a number with two decimals, which UnmarshalJSON reads back.
func (c cents) MarshalJSON() ([]byte, error) {
	return []byte(big.NewRat(int64(c), 100).FloatString(2)), nil
}

type money struct {
	Amount cents `json:"amount"`
}

// moneyBag is an amount as the Admin API gives it.
type moneyBag struct {
	Shop money `json:"shopMoney"`
}
