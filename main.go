// Command onekit ships exactly one Tasso kit per paid Shopify order, and moves
// each subscriber to their next test panel once per Recharge charge.
package main

import (
	"os"

	"onekit/internal/cli"
)

func main() { os.Exit(cli.Main()) }
